"""Seats for plain-Python bots. To the game loop they are compiled bots like any other."""

import ctypes
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from omi_sim.cards import NO_CARD
from omi_sim.engine.state import ARENA, MIND, STATE
from omi_sim.engine.view import VIEW_TYPE, behind, take_snapshot
from omi_sim.game.slots import slots_over
from omi_sim.game.view import ARRAY_SIZES, MEMORY_SLOTS, NUMBER_FIELDS, RulesView, View
from omi_sim.native.calls import call_back
from omi_sim.native.compiling import kernel

_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)
_unpack_numbers = struct.Struct(f"{len(NUMBER_FIELDS)}q").unpack_from
_FRESH = 8  # a flag above the seat number in the callback's argument


@kernel(types.int64(VIEW_TYPE), no_cpython_wrapper=True)
def python_entry(view: View) -> Any:
    """The entry of every plain-Python bot."""
    _, mind = behind(view)
    take_snapshot(view, mind)
    fresh, mind.fresh = mind.fresh, 0
    return call_back(mind.parameters, view.seat + _FRESH * fresh)


def _offset(dtype: np.dtype[np.void], name: str) -> int:
    assert dtype.fields is not None
    return dtype.fields[name][1]


def view_maker(holders: np.ndarray, seat: int | None = None) -> Callable[[], View]:
    """What makes plain-Python views from the latest snapshot: of an arena's seat, or of a world."""
    raw, holder = holders.view(np.uint8).data, holders.dtype
    mind_start = (
        _offset(holder, "mind") if seat is None else _offset(holder, "minds") + seat * MIND.itemsize
    )
    mind = raw[mind_start:]
    snapshot = mind[_offset(MIND, "snapshot") :]
    memory = slots_over(mind[_offset(MIND, "memory") :], 0, MEMORY_SLOTS)
    stream = mind[_offset(MIND, "stream") :][:8].cast("q")
    arrays_start = _offset(holder, "state") + _offset(STATE, next(iter(ARRAY_SIZES)))
    copy_arrays = raw[arrays_start:][: 8 * sum(ARRAY_SIZES.values())].tobytes
    rules = RulesView(*holders["state"]["rules"][0].item())
    new = tuple.__new__
    return lambda: new(View, _unpack_numbers(snapshot) + (rules, memory, stream, copy_arrays()))  # noqa: RUF005 (faster)


def arenas_behind(view: View) -> np.ndarray:
    """An arena whose compiled view, with mind 0, has all that sampling reads of this one."""
    arenas = np.zeros(1, ARENA)
    state = arenas["state"][0]
    for name in (*NUMBER_FIELDS, *ARRAY_SIZES):
        if name in (STATE.names or ()):
            state[name] = getattr(view, name)
    state["hands"][view.seat] = view.held
    state["trick_start"], state["played_before"] = (
        view.plays - view.position,
        view.played ^ view.table,
    )
    state["rules"] = tuple(view.rules)
    arenas["minds"]["stream"][0, 0] = view.stream[0]
    return arenas


class NotACardError(Exception):
    """A plain-Python bot returned something other than an integer."""


class PythonCallback:
    """Answers for one plain-Python bot, in whichever seats of one arena it takes.

    `new_player` is called for each seat and game, with the first view, and returns what chooses
    its cards. A callback cannot raise, so a failure is kept in `error` and plays no card.
    """

    def __init__(
        self, arenas: np.ndarray, new_player: Callable[[View], Callable[[View], Any]]
    ) -> None:
        self.error: BaseException | None = None
        seats = range(int(arenas["state"]["rules"]["players"][0]))
        makers = [view_maker(arenas, seat) for seat in seats]
        players: dict[int, Callable[[View], Any]] = {}

        def answer(seat: int) -> int:
            try:
                if seat >= _FRESH:
                    seat -= _FRESH
                    players[seat] = new_player(makers[seat]())
                card = players[seat](makers[seat]())
                return card if type(card) is int and 0 <= card < 52 else _as_card(card)
            except BaseException as error:  # SystemExit too: a bot may not end the worker
                self.error = error
                return NO_CARD

        self._callback = _Callback(answer)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p).value or 0


def _as_card(value: object) -> int:
    whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if whole and -(2**63) <= value < 2**63:  # type: ignore[operator]
        return int(value)  # type: ignore[call-overload,no-any-return]
    raise NotACardError(repr(value)[:80])
