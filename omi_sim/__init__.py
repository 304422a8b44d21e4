"""A bot-tournament simulator for the card game Omi.

Importing this is cheap: numba and pandas load only when something needs them.
"""

import importlib
from typing import TYPE_CHECKING, Any

from omi_sim.engine.worth import trick_worth
from omi_sim.errors import BotError, InputError, OmiError
from omi_sim.game.batch import Batch
from omi_sim.game.played import Game
from omi_sim.game.scoring import Trick
from omi_sim.game.view import View, random_below, random_card
from omi_sim.plugins.decorator import metric, scoring, strategy
from omi_sim.version import __version__

if TYPE_CHECKING:
    from omi_sim.api.authoring.made_view import make_view
    from omi_sim.api.authoring.review import review
    from omi_sim.api.authoring.tune import tune
    from omi_sim.api.compare import compare
    from omi_sim.api.duel import duel
    from omi_sim.api.models.environments import vector_env
    from omi_sim.api.models.from_transcripts import decisions, samples
    from omi_sim.api.models.loaded_bot import load_bot
    from omi_sim.api.saved_runs import load, resume
    from omi_sim.api.tournament import tournament
    from omi_sim.api.train import train
    from omi_sim.plugins.finding import find_strategy

_LAZY = {
    "compare": "omi_sim.api.compare",
    "decisions": "omi_sim.api.models.from_transcripts",
    "duel": "omi_sim.api.duel",
    "find_strategy": "omi_sim.plugins.finding",
    "load": "omi_sim.api.saved_runs",
    "load_bot": "omi_sim.api.models.loaded_bot",
    "make_view": "omi_sim.api.authoring.made_view",
    "resume": "omi_sim.api.saved_runs",
    "review": "omi_sim.api.authoring.review",
    "samples": "omi_sim.api.models.from_transcripts",
    "tournament": "omi_sim.api.tournament",
    "train": "omi_sim.api.train",
    "tune": "omi_sim.api.authoring.tune",
    "vector_env": "omi_sim.api.models.environments",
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
