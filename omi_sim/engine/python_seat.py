"""Seats for plain-Python bots. To the game loop they are compiled bots like any other."""

import contextlib
import ctypes
import operator
import struct
from collections.abc import Callable
from typing import cast

from omi_sim.cards import NO_CARD
from omi_sim.engine.generators import take_generators
from omi_sim.engine.scorers import scoring_of
from omi_sim.engine.state import Arena, SeatData, State
from omi_sim.engine.view import seat_data_of, take_snapshot
from omi_sim.errors import one_line
from omi_sim.game.slots import Memory, slots_over
from omi_sim.game.view import ARRAY_SIZES, MEMORY_SLOTS, NUMBER_FIELDS, RulesView, View
from omi_sim.native.calls import call_back
from omi_sim.native.kernels import EntryPoint
from omi_sim.records import bytes_of, offset_of, size_of

Policy = Callable[[View], object]

_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)
_unpack_numbers = struct.Struct(f"{len(NUMBER_FIELDS)}q").unpack_from
_unpack_rules = struct.Struct(f"{size_of(RulesView) // 8}q").unpack_from
_ARRAYS_START = offset_of(State, next(iter(ARRAY_SIZES)))
_ARRAYS = slice(_ARRAYS_START, _ARRAYS_START + 8 * sum(ARRAY_SIZES.values()))
_FRESH = 8  # a flag above the seat number in the callback's argument


@EntryPoint
def python_entry(view: View) -> int:
    """The entry of every plain-Python bot."""
    seat_data = seat_data_of(view)
    take_snapshot(view)
    take_generators(view)
    fresh, seat_data.fresh = seat_data.fresh, 0
    return call_back(seat_data.parameters, view.seat + _FRESH * fresh)


def rules_view_of(state: State) -> RulesView:
    """For plain Python."""
    numbers = _unpack_rules(bytes_of(state.rules))
    return RulesView._make([*numbers[:-52], numbers[-52:]])


def view_maker(
    state: State, seat_data: SeatData, cut_floats: set[tuple[str, int]] | None = None
) -> Callable[[], View]:
    """A function that makes a plain-Python view from the seat's latest snapshot."""
    snapshot = bytes_of(seat_data.snapshot)
    memory = slots_over(bytes_of(seat_data.memory), 0, MEMORY_SLOTS).view(Memory)
    memory.cut_floats = cut_floats
    stream = bytes_of(seat_data.stream).cast("q")
    copy_arrays = bytes_of(state)[_ARRAYS].tobytes
    rules, scoring = rules_view_of(state), scoring_of(state)
    new = tuple.__new__
    return lambda: new(
        View,
        _unpack_numbers(snapshot) + (rules, memory, stream, copy_arrays(), scoring),  # noqa: RUF005
    )


class NotACardError(Exception):
    """A plain-Python bot returned something other than an integer."""


class PythonCallback:
    """Answers for one plain-Python bot, in whichever seats of one arena it takes.

    `new_player` is called for each seat and game, with the first view, and returns what chooses
    its cards. `take_turn` is called before each play. A callback cannot raise, so a failure
    is kept in `error` and plays no card.
    """

    def __init__(
        self, arena: Arena, new_player: Callable[[View], Policy], take_turn: Callable[[], None]
    ) -> None:
        self.error: BaseException | None = None
        self.cut_floats: set[tuple[str, int]] = set()
        makers: dict[int, Callable[[], View]] = {}
        players: dict[int, Policy] = {}

        def answer(seat: int) -> int:
            try:
                take_turn()
                if seat >= _FRESH:
                    seat -= _FRESH
                    if seat not in makers:
                        makers[seat] = view_maker(arena.state, arena.seats[seat], self.cut_floats)
                    players[seat] = new_player(makers[seat]())
                card = players[seat](makers[seat]())
                return card if type(card) is int and 0 <= card < 52 else _as_card(card)
            except BaseException as error:  # SystemExit too: a bot may not end the worker
                self.error = error
                return NO_CARD

        self._callback = _Callback(answer)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p).value or 0


def _as_card(value: object) -> int:
    """Takes whatever Python would index with, such as a NumPy integer or a 0-d array of one."""
    with contextlib.suppress(TypeError):
        if not isinstance(value, bool) and abs(card := operator.index(cast(int, value))) < 2**63:
            return card
    raise NotACardError(one_line(repr, value)[:80])
