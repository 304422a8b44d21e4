"""The log of a batch of games. The hot loop fills it, and tallies and streams are made from it."""

from typing import Annotated, NamedTuple

import numpy as np

from omi_sim.compilable import inlined
from omi_sim.engine.state import (
    MAX_TRICKS,
    Arena,
    BySeat,
    BySourceAndSeat,
    Deck,
    State,
    TrickWinners,
)
from omi_sim.game.rules import SOURCES
from omi_sim.game.view import MAX_SEATS
from omi_sim.records import Bytes, Matrix, Records, Vector, new_records

HANDS_IN_A_LOG = 1 << 15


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


def games_in_a_log(small: bool) -> int:
    """A batch is kept `small` if it is to have details, which take 2 kB a hand."""
    return HANDS_IN_A_LOG // (64 if small else 4)


def new_log(games: int, hands: int) -> Log:
    """With room for so many."""
    return Log(
        new_records(LoggedGame, games, zeroed=False),
        np.empty((hands, MAX_SEATS), np.int64),
        new_records(LoggedCards, hands, zeroed=False),
    )


def part_of(log: Log, start: int, stop: int) -> Log:
    """Its games from `start` up to `stop`."""
    first, last = (int(log.games["hands"][:games].sum()) for games in (start, stop))
    return Log(log.games[start:stop], log.scores[first:last], log.cards[first:last])


@inlined
def log_opening(state: State, game: LoggedGame) -> None:
    """Before the first deal."""
    game.first_dealer, game.sweeps, game.tricks = state.dealer, 0, 0


@inlined
def log_hand(state: State, game: LoggedGame, scores: Vector) -> None:
    """After its last trick."""
    game.sweeps += state.swept
    game.tricks += state.tricks_done
    for seat in range(MAX_SEATS):
        scores[seat] = state.scores[seat]


@inlined
def log_cards(state: State, cards: LoggedCards) -> None:
    """Of the hand that has just ended."""
    cards.plays, cards.tricks = state.plays, state.tricks_done
    for place in range(52):
        cards.deck[place] = state.deck[place]
        cards.history[place] = state.history_card[place]
        cards.seats[place] = state.history_seat[place]
    for trick in range(MAX_TRICKS):
        cards.trick_winners[trick] = state.trick_winners[trick]


@inlined
def log_ending(arena: Arena, game: LoggedGame) -> None:
    """Once the game is over."""
    game.hands = arena.state.hand_number + 1
    game.winner, game.paid_out = arena.state.winner, arena.state.paid_out
    for seat in range(MAX_SEATS):
        game.entrants[seat] = arena.entrants[seat]
        for source in range(len(SOURCES)):
            game.earned[source, seat] = arena.state.earned[source, seat]
