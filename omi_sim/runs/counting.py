"""Turns the sheets of blocks into tallies."""

from typing import Any

import numpy as np

from omi_sim.native.compiling import array_of, kernel
from omi_sim.runs.measures import ENTRANT_BITS, ENTRANT_MEASURES, GAME_MEASURES, PAIR_MEASURES
from omi_sim.runs.sheets import Outcomes, Sheets
from omi_sim.runs.tally import SAFE_MAGNITUDE, KeyedSums, Tally, magnitude, row_width

_DENSE_SPAN = 1 << 16  # keys this close together are counted in an array, which beats sorting


def histogram(values: np.ndarray) -> KeyedSums:
    """How often each value occurs."""
    values = values.ravel()
    low = min(0, int(values.min(initial=0)))
    if int(values.max(initial=0)) - low < _DENSE_SPAN:
        counts = np.bincount(values - low if low else values)
        present = np.flatnonzero(counts)
        return KeyedSums((), present + low, counts[present, None])
    keys, counts = np.unique(values, return_counts=True)
    return KeyedSums((), keys, counts[:, None])


@kernel((array_of(np.int64), array_of(np.int64, 2), array_of(np.int64, 2)))
def add_products(groups: Any, values: Any, rows: Any) -> None:
    """Adds each line of `values` to the row of its group, laid out as `row_width` says."""
    width = values.shape[1]
    for line in range(len(groups)):
        measures, row = values[line], rows[groups[line]]
        row[0] += 1
        for first in range(width):
            row[1 + first] += measures[first]
        start = 1 + width
        for first in range(width):
            factor, others, products = measures[first], measures[first:], row[start:]
            if factor:
                for second in range(len(others)):
                    products[second] += factor * others[second]
            start += len(others)


def moments(measures: tuple[str, ...], keys: np.ndarray, values: np.ndarray) -> KeyedSums:
    """The sums and products of `values`, a line for each block, by key."""
    distinct = histogram(keys).keys
    groups = np.searchsorted(distinct, keys).astype(np.int64, copy=False)
    shape = len(distinct), row_width(len(measures))
    if magnitude(values) ** 2 * len(values) < SAFE_MAGNITUDE:
        rows = np.zeros(shape, np.int64)
        add_products(groups, np.ascontiguousarray(values), rows)
    else:  # the same loop, on Python's unbounded integers
        rows = np.zeros(shape, object)
        add_products.function(groups, values.astype(object), rows)
    return KeyedSums(measures, distinct, rows)


def _pair_moments(sheets: Sheets) -> KeyedSums:
    players = sheets.table.shape[1]
    a, b = np.triu_indices(players, 1)
    seats, wins = sheets.entrants[:, :, 0], sheets.entrants[:, :, 1]
    half_meetings = sheets.ahead[:, a, b] + sheets.ahead[:, b, a]
    columns = seats[:, a], wins[:, a], seats[:, b], wins[:, b], sheets.ahead[:, a, b], half_meetings
    keys = sheets.table[:, a] | sheets.table[:, b] << ENTRANT_BITS
    met = half_meetings > 0
    return moments(PAIR_MEASURES, keys[met], np.stack([column[met] for column in columns], axis=1))


def tally_match(sheets: Sheets, outcomes: Outcomes, lengths: np.ndarray) -> Tally:
    """All that is kept of some blocks of one match."""
    seated = sheets.entrants[:, :, 0] > 0
    return {
        "entrants": moments(ENTRANT_MEASURES, sheets.table[seated], sheets.entrants[seated]),
        "games": moments(GAME_MEASURES, np.zeros(len(sheets.games), np.int64), sheets.games),
        "pairs": _pair_moments(sheets),
        "hand_points": histogram(outcomes.hand_points),
        "final_scores": histogram(outcomes.final_scores),
        "lengths": histogram(lengths),
    }
