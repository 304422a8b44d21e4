"""Exact summaries of histograms."""

import bisect
import itertools
import math
from fractions import Fraction
from typing import NamedTuple

from omi_sim.runs.tally import KeyedSums

QUANTILES = {"min": 0, "q05": 5, "q25": 25, "median": 50, "q75": 75, "q95": 95, "max": 100}
SUMMARY_FIELDS = ("count", "mean", "deviation", *QUANTILES)


class Histogram(NamedTuple):
    """Each value that occurred, ascending, and how often."""

    values: list[int]
    counts: list[int]


def split_histogram(packed: KeyedSums, entrants: int) -> list[Histogram]:
    """One for each entrant, from keys of the form `value * entrants + entrant`."""
    histograms = [Histogram([], []) for _ in range(entrants)]
    for key, count in zip(packed.keys.tolist(), packed.rows[:, 0].tolist(), strict=True):
        value, entrant = divmod(key, entrants)
        histograms[entrant].values.append(value)
        histograms[entrant].counts.append(count)
    return histograms


def summarise(histogram: Histogram) -> dict[str, float | None]:
    """A quantile is the smallest value with at least that share of the counts at or below it."""
    size = sum(histogram.counts)
    summary: dict[str, float | None] = {**dict.fromkeys(SUMMARY_FIELDS), "count": size}
    if size == 0:
        return summary
    pairs = list(zip(*histogram, strict=True))
    total = sum(value * count for value, count in pairs)
    squares = sum(value * value * count for value, count in pairs)
    summary["mean"] = total / size
    if size > 1:
        summary["deviation"] = math.sqrt(Fraction(size * squares - total**2, size * (size - 1)))
    up_to = list(itertools.accumulate(histogram.counts))
    for name, percent in QUANTILES.items():
        summary[name] = histogram.values[bisect.bisect_left(up_to, Fraction(size * percent, 100))]
    return summary
