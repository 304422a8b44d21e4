"""The compiled vector operations give exactly the same bits as the uncompiled ones."""

import numba
import numpy as np
import pytest

from omi_sim.native import compiling  # noqa: F401 (it installs them)
from omi_sim.vectors import (
    WIDTH,
    add_to_rows,
    dot,
    keep_rows,
    row_of,
    set_row,
    sum_rows,
    where_positive,
)

KEPT = np.dtype([("rows", "i8", 5)])


def read(matrix, rows):
    hidden = sum_rows(matrix, rows) + row_of(matrix, 1)
    return dot(where_positive(hidden, hidden), row_of(matrix, 0))


def write(matrix, rows, kept, factor):
    keep_rows(kept[0]["rows"], rows)
    change = where_positive(sum_rows(matrix, kept[0]["rows"]), row_of(matrix, 0) * factor)
    add_to_rows(matrix, rows, change)
    add_to_rows(matrix, kept[0]["rows"], change)
    set_row(matrix, 1, change)


def floats(generator):
    """Returns floats of very different sizes, so that any other order of adding would show."""
    sizes = 10.0 ** generator.integers(-6, 6, (20, WIDTH))
    return (generator.normal(size=sizes.shape) * sizes).astype(np.float32)


def integers(generator):
    return generator.choice([-127, 127, *range(-9, 9)], (20, WIDTH)).astype(np.int8)


@pytest.mark.parametrize("make", [floats, integers])
def test_reading(make):
    generator, compiled = np.random.default_rng(1), numba.njit(read)
    for _ in range(200):
        matrix, rows = make(generator), tuple(generator.integers(0, 20, 22).tolist())
        assert compiled(matrix, rows) == read(matrix, rows)
        hidden = matrix[[1, *rows]].astype(float).sum(axis=0)
        terms = hidden.clip(0) * matrix[0]
        assert read(matrix, rows) == pytest.approx(terms.sum(), abs=1e-4 * abs(terms).max() + 1e-9)


def test_the_largest_integers_do_not_overflow():
    matrix = np.full((2, WIDTH), 127, np.int8)
    assert numba.njit(read)(matrix, (0,) * 22) == 23 * 127 * 127 * WIDTH


def test_writing():
    generator, compiled = np.random.default_rng(2), numba.njit(write)
    for _ in range(200):
        before, rows = floats(generator), tuple(generator.integers(0, 20, 5).tolist())
        ours, twins, factor = before.copy(), before.copy(), generator.normal()
        compiled(ours, rows, np.zeros(1, KEPT), factor)
        write(twins, rows, np.zeros(1, KEPT), factor)
        assert ours.tobytes() == twins.tobytes() != before.tobytes()
