"""Writes a view as a model's input. docs/learning.md describes the layout."""

from typing import NamedTuple

import numpy as np

from omi_sim.bits import choose, slot
from omi_sim.compilable import inlined
from omi_sim.engine.state import Arena
from omi_sim.engine.view import view_on
from omi_sim.game.view import MAX_SEATS, View
from omi_sim.native.calls import copy_bytes
from omi_sim.records import ByteMatrix, ByteVector, FloatMatrix, FloatVector

# Seats count clockwise from the observer.
_PLAYED_BY = 5 * 52
_SCORES = _PLAYED_BY + MAX_SEATS * 52
_TRICKS = _SCORES + MAX_SEATS
_POSITION = _TRICKS + MAX_SEATS
_LED_SUIT = _POSITION + MAX_SEATS
_STOCK = _LED_SUIT + 4
OBSERVATION_SIZE = _STOCK + 1
LARGEST_VALUE = 2.0

_BITS_OF_BYTES = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.int8)
_BITS_AS_FLOATS = _BITS_OF_BYTES.astype(np.float32)


class Inputs(NamedTuple):
    """A model's inputs have one row for each decision."""

    observations: FloatMatrix
    masks: ByteMatrix


def new_inputs(rows: int) -> Inputs:
    """Returns arrays for so many decisions, with their contents not yet set."""
    return Inputs(np.empty((rows, OBSERVATION_SIZE), np.float32), np.empty((rows, 52), np.int8))


@inlined
def _write_set(cards: int, to: int, table: np.ndarray) -> None:
    """Writes 52 items at an address, copying eight at a time from the table's row for a byte."""
    row_bytes = 8 * table.itemsize
    for part in range(7):
        row = table.ctypes.data + row_bytes * (cards >> 8 * part & 255)
        copy_bytes(to + row_bytes * part, row, row_bytes if part < 6 else row_bytes // 2)


@inlined
def _from_observer(view: View, seat: int) -> int:
    return seat - view.seat + choose(seat < view.seat, view.players, 0)


@inlined
def write_observation(view: View, target: int, values: FloatVector) -> None:
    """Writes the view's observation, filling all of `values`."""
    for plane, cards in enumerate((view.held, view.legal, view.beating, view.table, view.unseen)):
        _write_set(cards, values[52 * plane :].ctypes.data, _BITS_AS_FLOATS)
    for index in range(_PLAYED_BY, OBSERVATION_SIZE):
        values[slot(index)] = 0
    for play in range(view.plays):
        plane = _from_observer(view, view.history_seat[slot(play)])
        values[slot(_PLAYED_BY + 52 * plane + view.history_card[slot(play)])] = 1
    for seat in range(view.players):
        offset, share = _from_observer(view, seat), view.scores[slot(seat)] / target
        values[slot(_SCORES + offset)] = max(-LARGEST_VALUE, min(LARGEST_VALUE, share))
        values[slot(_TRICKS + offset)] = view.tricks[slot(seat)] / 26
    values[slot(_POSITION + view.position)] = view.legal != 0
    values[slot(_LED_SUIT + (view.led_suit & 3))] = view.position != 0
    values[_STOCK] = view.stock / 52


@inlined
def write_mask(legal: int, mask: ByteVector) -> None:
    """Writes 1 for each legal card and 0 for each of the other cards."""
    _write_set(legal, mask.ctypes.data, _BITS_OF_BYTES)


@inlined
def observe_seat(arena: Arena, seat: int, values: FloatVector, mask: ByteVector) -> None:
    """Writes a seat's observation and mask. A seat that is not on turn has no legal cards."""
    state = arena.state
    turn, legal = state.seat, state.legal
    state.seat, state.legal = seat, choose(seat == turn, legal, 0)
    write_observation(view_on(state, arena.seats[slot(seat)]), state.rules.target, values)
    write_mask(state.legal, mask)
    state.seat, state.legal = turn, legal
