"""Defines `Batch` and `Game`, which are the arguments of a batch bot and of a metric."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from omi_sim.game.view import RulesView

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Batch:
    """A batch has one row for each game in which it is the bot's turn.

    The bot may keep or change the arrays.
    """

    observations: "np.ndarray"  # float32, as from `observe`
    masks: "np.ndarray"  # int8, as from `action_mask`

    def __len__(self) -> int:
        return len(self.masks)

    if not TYPE_CHECKING:  # or mypy would accept any name as a field

        def __getattr__(self, name):
            raise AttributeError(
                f"a batch has `observations` and `masks`, and no `{name}`. A bot that takes a view "
                "must not say batch=True"
            )


def on_batch_field(name: str | None) -> str:
    """Returns a hint for a bot that asked its view for a field of `Batch`, or else ""."""
    if name not in Batch.__annotations__:
        return ""
    return f". Only a bot marked @strategy(batch=True) gets `{name}`"


class Game(NamedTuple):
    """A metric is given this record of a game, which includes the hidden cards.

    docs/house-rules.md describes each field.
    """

    players: int
    rules: RulesView
    hands: int
    winner: int
    first_dealer: int
    scores: "np.ndarray"
    plays: "np.ndarray"
    trick_winners: "np.ndarray"
    cards: "np.ndarray"
    seats: "np.ndarray"
    held: "np.ndarray"
    legal: "np.ndarray"
