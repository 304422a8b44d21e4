"""Computes exact summaries of histograms."""

import bisect
import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from omi_sim.runs.tallies.sums import KeyedSums

_PERCENTILES = (0, 5, 25, 50, 75, 95, 100)


@dataclass(frozen=True)
class Summary:
    """Holds the size, mean, standard deviation and quantiles of a distribution.

    A quantile is the smallest value that has at least that share of the counts at or below it.
    """

    count: int
    mean: float | None = None
    deviation: float | None = None
    min: int | None = None
    q05: int | None = None
    q25: int | None = None
    median: int | None = None
    q75: int | None = None
    q95: int | None = None
    max: int | None = None


class Histogram(NamedTuple):
    """Holds each value that occurred, in ascending order, and how often it occurred."""

    values: list[int]
    counts: list[int]


def split_histogram(packed: KeyedSums, entrants: int) -> list[Histogram]:
    """Returns each entrant's histogram, from keys of the form `value * entrants + entrant`."""
    histograms = [Histogram([], []) for _ in range(entrants)]
    for key, count in zip(packed.keys.tolist(), packed.rows[:, 0].tolist(), strict=True):
        value, entrant = divmod(key, entrants)
        histograms[entrant].values.append(value)
        histograms[entrant].counts.append(count)
    return histograms


def summarise(histogram: Histogram) -> Summary:
    size = sum(histogram.counts)
    if size == 0:
        return Summary(0)
    pairs = list(zip(*histogram, strict=True))
    total = sum(value * count for value, count in pairs)
    squares = sum(value * value * count for value, count in pairs)
    scatter = size * squares - total**2
    deviation = math.sqrt(Fraction(scatter, size * (size - 1))) if size > 1 else None
    up_to = list(itertools.accumulate(histogram.counts))
    places = (bisect.bisect_left(up_to, Fraction(size * share, 100)) for share in _PERCENTILES)
    return Summary(size, total / size, deviation, *(histogram.values[place] for place in places))
