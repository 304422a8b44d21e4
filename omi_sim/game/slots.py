"""Defines the arrays in the view of an uncompiled bot."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np


class Slots(np.ndarray[tuple[int], np.dtype[np.int64]]):
    """This NumPy array returns its items as Python integers.

    With NumPy's own integers, a bot would behave differently compiled and uncompiled. For example,
    NumPy makes `1 // 0` equal 0.
    """

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return item.item() if isinstance(item, np.generic) else item

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist() if self.ndim == 1 else map(self.__getitem__, range(len(self))))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array.item() if return_scalar else array.view(Slots)


class Memory(Slots):
    """This is a seat's `view.memory`. `cut_floats` collects the lines that store a float in it."""

    cut_floats: set[tuple[str, int]] | None = None

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        if isinstance(index, slice):  # a slice shares the memory, so its stores count too
            item.cut_floats = self.cut_floats
        return item

    def __setitem__(self, index: Any, value: Any) -> None:
        is_float = type(value) is not int and np.asarray(value).dtype.kind == "f"
        if is_float and self.cut_floats is not None:
            caller = sys._getframe(1)
            self.cut_floats.add((caller.f_code.co_filename, caller.f_lineno))
        super().__setitem__(index, value)


def slots_over(buffer: Any, start: int, size: int) -> Slots:
    """Returns `size` integers of a buffer, from index `start`. They are read-only if it is."""
    return Slots((size,), np.int64, buffer, 8 * start)
