"""The arrays in a plain-Python view."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np


class Slots(np.ndarray[tuple[int], np.dtype[np.int64]]):
    """A NumPy array whose items read as Python integers.

    NumPy's own integers would make a bot behave unlike its compiled self: `1 // 0` is 0 there.
    """

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return item.item() if isinstance(item, np.generic) else item

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array.item() if return_scalar else array.view(Slots)


class Memory(Slots):
    """A seat's own. `cut_floats` gets the file and line of each store of a float."""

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
    """`size` integers of a buffer from the `start`th on, read-only if the buffer is."""
    return Slots((size,), np.int64, buffer, 8 * start)
