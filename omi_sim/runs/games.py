"""The hot loop: plays a range of blocks, and logs each game and hand."""

from typing import Any, NamedTuple

import numba
import numpy as np

from omi_sim.engine import loop
from omi_sim.engine.state import ARENA, MAX_TRICKS, SOURCES, Arena, record
from omi_sim.game.rules import Rules
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.compiling import array_of, inlined, kernel
from omi_sim.runs.seating import Field, draw_seating, entrant_at, keys_of

GAME = record(
    "hands",
    "winner",
    "first_dealer",
    "sweeps",
    ("entrants", np.int64, MAX_SEATS),
    ("earned", np.int64, (len(SOURCES), MAX_SEATS)),
)
CARDS = record(
    "plays",
    "tricks",
    ("deck", np.int8, 52),
    ("history", np.int8, 52),
    ("trick_winners", np.int8, MAX_TRICKS),
)
_HANDS_IN_A_BATCH = 1 << 15


class Log(NamedTuple):
    """Room for what is played. The hands of all games follow each other in `scores` and `cards`."""

    games: Any
    scores: Any  # each seat's game total after each hand
    cards: Any  # empty unless transcripts are wanted


class Scratch(NamedTuple):
    """Working space, since the kernel allocates nothing."""

    seating: Any
    shuffles: Any


def new_log(rules: Rules, with_cards: bool) -> Log:
    """Room for a batch, and then for one more block of the longest games."""
    hands = _HANDS_IN_A_BATCH + rules.players * rules.max_hands
    return Log(
        np.empty(_HANDS_IN_A_BATCH // 4, GAME),
        np.empty((hands, MAX_SEATS), np.int64),
        np.empty(hands if with_cards else 0, CARDS),
    )


def new_scratch() -> Scratch:
    """Empty working space."""
    return Scratch(np.zeros(MAX_SEATS, np.int64), np.zeros(loop.KEPT_SHUFFLES, loop.SHUFFLE))


@inlined
def _take_seats(arena: Arena, entries: Any, seating: Any, rotation: int) -> None:
    players = arena.state.rules.players
    for seat in range(players):
        entrant = entrant_at(seating, players, rotation, seat)
        arena.entrants[seat] = entrant
        arena.minds[seat].address = entries[entrant, 0]
        arena.minds[seat].parameters = entries[entrant, 1]


@inlined
def _log_hand(state: Any, log: Log, row: int) -> None:
    for seat in range(MAX_SEATS):
        log.scores[row, seat] = state.scores[seat]
    if len(log.cards):
        cards = log.cards[row]
        cards.plays, cards.tricks = state.plays, state.tricks_done
        for place in range(52):
            cards.deck[place] = state.deck[place]
            cards.history[place] = state.history_card[place]
        for trick in range(MAX_TRICKS):
            cards.trick_winners[trick] = state.trick_winners[trick]


@inlined
def _log_game(arena: Arena, game: Any) -> None:
    game.hands = arena.state.hand_number + 1
    game.winner = arena.state.winner
    for seat in range(MAX_SEATS):
        game.entrants[seat] = arena.entrants[seat]
        for source in range(len(SOURCES)):
            game.earned[source, seat] = arena.state.earned[source, seat]


@kernel(
    (
        array_of(ARENA),
        array_of(np.int64, 2),
        numba.types.NamedUniTuple(numba.int64, len(Field._fields), Field),
        numba.types.UniTuple(numba.int64, 2),
        numba.types.NamedTuple((array_of(GAME), array_of(np.int64, 2), array_of(CARDS)), Log),
        numba.types.NamedTuple((array_of(np.int64), array_of(loop.SHUFFLE)), Scratch),
    )
)
def play_blocks(
    arenas: Any, entries: Any, field: Field, blocks: tuple[int, int], log: Log, scratch: Scratch
) -> tuple[int, int]:
    """Plays from `blocks[0]` up to `blocks[1]`, or until the log is full.

    `entries` holds each entrant's address and parameters. Returns the games and hands logged.
    """
    arena = arenas[0]
    games = hands = 0
    for block in range(blocks[0], blocks[1]):
        if hands > _HANDS_IN_A_BATCH or games + field.players > len(log.games):
            break
        draw_seating(field, block, scratch.seating)
        for rotation in range(field.players):
            arena.game = block * field.players + rotation
            _take_seats(arena, entries, scratch.seating, rotation)
            keys = keys_of(field, block, rotation)
            loop.open_game(arena, keys)
            game = log.games[games]
            game.first_dealer, game.sweeps = arena.state.dealer, 0
            while not arena.state.over:
                loop.shuffle_and_deal(arena, keys, scratch.shuffles)
                loop.play_hand(arena)
                game.sweeps += arena.state.swept
                _log_hand(arena.state, log, hands)
                hands += 1
            _log_game(arena, game)
            games += 1
    return games, hands
