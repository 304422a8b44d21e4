"""Differences between two figures, and the verdict on them."""

import math
from dataclasses import dataclass
from typing import Literal

from omi_sim.stats import intervals
from omi_sim.stats.intervals import Estimate, Ratio

Verdict = Literal["higher", "lower", "equivalent", "inconclusive"]

_CONTINUITY = 0.5  # of a trial


@dataclass(frozen=True)
class Difference:
    """`first` minus `second`, each times its scale. With no shared blocks, covariance is 0."""

    first: Ratio
    second: Ratio
    covariance: float = 0.0
    scales: tuple[float, float] = 1.0, 1.0

    @property
    def defined(self) -> bool:
        """Whether both figures are."""
        return self.first.defined and self.second.defined

    @property
    def value(self) -> float:
        """The difference itself."""
        first, second = self.sides
        return first - second

    @property
    def sides(self) -> tuple[float, float]:
        """The two figures, scaled."""
        return float(self.first.exact) * self.scales[0], float(self.second.exact) * self.scales[1]

    @property
    def blocks(self) -> float:
        """The smaller sample size."""
        return min(self.first.blocks, self.second.blocks)

    @property
    def variance(self) -> float:
        """Of the difference."""
        one, other = self.scales
        apart = one**2 * self.first.variance + other**2 * self.second.variance
        return max(0.0, apart - 2 * one * other * self.covariance)


def adjusted(confidence: float, comparisons: int) -> float:
    """Bonferroni's level for each interval, so that all hold together at `confidence`."""
    return 1 - (1 - confidence) / max(comparisons, 1)


def rate_difference(difference: Difference, confidence: float) -> Estimate:
    """Combines the two rates' own intervals (Newcombe's method), which keeps their skew."""
    if not difference.defined:
        return Estimate(None)
    correlation = _corrected_correlation(difference)
    first_down, first_up = _arms(difference.first, difference.scales[0], confidence)
    second_down, second_up = _arms(difference.second, difference.scales[1], confidence)

    def combined(one: float, other: float) -> float:
        return math.sqrt(max(0.0, one**2 + other**2 - 2 * correlation * one * other))

    down, up = combined(first_down, second_up), combined(first_up, second_down)
    return bounded(difference, down, up, confidence)


def _corrected_correlation(difference: Difference) -> float:
    """With Newcombe's continuity correction, which takes a positive one towards zero.

    Without it, two rates that differ in only a few trials look better known than they are.
    """
    sides = difference.first, difference.second
    spread = math.sqrt(math.prod(side.variance for side in sides))
    if not spread:
        return 0.0
    covariance = difference.covariance
    if covariance > 0:
        trials = (min(side.sums.total(side.bottom), side.trials) for side in sides)
        covariance = max(0.0, covariance - _CONTINUITY / math.prod(trials))
    return max(-1.0, min(1.0, covariance / spread))


def _arms(ratio: Ratio, scale: float, confidence: float) -> tuple[float, float]:
    value, low, high = (end or 0.0 for end in intervals.rate(ratio, confidence).scaled(scale))
    return value - low, high - value


def bounded(difference: Difference, down: float, up: float, confidence: float) -> Estimate:
    """A possible interval for two rates, wide enough for unseen blocks at either extreme."""
    value, least, most = difference.value, -difference.scales[1], difference.scales[0]
    unseen = intervals.unseen_share(confidence, difference.blocks)
    low = value - max(down, unseen * (value - least))
    high = value + max(up, unseen * (most - value))
    return Estimate(value, max(least, low), min(most, high))


def mean_difference(difference: Difference, confidence: float) -> Estimate:
    """A t interval, for figures with no fixed bounds."""
    if not difference.defined:
        return Estimate(None)
    scale = max(map(abs, difference.sides))
    return intervals.around(
        difference.value, difference.variance, difference.blocks, scale, confidence
    )


def verdict(difference: Estimate, tolerance: float | None) -> Verdict:
    """Equivalent if the interval is inside the tolerance; else a direction if it excludes zero."""
    if difference.low is None or difference.high is None or tolerance is None:
        return "inconclusive"
    if -tolerance <= difference.low and difference.high <= tolerance:
        return "equivalent"
    if difference.low > 0:
        return "higher"
    return "lower" if difference.high < 0 else "inconclusive"
