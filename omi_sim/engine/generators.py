"""Gives each bot a state of its own in the global generators of `random` and `np.random`.

They are seeded from the seat's stream in each game, to the same state whether the bot is compiled
or not. When the turn passes to another bot that may use them, the last bot's state is saved first.
So nothing that one bot draws or seeds can change another's cards.
"""

import contextlib
import ctypes
import random
from collections.abc import Callable, Iterator
from typing import Annotated, ClassVar
from weakref import WeakValueDictionary, finalize

import numpy as np

from omi_sim.compilable import inlined, shared
from omi_sim.engine.view import seat_data_of
from omi_sim.game.rng import subkey
from omi_sim.game.view import View
from omi_sim.native import generators as memory
from omi_sim.native.calls import address_of, copy_bytes, record_finder
from omi_sim.native.compiling import Kernel
from omi_sim.records import Grid, new_records, overlay

_MOST_COPIES = 5
Copies = Annotated[Grid, _MOST_COPIES, len(memory.Copy._fields)]  # unused rows copy nothing


class _InUse:
    owner: int  # the address of the `_Routines` of the bot whose state the generators hold, or 0


class _Routines:
    in_use: int  # the address of the process's one `_InUse`
    put_away: Copies
    bring_out: Copies
    after_seeding: Copies
    mark: Copies
    rewind: Copies


class _Word:
    value: int


_word_at: Callable[[int], _Word] = record_finder(_Word)
_routines_at: Callable[[int], _Routines] = record_finder(_Routines)
_in_use_at: Callable[[int], _InUse] = record_finder(_InUse)
_in_use = new_records(_InUse)
_python_generator = vars(random)["_inst"]
_last_in_python: "OwnGenerators | None" = None  # whose spare deviate `_python_generator` holds


@shared
def _copy_all(copies: Grid) -> None:
    for row in range(_MOST_COPIES):
        copy_bytes(copies[row, 0], copies[row, 1], copies[row, 2])


@shared
def _copy_changed(copies: Grid) -> None:
    """Copies the generators that have been used since they were last copied, as most have not.

    Any draw or seeding changes a generator's index, its first words or its spare deviate, and all
    of those lie within 16 bytes of one of its ends.
    """
    for row in range(_MOST_COPIES):
        to, source, size = copies[row, 0], copies[row, 1], copies[row, 2]
        if size:
            changes = 0
            for offset in (0, 8, size - 16, size - 8):
                changes |= _word_at(to + offset).value ^ _word_at(source + offset).value
            if changes:
                copy_bytes(to, source, size)


@inlined
def _seed_of(view: View, use: int) -> int:
    return subkey(view.stream[0], use) & 0xFFFFFFFF


@inlined
def seed_as_in_format_1(view: View) -> None:
    """Seeds the generators for a run of format 1, in which all bots share them."""
    random.seed(_seed_of(view, 0))
    np.random.seed(_seed_of(view, 0))


@inlined
def _hand_over(address: int) -> None:
    own = _routines_at(address)
    in_use = _in_use_at(own.in_use)
    if in_use.owner != address:
        if in_use.owner:
            _copy_changed(_routines_at(in_use.owner).put_away)
        _copy_all(own.bring_out)
        in_use.owner = address


_hand_over_kernel = Kernel(_hand_over)


@inlined
def take_generators(view: View) -> None:
    """Gives the generators to the bot on turn. Call it before the seat's `fresh` is cleared."""
    seat_data = seat_data_of(view)
    if not seat_data.generators:
        return
    _hand_over(seat_data.generators)
    if seat_data.fresh:
        np.random.seed(_seed_of(view, 0))
        random.seed(_seed_of(view, 1))  # with one seed, the two would draw the same numbers
        _copy_all(_routines_at(seat_data.generators).after_seeding)


@shared
def mark_generators(address: int) -> None:
    """Notes a bot's state of the generators, so that `rewind_generators` can go back to it."""
    _hand_over(address)
    _copy_all(_routines_at(address).mark)


@shared
def rewind_generators(address: int) -> None:
    _hand_over(address)
    _copy_all(_routines_at(address).rewind)


def _disown(address: int) -> None:
    in_use = overlay(_InUse, _in_use)
    if in_use.owner == address:
        in_use.owner = 0


def forget_spare_deviate() -> None:
    """Drops the value that `random.gauss` has saved, which compiled seeding cannot reach."""
    _python_generator.gauss_next = None


class OwnGenerators:
    """This holds one bot's state of the generators. Its seats store its `address`."""

    _living: ClassVar[WeakValueDictionary[int, "OwnGenerators"]] = WeakValueDictionary()

    def __init__(self, compiled: bool) -> None:
        self._compiled = compiled
        self._kept = [ctypes.create_string_buffer(ctypes.string_at(*x)) for x in self._regions()]
        self._marked = [ctypes.create_string_buffer(size) for _, size in self._regions()]
        self._spare_deviate: float | None = None
        self._routines = new_records(_Routines)
        self._routines["in_use"][:] = address_of(_in_use)
        self.move_to_this_thread()
        self.address = address_of(self._routines)
        self._living[self.address] = self
        finalize(self, _disown, self.address)

    def _regions(self) -> list[memory.Region]:
        return memory.compiled_regions() + ([] if self._compiled else memory.uncompiled_regions())

    def move_to_this_thread(self) -> None:
        """Points at this thread's copy of numba's generators, since each thread has its own."""
        pairs = list(zip(self._regions(), map(ctypes.addressof, self._kept), strict=True))
        marks = list(zip(self._regions(), map(ctypes.addressof, self._marked), strict=True))
        routines = {
            "mark": [memory.Copy(marked, live, size) for (live, size), marked in marks],
            "rewind": [memory.Copy(live, marked, size) for (live, size), marked in marks],
            "put_away": [memory.Copy(kept, live, size) for (live, size), kept in pairs],
            "bring_out": [memory.Copy(live, kept, size) for (live, size), kept in pairs],
            "after_seeding": [] if self._compiled else memory.copies_that_seed_uncompiled(),
        }
        for name, copies in routines.items():
            for row, copy in enumerate(copies):
                self._routines[name][0, row] = copy

    def take_spare_deviate(self) -> None:
        """Restores the value that `random.gauss` saved, an object that the engine cannot copy."""
        global _last_in_python
        if _last_in_python is not self:
            if _last_in_python:
                _last_in_python._spare_deviate = _python_generator.gauss_next
            _python_generator.gauss_next, _last_in_python = self._spare_deviate, self

    def take(self) -> None:
        """Saves the last owner's state, and restores this one."""
        _hand_over_kernel(self.address)
        self.take_spare_deviate()

    @contextlib.contextmanager
    def lent(self) -> Iterator[None]:
        """Restores the generators afterwards, so that bots can play in a user's own process."""
        global _last_in_python
        in_use = overlay(_InUse, _in_use)
        owner, last = self._living.get(in_use.owner), _last_in_python
        in_use.owner, _last_in_python = self.address, self
        try:
            yield
        finally:
            self.take()
            in_use.owner, _last_in_python = owner.address if owner else 0, last
