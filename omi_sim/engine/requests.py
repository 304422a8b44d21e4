"""Writes what a waiting seat sees as a line of JSON, for a program. docs/programs.md has the keys.

This is compiled, since Python's own JSON takes ten times as long as a quick program's answer.
"""

import numpy as np

from omi_sim.bits import lowest_bit, slot
from omi_sim.cards import card_text
from omi_sim.compilable import inlined, shared
from omi_sim.engine.state import Arena
from omi_sim.engine.view import view_on
from omi_sim.game.rng import key_of_move
from omi_sim.game.values import SUITS
from omi_sim.game.view import View
from omi_sim.native.calls import copy_bytes
from omi_sim.native.compiling import Kernel
from omi_sim.records import ByteVector, Ints, Records, Vector

LONGEST_REQUEST = 1536  # bytes, with room for every number to have 20 digits
_ROW = 32

# Each text has a row of `_TEXTS`, whose last byte is its length. A move's row is its own number.
_texts = [card_text(move) + " " for move in range(58)]


def _row_for(*texts: str) -> int:
    _texts.extend(texts)
    return len(_texts) - len(texts)


_SLOT = _row_for('{"slot": ')
_FIRST = _row_for(', "first": false, "seed": ', ', "first": true, "seed": ')
_SEAT = _row_for(', "seat": ')
_DEALER = _row_for(', "dealer": ')
_HAND_NUMBER = _row_for(', "hand_number": ')
_TRUMPS = _row_for(', "trumps": null', *(f', "trumps": "{suit}"' for suit in SUITS))
_HELD = _row_for(', "held": "')
_LEGAL = _row_for('", "legal": "')
_TABLE = _row_for('", "table": "')
_HISTORY = _row_for('", "history": "')
_HISTORY_SEATS = _row_for('", "history_seats": [')
_SCORES = _row_for('], "scores": [')
_TRICKS = _row_for('], "tricks": [')
_STOCK = _row_for('], "stock": ')
_WAITING_TOKENS = _row_for(', "waiting_tokens": ')
_ANNOUNCER = _row_for(
    ', "announcer": null}\n', *(f', "announcer": {seat}}}\n' for seat in range(6))
)
_COMMA = _row_for(", ")
_MINUS = _row_for("-")
_SEATS = _row_for(*(f"{seat}, " for seat in range(6)))
_TEXTS = np.array([[*text.encode().ljust(_ROW - 1), len(text)] for text in _texts], np.int8)
_ZERO = ord("0")


# Each of these writes at the place `at` in `out`, and returns the place after what it wrote.


@inlined
def _write_text(out: ByteVector, at: int, row: int) -> int:
    copy_bytes(out.ctypes.data + at, _TEXTS.ctypes.data + _ROW * row, _ROW)  # a whole row is quick
    return at + int(_TEXTS[slot(row), _ROW - 1])


@shared
def _write_number(out: ByteVector, at: int, before: int, number: int) -> int:
    """Writes the text with the row `before`, and then the number."""
    at = _write_text(out, at, before)
    if number < 0:
        at, number = _write_text(out, at, _MINUS), -number
    end, rest = at + 1, number // 10
    while rest:
        end, rest = end + 1, rest // 10
    for place in range(end - 1, at - 1, -1):
        out[slot(place)], number = _ZERO + number % 10, number // 10
    return end


@shared
def _write_set(out: ByteVector, at: int, before: int, moves: int) -> int:
    start = at = _write_text(out, at, before)
    while moves:
        at, moves = _write_text(out, at, lowest_bit(moves)), moves & moves - 1
    return max(start, at - 1)  # without the last space


@inlined
def _write_plays(out: ByteVector, at: int, before: int, view: View, first: int) -> int:
    start = at = _write_text(out, at, before)
    for play in range(first, view.plays):
        at = _write_text(out, at, view.history_card[slot(play)])
    return max(start, at - 1)


@inlined
def _write_by_seat(out: ByteVector, at: int, before: int, numbers: Ints, players: int) -> int:
    for seat in range(players):
        at = _write_number(out, at, _COMMA if seat else before, numbers[slot(seat)])
    return at


@inlined
def _write_request(out: ByteVector, at: int, view: View, number: int, first: int) -> int:
    seed = key_of_move(view.stream[0], view.hand_number, view.plays, view.legal) & 0x7FFFFFFF
    at = _write_number(out, at, _SLOT, number)
    at = _write_number(out, at, _FIRST + first, seed)
    at = _write_number(out, at, _SEAT, view.seat)
    at = _write_number(out, at, _DEALER, view.dealer)
    at = _write_number(out, at, _HAND_NUMBER, view.hand_number)
    at = _write_text(out, at, _TRUMPS + 1 + view.rules.trumps)
    at = _write_set(out, at, _HELD, view.held)
    at = _write_set(out, at, _LEGAL, view.legal)
    at = _write_plays(out, at, _TABLE, view, view.plays - view.position)
    at = _write_plays(out, at, _HISTORY, view, 0)
    start = at = _write_text(out, at, _HISTORY_SEATS)
    for play in range(view.plays):
        at = _write_text(out, at, _SEATS + view.history_seat[slot(play)])
    at = _write_by_seat(out, max(start, at - 2), _SCORES, view.scores, view.players)
    at = _write_by_seat(out, at, _TRICKS, view.tricks, view.players)
    at = _write_number(out, at, _STOCK, view.stock)
    at = _write_number(out, at, _WAITING_TOKENS, view.waiting_tokens)
    return _write_text(out, at, _ANNOUNCER + 1 + view.announcer)


@Kernel
def write_requests(arenas: Records[Arena], places: Vector, out: ByteVector, legal: Vector) -> int:
    """Writes a request for the seat on turn in each of these games, and returns their length.

    It also fills in the `legal` moves of each, and notes that the seats have been asked.
    """
    at = 0
    for row in range(len(places)):
        arena = arenas[places[row]]
        state = arena.state
        seat_data, number = arena.seats[slot(state.seat)], places[row] * state.rules.players
        at = _write_request(
            out, at, view_on(state, seat_data), number + state.seat, seat_data.fresh
        )
        legal[row], seat_data.fresh = state.legal, 0
    return at
