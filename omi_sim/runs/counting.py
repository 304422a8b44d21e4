"""Turns the sheets of blocks into tallies."""

from typing import Any

import numpy as np

from omi_sim.native.compiling import array_of, kernel
from omi_sim.runs.measures import (
    ENTRANT_BITS,
    ENTRANT_CORE,
    ENTRANT_MEASURES,
    GAME_CORE,
    GAME_MEASURES,
    PAIR_MEASURES,
    in_base,
    pair_key,
)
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
    keys = pair_key(sheets.table[:, a], sheets.table[:, b])
    met = half_meetings > 0
    return moments(PAIR_MEASURES, keys[met], np.stack([column[met] for column in columns], axis=1))


def tally_outcomes(outcomes: Outcomes, lengths: np.ndarray) -> Tally:
    """The histograms of some games."""
    return {
        "hand_points": histogram(outcomes.hand_points),
        "final_scores": histogram(outcomes.final_scores),
        "lengths": histogram(lengths),
    }


def tally_blocks(sheets: Sheets) -> Tally:
    """The sums behind a match's own intervals."""
    return {
        "entrants": _by_entrant(ENTRANT_MEASURES, sheets, sheets.entrants),
        "games": _over_all(GAME_MEASURES, sheets.games),
        "pairs": _pair_moments(sheets),
    }


def tally_paired(variant: Sheets, base: Sheets) -> Tally:
    """The sums behind the differences between two matches on the same blocks."""

    def side_by_side(
        core: tuple[str, ...], *both: np.ndarray
    ) -> tuple[tuple[str, ...], np.ndarray]:
        values = np.concatenate([side[..., : len(core)] for side in both], axis=-1)
        return (*core, *map(in_base, core)), values

    entrant_measures, entrants = side_by_side(ENTRANT_CORE, variant.entrants, base.entrants)
    return {
        "paired_entrants": _by_entrant(entrant_measures, base, entrants),
        "paired_games": _over_all(*side_by_side(GAME_CORE, variant.games, base.games)),
    }


def tally_tables(sheets: Sheets, blocks: int) -> Tally:
    """The wins of each slot at each different table, in the first `blocks` blocks."""
    table, wins = sheets.table[:blocks], sheets.entrants[:blocks, :, 1]
    slots = np.arange(table.shape[1])
    measures = tuple(f"wins_{slot}" for slot in slots)
    return {"tables": moments(measures, table @ (1 << ENTRANT_BITS * slots), wins)}


def _by_entrant(measures: tuple[str, ...], sheets: Sheets, values: np.ndarray) -> KeyedSums:
    seated = sheets.entrants[:, :, 0] > 0
    return moments(measures, sheets.table[seated], values[seated])


def _over_all(measures: tuple[str, ...], values: np.ndarray) -> KeyedSums:
    return moments(measures, np.zeros(len(values), np.int64), values)
