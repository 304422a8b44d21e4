"""A bot-tournament simulator for the card game Omi.

Importing this is cheap: numba and pandas load only when something needs them.
"""

import importlib
from typing import TYPE_CHECKING, Any

from omi_sim.engine.step import trick_worth
from omi_sim.errors import BotError, InputError, OmiError
from omi_sim.game.scoring import Trick
from omi_sim.game.view import Batch, Game, View, random_below, random_card
from omi_sim.plugins.decorator import metric, scoring, strategy
from omi_sim.version import __version__

if TYPE_CHECKING:
    from omi_sim.commands.advise.advice import advise
    from omi_sim.commands.compare.plan import compare
    from omi_sim.commands.duel.plan import duel
    from omi_sim.commands.review.plan import review
    from omi_sim.commands.saved_runs.opening import load, resume
    from omi_sim.commands.tournament.plan import tournament
    from omi_sim.commands.train.plan import train
    from omi_sim.commands.tune.plan import tune
    from omi_sim.plugins.finding import find_strategy
    from omi_sim.plugins.make_view import make_view
    from omi_sim.rl.datasets import decisions, samples
    from omi_sim.rl.environments import vector_env
    from omi_sim.rl.loaded_bots import load_bot

_LAZY = {
    "advise": "omi_sim.commands.advise.advice",
    "compare": "omi_sim.commands.compare.plan",
    "decisions": "omi_sim.rl.datasets",
    "duel": "omi_sim.commands.duel.plan",
    "find_strategy": "omi_sim.plugins.finding",
    "load": "omi_sim.commands.saved_runs.opening",
    "load_bot": "omi_sim.rl.loaded_bots",
    "make_view": "omi_sim.plugins.make_view",
    "resume": "omi_sim.commands.saved_runs.opening",
    "review": "omi_sim.commands.review.plan",
    "samples": "omi_sim.rl.datasets",
    "tournament": "omi_sim.commands.tournament.plan",
    "train": "omi_sim.commands.train.plan",
    "tune": "omi_sim.commands.tune.plan",
    "vector_env": "omi_sim.rl.environments",
}

__all__ = [
    "Batch",
    "BotError",
    "Game",
    "InputError",
    "OmiError",
    "Trick",
    "View",
    "__version__",
    "advise",
    "compare",
    "decisions",
    "duel",
    "find_strategy",
    "load",
    "load_bot",
    "make_view",
    "metric",
    "random_below",
    "random_card",
    "resume",
    "review",
    "samples",
    "scoring",
    "strategy",
    "tournament",
    "train",
    "trick_worth",
    "tune",
    "vector_env",
]


def __getattr__(name: str) -> Any:
    if name in ("learned", "observation", "pettingzoo", "search"):
        return importlib.import_module(f"omi_sim.{name}")
    if name not in _LAZY:
        raise AttributeError(f"module 'omi_sim' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return __all__
