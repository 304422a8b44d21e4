"""Defines operations on vectors of WIDTH numbers, which are the rows of a network's weights.

Compiled code keeps such vectors in the processor's wide registers (`native/vectors.py`), with
identical results: integers are exact, and floats are added in one fixed order. Vectors also add to
each other, and float ones multiply by a float32.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from omi_sim.records import Ints

WIDTH = 32

# A vector holds float32, or int16 if it comes from rows of int8.
Wide: TypeAlias = np.ndarray


def row_of(matrix: np.ndarray, row: int) -> Wide:
    """Returns a copy of one row."""
    return np.array(matrix[row], np.int16 if matrix.dtype == np.int8 else np.float32)


def set_row(matrix: np.ndarray, row: int, vector: Wide) -> None:
    """Overwrites a row of floats."""
    matrix[row] = vector


def sum_rows(matrix: np.ndarray, rows: Iterable[int]) -> Wide:
    """Returns the sum of some rows, added in order. `rows` is a tuple or a record's array."""
    first, *others = rows
    total = row_of(matrix, first)
    for row in others:
        total += matrix[row]
    return total


def add_to_rows(matrix: np.ndarray, rows: Iterable[int], vector: Wide) -> None:
    """Adds a vector to some rows of floats."""
    for row in rows:
        matrix[row] += vector


def keep_rows(kept: Ints, rows: tuple[int, ...]) -> None:
    """Copies row numbers into a record's array of the same length."""
    kept[:] = rows


def where_positive(test: Wide, vector: Wide) -> Wide:
    """Returns `vector`, with zeros wherever `test` is not above zero."""
    return np.where(test > 0, vector, vector.dtype.type(0))


def dot(left: Wide, right: Wide) -> Any:
    """Returns the dot product, as an integer or a float32.

    For floats, the two halves of the products are added until one number is left. Compiled code
    adds in the same order, so it rounds in the same way.
    """
    if left.dtype == np.int16:
        return int(left.astype(np.int32) @ right.astype(np.int32))
    terms = left * right
    while len(terms) > 1:
        terms = terms[: len(terms) // 2] + terms[len(terms) // 2 :]
    return terms[0]
