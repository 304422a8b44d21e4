"""What a batch bot and a metric are given. `View` and `Trick` have files of their own."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from omi_sim.game.view import RulesView

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Batch:
    """A row for each game in which the bot is on turn. It may keep or change the arrays."""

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
    """What to add to the error of a bot that asked its view for this."""
    if name not in Batch.__annotations__:
        return ""
    return f". Only a bot marked @strategy(batch=True) gets `{name}`"


class Game(NamedTuple):
    """Hidden cards included. docs/house-rules.md describes each field."""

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
