"""Turns the totals of blocks into tallies: their sums, and the sums of their products."""

import math
from collections.abc import Mapping

import numpy as np

from omi_sim.bits import slot
from omi_sim.metrics.definition import OWN_MEASURES, tally_of
from omi_sim.native.kernels import Kernel
from omi_sim.records import Matrix, Vector
from omi_sim.runs.tallies.block_totals import SEATS, WINS, BlockTotals, Outcomes
from omi_sim.runs.tallies.measures import (
    DEALS,
    ENTRANT_BITS,
    ENTRANT_MEASURES,
    GAME_MEASURES,
    GROUPS,
    PAIR_MEASURES,
    compared_measures,
    deal_measures,
    in_base,
    pair_key,
)
from omi_sim.runs.tallies.sums import SAFE_MAGNITUDE, KeyedSums, Tally, magnitude, row_width

_DENSE_SPAN = 1 << 16  # keys this close together are counted in an array, which beats sorting


@Kernel
def count_values(values: Vector, low: int, counts: Vector) -> None:
    """Adds 1 to `counts[value - low]` for each value."""
    for index in range(len(values)):
        counts[slot(values[slot(index)] - low)] += 1


def histogram(values: np.ndarray) -> KeyedSums:
    values = np.ascontiguousarray(values, np.int64).ravel()
    low, high = int(values.min(initial=0)), int(values.max(initial=0))
    if high - low < _DENSE_SPAN:
        counts = np.zeros(high - low + 1, np.int64)
        count_values(values, low, counts)
        present = np.flatnonzero(counts != 0)
        return KeyedSums((), present + low, counts[present, None])
    keys, counts = np.unique(values, return_counts=True)
    return KeyedSums((), keys, counts[:, None])


@Kernel
def add_products(row_of: Vector, values: Matrix, rows: Matrix) -> None:
    """Adds each line of `values` to its row, laid out as `row_width` says."""
    width = values.shape[1]
    for line in range(len(row_of)):
        measures, row = values[line], rows[row_of[line]]
        row[0] += 1
        for first in range(width):
            row[slot(1 + first)] += measures[slot(first)]
        start = 1 + width
        for first in range(width):
            factor = measures[slot(first)]
            if factor:
                for second in range(first, width):
                    row[slot(start + second - first)] += factor * measures[slot(second)]
            start += width - first


def moments(measures: tuple[str, ...], keys: np.ndarray, values: np.ndarray) -> KeyedSums:
    """Sums the measures and their products by key. `values` has a line for each block."""
    distinct = histogram(keys).keys
    row_of = np.searchsorted(distinct, keys).astype(np.int64, copy=False)
    shape = len(distinct), row_width(len(measures))
    if magnitude(values) ** 2 * len(values) < SAFE_MAGNITUDE:
        rows = np.zeros(shape, np.int64)
        add_products(row_of, np.ascontiguousarray(values), rows)
    else:  # the same loop, on Python's unbounded integers
        rows = np.zeros(shape, object)
        add_products.function(row_of, values.astype(object), rows)
    return KeyedSums(measures, distinct, rows)


@Kernel
def list_pairs(totals: BlockTotals, keys: Vector, values: Matrix) -> int:
    """Writes PAIR_MEASURES for each two entrants that met in a block. Returns how many lines."""
    players, lines = totals.groups.shape[1], 0
    for block in range(len(totals.groups)):
        group, own, ahead = totals.groups[block], totals.entrants[block], totals.ahead[block]
        for a in range(players):
            for b in range(a + 1, players):
                line, meetings = values[slot(lines)], ahead[a, b] + ahead[b, a]
                line[0], line[1] = own[a, SEATS], own[a, WINS]
                line[2], line[3] = own[b, SEATS], own[b, WINS]
                line[4], line[5] = ahead[a, b], meetings
                keys[slot(lines)] = pair_key(group[a], group[b])
                lines += meetings > 0  # This avoids a branch: an unused line is overwritten.
    return lines


def _pair_moments(totals: BlockTotals) -> KeyedSums:
    most = len(totals.groups) * math.comb(totals.groups.shape[1], 2)
    keys, values = np.empty(most, np.int64), np.empty((most, len(PAIR_MEASURES)), np.int64)
    lines = list_pairs(totals, keys, values)
    return moments(PAIR_MEASURES, keys[:lines], values[:lines])


