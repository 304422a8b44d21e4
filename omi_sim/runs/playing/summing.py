"""Sums arrays of integers exactly, into the histograms and moments that tallies are made of."""

from typing import NamedTuple

import numpy as np

from omi_sim.bits import slot, unlikely
from omi_sim.compilable import inlined
from omi_sim.native.compiling import Kernel
from omi_sim.records import Matrix, Vector
from omi_sim.runs.tallies import SAFE_MAGNITUDE, KeyedSums, row_width

# Values in this range are counted in an array, which beats sorting them.
_LOWEST_USUAL, _USUAL_VALUES = -(1 << 13), 1 << 15
_LINES_IN_A_TILE = 128


@Kernel
def _count_usual_values(values: Vector, counts: Vector, unusual: Vector) -> int:
    """Counts the usual values, and lists the others. Returns how many of those there are."""
    listed = 0
    for index in range(len(values)):
        value = values[slot(index)]
        if unlikely(not _LOWEST_USUAL <= value < _LOWEST_USUAL + _USUAL_VALUES):
            unusual[listed] = value
            listed += 1
        else:
            counts[slot(value - _LOWEST_USUAL)] += 1
    return listed


class Histogram:
    """Counts how often each integer occurs in the arrays that it is given."""

    def __init__(self) -> None:
        self._counts = np.zeros(_USUAL_VALUES, np.int64)
        self._unusual = KeyedSums.empty()

    def add(self, values: np.ndarray) -> None:
        values = np.ascontiguousarray(values, np.int64).ravel()
        unusual = np.empty_like(values)
        if listed := _count_usual_values(values, self._counts, unusual):
            keys, counts = np.unique(unusual[:listed], return_counts=True)
            self._unusual += KeyedSums((), keys, counts[:, None])

    def sums(self) -> KeyedSums:
        present = np.flatnonzero(self._counts != 0)
        usual = KeyedSums((), present + _LOWEST_USUAL, self._counts[present, None])
        return usual + self._unusual if len(self._unusual.keys) else usual


class _LinesByKey(NamedTuple):
    """The lines of the k-th key are `order[bounds[k] : bounds[k + 1]]`."""

    order: Vector
    bounds: Vector


@inlined
def _add_tile(tile: Matrix, size: int, row: Vector) -> None:
    """Adds the dot product of each two rows of the tile, in the order that `row_width` gives."""
    column = 0
    for first in range(len(tile)):
        for second in range(first, len(tile)):
            total = 0
            for place in range(size):
                total += tile[slot(first), slot(place)] * tile[slot(second), slot(place)]
            row[slot(column)] += total
            column += 1


@Kernel
def _add_products(lines: _LinesByKey, values: Matrix, rows: Matrix, tile: Matrix) -> int:
    """Adds each key's lines to its row. Returns the largest absolute value in them.

    A few lines at a time become the columns of `tile`, below its first row of ones. The products
    are then long loops over adjacent numbers, which the processor does several at a time.
    """
    largest = 0
    for key in range(len(rows)):
        stop = lines.bounds[key + 1]
        for start in range(lines.bounds[key], stop, _LINES_IN_A_TILE):
            size = min(_LINES_IN_A_TILE, stop - start)
            for measure in range(values.shape[1]):
                for place in range(size):
                    value = values[slot(lines.order[slot(start + place)]), slot(measure)]
                    tile[slot(1 + measure), slot(place)] = value
                    largest = max(largest, value, ~value)
            _add_tile(tile, size, rows[key])
    return largest


KERNELS = (_add_products, _count_usual_values)


def moments(measures: tuple[str, ...], keys: np.ndarray, values: np.ndarray) -> KeyedSums:
    """Sums the measures and their products by key. Each line has a key, which is 0 or more."""
    # NumPy sorts narrow integers in linear time.
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    ascending = keys[order]
    starts = np.flatnonzero(np.diff(ascending, prepend=-1) != 0)
    lines = _LinesByKey(order, np.append(starts, len(keys)))
    rows = np.zeros((len(starts), row_width(len(measures))), np.int64)
    tile = np.ones((1 + len(measures), _LINES_IN_A_TILE), np.int64)
    largest = _add_products(lines, np.ascontiguousarray(values), rows, tile)
    if (largest + 1) ** 2 * len(values) >= SAFE_MAGNITUDE:
        rows = np.zeros(rows.shape, object)  # the same loop, on Python's unbounded integers
        _add_products.function(lines, values.astype(object), rows, tile.astype(object))
    return KeyedSums(measures, ascending[starts], rows)
