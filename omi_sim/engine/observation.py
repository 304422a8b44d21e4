"""Writes a view as a model's input. docs/learning.md describes the layout."""

from typing import NamedTuple

import numpy as np

from omi_sim.bits import choose, slot
from omi_sim.compilable import inlined
from omi_sim.engine.state import Arena
from omi_sim.engine.step import from_player
from omi_sim.engine.view import view_on
from omi_sim.game.view import MAX_SEATS, RulesView, View, has_calls
from omi_sim.native.calls import copy_bytes
from omi_sim.records import ByteMatrix, ByteVector, FloatMatrix, FloatVector

_CALLS = 6

# Seats count clockwise from the observer.
_PLAYED_BY = 5 * 52
_SCORES = _PLAYED_BY + MAX_SEATS * 52
_TRICKS = _SCORES + MAX_SEATS
_POSITION = _TRICKS + MAX_SEATS
_LED_SUIT = _POSITION + MAX_SEATS
_STOCK = _LED_SUIT + 4
OBSERVATION_SIZE = _STOCK + 1
# These follow under teams, called trumps or tokens.
_TRUMPS = OBSERVATION_SIZE
_LEGAL_CALLS = _TRUMPS + 4
_OWN_SIDE = _LEGAL_CALLS + _CALLS
_CALLER = _OWN_SIDE + MAX_SEATS
_ANNOUNCER = _CALLER + MAX_SEATS
_PARTNER_HEADS = _ANNOUNCER + MAX_SEATS
_WAITING_TOKENS = _PARTNER_HEADS + 1
_LONG_SIZE = _WAITING_TOKENS + 1
LARGEST_VALUE = 2.0

_BITS_OF_BYTES = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.int8)
_BITS_AS_FLOATS = _BITS_OF_BYTES.astype(np.float32)


class Inputs(NamedTuple):
    """A model's inputs have one row for each decision."""

    observations: FloatMatrix
    masks: ByteMatrix


@inlined
def input_sizes(rules: RulesView, cards_only: int) -> tuple[int, int]:
    """Returns the number of observed values, and of actions.

    For a bot that makes no calls they never change, so that an older model plays under any rules.
    """
    if cards_only or not rules.partnership:
        return OBSERVATION_SIZE, 52
    return _LONG_SIZE, 52 + _CALLS if has_calls(rules) else 52


def new_inputs(rows: int, sizes: tuple[int, int]) -> Inputs:
    """Returns arrays of these `input_sizes` for so many decisions. Their contents are not set."""
    return Inputs(np.empty((rows, sizes[0]), np.float32), np.empty((rows, sizes[1]), np.int8))


@inlined
def _write_set(cards: int, to: int, table: np.ndarray) -> None:
    """Writes 52 items at an address, copying eight at a time from the table's row for a byte."""
    row_bytes = 8 * table.itemsize
    for part in range(7):
        row = table.ctypes.data + row_bytes * (cards >> 8 * part & 255)
        copy_bytes(to + row_bytes * part, row, row_bytes if part < 6 else row_bytes // 2)


@inlined
def write_observation(view: View, values: FloatVector) -> None:
    """Writes the view's observation, filling all of `values`."""
    target = view.rules.target
    for plane, cards in enumerate((view.held, view.legal, view.beating, view.table, view.unseen)):
        _write_set(cards, values[52 * plane :].ctypes.data, _BITS_AS_FLOATS)
    for index in range(_PLAYED_BY, OBSERVATION_SIZE):
        values[slot(index)] = 0
    for play in range(view.plays):
        plane = from_player(view, view.history_seat[slot(play)])
        values[slot(_PLAYED_BY + 52 * plane + view.history_card[slot(play)])] = 1
    for seat in range(view.players):
        offset, share = from_player(view, seat), view.scores[slot(seat)] / target
        values[slot(_SCORES + offset)] = max(-LARGEST_VALUE, min(LARGEST_VALUE, share))
        values[slot(_TRICKS + offset)] = view.tricks[slot(seat)] / 26
    values[slot(_POSITION + view.position)] = view.legal != 0
    values[slot(_LED_SUIT + (view.led_suit & 3))] = view.position != 0
    values[_STOCK] = view.stock / 52
    if len(values) > OBSERVATION_SIZE:
        _write_partnership_values(view, values)


@inlined
def _write_partnership_values(view: View, values: FloatVector) -> None:
    for suit in range(4):
        values[_TRUMPS + suit] = view.rules.trumps == suit
    for call in range(_CALLS):
        values[_LEGAL_CALLS + call] = view.legal >> 52 + call & 1
    for offset in range(MAX_SEATS):
        is_seat = offset < view.players
        seat = (view.seat + offset) % view.players
        values[_OWN_SIDE + offset] = is_seat and offset % view.rules.sides == 0
        values[_CALLER + offset] = is_seat and seat == view.caller
        values[_ANNOUNCER + offset] = is_seat and seat == view.announcer
    values[_PARTNER_HEADS] = view.partner_heads
    values[_WAITING_TOKENS] = min(LARGEST_VALUE, view.waiting_tokens / view.rules.target)


@inlined
def write_mask(legal: int, mask: ByteVector) -> None:
    """Writes 1 for each legal move and 0 for each of the others."""
    _write_set(legal, mask.ctypes.data, _BITS_OF_BYTES)
    for call in range(52, len(mask)):
        mask[call] = legal >> call & 1


@inlined
def observe_seat(arena: Arena, seat: int, values: FloatVector, mask: ByteVector) -> None:
    """Writes a seat's observation and mask. A seat that is not on turn has no legal moves."""
    state = arena.state
    turn, legal = state.seat, state.legal
    state.seat, state.legal = seat, choose(seat == turn, legal, 0)
    write_observation(view_on(state, arena.seats[slot(seat)]), values)
    write_mask(state.legal, mask)
    state.seat, state.legal = turn, legal
