"""The log of a batch of games. The hot loop fills it, and tallies and streams are made from it."""

from typing import Annotated, NamedTuple

import numpy as np

from omi_sim.engine.state import BySeat, BySourceAndSeat, Deck, TrickWinners
from omi_sim.game.rules import Rules
from omi_sim.game.view import MAX_SEATS
from omi_sim.records import Bytes, Matrix, Records, Vector, new_records

HANDS_IN_A_BATCH = 1 << 15


class LoggedGame:
    """How a game ended."""

    hands: int
    winner: int
    first_dealer: int
    sweeps: int
    tricks: int
    paid_out: int
    entrants: BySeat
    earned: BySourceAndSeat


class LoggedCards:
    """How a hand was dealt and played."""

    plays: int
    tricks: int
    deck: Deck
    history: Annotated[Bytes, 52]
    seats: Annotated[Bytes, 52]
    trick_winners: TrickWinners


class Log(NamedTuple):
    """The hands of all games follow each other in `scores` and `cards`."""

    games: Records[LoggedGame]
    scores: Matrix  # [hand, seat]: the game's totals after that hand
    cards: Records[LoggedCards]  # filled in only for the blocks that ask for them


class Details(NamedTuple):
    """A row for each hand of a log. Past its end, sets are empty and all else is -1."""

    plays: Vector
    trick_winners: Matrix  # [hand, trick]
    # [hand, play]
    cards: Matrix
    seats: Matrix
    held: Matrix
    legal: Matrix


def new_log(rules: Rules, small: bool) -> Log:
    """Room for a batch, and then for one more block of the longest games.

    A batch is kept `small` if it is to have details, which take 2 kB a hand.
    """
    hands = HANDS_IN_A_BATCH + rules.players * rules.max_hands
    return Log(
        new_records(LoggedGame, HANDS_IN_A_BATCH // (64 if small else 4), zeroed=False),
        np.empty((hands, MAX_SEATS), np.int64),
        new_records(LoggedCards, hands, zeroed=False),
    )
