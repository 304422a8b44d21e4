"""Computes exact summaries of histograms."""

import bisect
import itertools
import math
from dataclasses import dataclass
from fractions import Fraction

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


def summarise(counts: dict[int, int]) -> Summary:
    """Summarises a histogram, which maps values in ascending order to their counts."""
    size, values = sum(counts.values()), list(counts)
    if size == 0:
        return Summary(0)
    total = sum(value * count for value, count in counts.items())
    squares = sum(value * value * count for value, count in counts.items())
    scatter = size * squares - total**2
    deviation = math.sqrt(Fraction(scatter, size * (size - 1))) if size > 1 else None
    up_to = list(itertools.accumulate(counts.values()))
    places = (bisect.bisect_left(up_to, Fraction(size * share, 100)) for share in _PERCENTILES)
    return Summary(size, total / size, deviation, *(values[place] for place in places))
