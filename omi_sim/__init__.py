"""A bot-tournament simulator for the card game Omi.

Importing this is cheap: numba and pandas load only when something needs them.
"""

import importlib
from typing import TYPE_CHECKING, Any

from omi_sim.errors import BotError, InputError, OmiError
from omi_sim.game.view import View, random_below, random_card
from omi_sim.plugins.decorator import strategy
from omi_sim.version import __version__

if TYPE_CHECKING:
    from omi_sim.api.compare import compare
    from omi_sim.api.duel import duel
    from omi_sim.api.tournament import tournament
    from omi_sim.plugins.finding import find_strategy

_LAZY = {
    "compare": "omi_sim.api.compare",
    "duel": "omi_sim.api.duel",
    "find_strategy": "omi_sim.plugins.finding",
    "tournament": "omi_sim.api.tournament",
}

__all__ = [
    "BotError",
    "InputError",
    "OmiError",
    "View",
    "__version__",
    "compare",
    "duel",
    "find_strategy",
    "random_below",
    "random_card",
    "strategy",
    "tournament",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'omi_sim' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return __all__