def tally_outcomes(outcomes: Outcomes, lengths: np.ndarray) -> Tally:
    return {
        "hand_points": histogram(outcomes.hand_points),
        "final_scores": histogram(outcomes.final_scores),
        "lengths": histogram(lengths),
    }


def tally_blocks(totals: BlockTotals) -> Tally:
    """Returns the sums from which a match's own intervals are computed."""
    return {
        "entrants": _by_entrant(ENTRANT_MEASURES, totals, totals.entrants),
        "games": _over_all(GAME_MEASURES, totals.games),
        "pairs": _pair_moments(totals),
    }


def in_runs_of(size: int, values: np.ndarray) -> np.ndarray:
    """Sums every `size` consecutive lines into one line."""
    return np.asarray(values.reshape(-1, size, values.shape[1]).sum(axis=1))


def tally_deals(totals: BlockTotals, entrants: int) -> Tally:
    """Does the work of `tally_blocks` where each entrant sits alone in one block of every deal."""
    own, opponent = totals.entrants[:, 0], totals.entrants[:, 1]
    by_deal = in_runs_of(entrants, opponent)
    keys = np.concatenate([totals.groups[:, 0], np.full(len(by_deal), entrants)])
    wins, finished = (
        x.reshape(-1, entrants) for x in (own[:, WINS], own[:, WINS] + opponent[:, WINS])
    )
    return {
        "entrants": moments(ENTRANT_MEASURES, keys, np.concatenate([own, by_deal])),
        "games": _over_all(GAME_MEASURES, in_runs_of(entrants, totals.games)),
        "pairs": _pair_moments(totals),
        DEALS: _over_all(
            deal_measures(entrants), np.column_stack([own[::entrants, SEATS], wins, finished])
        ),
    }


def _side_by_side(
    tally: str, measures: tuple[str, ...], *both: np.ndarray
) -> tuple[tuple[str, ...], np.ndarray]:
    compared = compared_measures(tally)
    columns = list(map(measures.index, compared))
    values = np.concatenate([side[..., columns] for side in both], axis=-1)
    return (*compared, *map(in_base, compared)), values


def tally_paired(variant: BlockTotals, base: BlockTotals) -> Tally:
    """Returns the sums for the differences between two matches on the same blocks."""
    names, entrants = _side_by_side("entrants", ENTRANT_MEASURES, variant.entrants, base.entrants)
    return {
        "paired_entrants": _by_entrant(names, base, entrants),
        "paired_games": _over_all(
            *_side_by_side("games", GAME_MEASURES, variant.games, base.games)
        ),
    }


def tally_own(measured: Mapping[str, np.ndarray]) -> Tally:
    """Returns the sums of the user's metrics. Each is given as an array [block, OWN_MEASURES]."""
    return {tally_of(label): _over_all(OWN_MEASURES, values) for label, values in measured.items()}


def tally_own_paired(variant: Mapping[str, np.ndarray], base: Mapping[str, np.ndarray]) -> Tally:
    """Does the work of `tally_paired` for the user's metrics."""
    measures = (*OWN_MEASURES, *map(in_base, OWN_MEASURES))
    return {
        f"paired_{tally_of(label)}": _over_all(measures, np.hstack([variant[label], base[label]]))
        for label in variant
    }


def tally_groups(totals: BlockTotals, blocks: int) -> Tally:
    """Sums the wins of each slot in each distinct group of entrants, over the first `blocks`."""
    groups, wins = totals.groups[:blocks], totals.entrants[:blocks, :, WINS]
    slots = np.arange(groups.shape[1])
    measures = tuple(f"wins_{place}" for place in slots)
    return {GROUPS: moments(measures, groups @ (1 << ENTRANT_BITS * slots), wins)}


def _by_entrant(measures: tuple[str, ...], totals: BlockTotals, values: np.ndarray) -> KeyedSums:
    keys, lines = totals.groups.ravel(), values.reshape(-1, len(measures))
    seated = totals.entrants[:, :, SEATS].ravel() > 0
    if not seated.all():
        keys, lines = keys[seated], lines.compress(seated, axis=0)
    return moments(measures, keys, lines)


def _over_all(measures: tuple[str, ...], values: np.ndarray) -> KeyedSums:
    return moments(measures, np.zeros(len(values), np.int64), values)
