"""A whole game, as a user's metric sees it."""

from typing import TYPE_CHECKING, NamedTuple

from omi_sim.game.view import RulesView

if TYPE_CHECKING:
    import numpy as np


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
