"""Estimates the difference between two figures, and gives a verdict on it.

Each training of a set of rules plays shuffles of its own. Their figures scatter by the luck of the
games and by how the trainings differ. The *inflation* is the whole variance over that of the luck
alone. It has no unit, so it can be pooled over rules whose figures differ in size.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from omi_sim.stats import intervals
from omi_sim.stats.intervals import Estimate, Ratio, normal_quantile, t_quantile

Verdict = Literal["higher", "lower", "equivalent", "inconclusive"]

_CONTINUITY = 0.5  # Newcombe's continuity correction is half a trial.


@dataclass(frozen=True)
class Difference:
    """Stands for `first` minus `second`, each multiplied by its scale."""

    first: Ratio
    second: Ratio
    covariance: float = 0.0  # 0 if the two figures share no blocks
    scales: tuple[float, float] = 1.0, 1.0

    @property
    def defined(self) -> bool:
        return self.first.defined and self.second.defined

    @property
    def value(self) -> float:
        return self.sides[0] - self.sides[1]

    @property
    def sides(self) -> tuple[float, float]:
        """Returns the two figures, each multiplied by its scale."""
        return float(self.first.exact) * self.scales[0], float(self.second.exact) * self.scales[1]

    @property
    def blocks(self) -> float:
        return min(self.first.blocks, self.second.blocks)

    @property
    def variance(self) -> float:
        one, other = self.scales
        unpaired = one**2 * self.first.variance + other**2 * self.second.variance
        return max(0.0, unpaired - 2 * one * other * self.covariance)


def adjusted(confidence: float, comparisons: int) -> float:
    """Returns Bonferroni's level for each interval, so that all hold together at `confidence`."""
    return 1 - (1 - confidence) / max(comparisons, 1)


def rate_difference(difference: Difference, confidence: float) -> Estimate:
    """Combines the two rates' own intervals (Newcombe's method), which keeps their skew."""
    if not difference.defined:
        return Estimate(None)
    correlation = _corrected_correlation(difference)
    first_down, first_up = _half_widths(difference.first, difference.scales[0], confidence)
    second_down, second_up = _half_widths(difference.second, difference.scales[1], confidence)

    def combined(one: float, other: float) -> float:
        return math.sqrt(max(0.0, one**2 + other**2 - 2 * correlation * one * other))

    down, up = combined(first_down, second_up), combined(first_up, second_down)
    return bounded(difference, down, up, confidence)


def _corrected_correlation(difference: Difference) -> float:
    """Returns the correlation of two rates, with Newcombe's continuity correction.

    The correction moves a positive correlation towards zero. Without it, two rates that differ in
    only a few trials would get too narrow an interval.
    """
    sides = difference.first, difference.second
    deviations = math.sqrt(math.prod(side.variance for side in sides))
    if not deviations:
        return 0.0
    covariance = difference.covariance
    if covariance > 0:
        trials = (min(side.sums.total(side.bottom), side.trials) for side in sides)
        covariance = max(0.0, covariance - _CONTINUITY / math.prod(trials))
    return max(-1.0, min(1.0, covariance / deviations))


def _half_widths(ratio: Ratio, scale: float, confidence: float) -> tuple[float, float]:
    """Returns how far a rate's interval reaches below its value, and how far above."""
    value, low, high = (end or 0.0 for end in intervals.rate(ratio, confidence).scaled(scale))
    return value - low, high - value


def bounded(difference: Difference, down: float, up: float, confidence: float) -> Estimate:
    """Returns an interval for a difference of rates, from its reach `down` and `up`.

    It allows for unseen blocks at either extreme, and is cut off at the values that are possible.
    """
    value, least, most = difference.value, -difference.scales[1], difference.scales[0]
    unseen = intervals.unseen_share(confidence, difference.blocks)
    low = value - max(down, unseen * (value - least))
    high = value + max(up, unseen * (most - value))
    return Estimate(value, max(least, low), min(most, high))


def mean_difference(difference: Difference, confidence: float) -> Estimate:
    """Returns a t interval for the difference of two figures that have no fixed bounds."""
    if not difference.defined:
        return Estimate(None)
    value, scale = difference.value, max(map(abs, difference.sides))
    return intervals.around(value, difference.variance, difference.blocks, scale, confidence)


def verdict(difference: Estimate, tolerance: float | None) -> Verdict:
    """Judges a difference. Within the tolerance it is equivalent, even if it is surely not 0."""
    if difference.low is None or difference.high is None or tolerance is None:
        return "inconclusive"
    if -tolerance <= difference.low and difference.high <= tolerance:
        return "equivalent"
    if difference.low > 0:
        return "higher"
    return "lower" if difference.high < 0 else "inconclusive"


class Dispersion(NamedTuple):
    """Holds an estimate of the inflation, and its degrees of freedom."""

    inflation: float
    degrees: float


def dispersion_between(trainings: Sequence[Ratio], whole: Ratio) -> Dispersion:
    """Estimates the inflation from each training's figure and from the figure over all games.

    If all games have the same outcome, they say nothing about it, so it has no degrees of freedom.
    """
    played = [ratio for ratio in trainings if ratio.defined]
    if len(played) < 2 or not whole.variance:
        return Dispersion(1.0, 0)
    scatter = sum(
        ratio.sums.total(ratio.bottom) * (ratio.exact - whole.exact) ** 2 for ratio in played
    ) / whole.sums.total(whole.bottom)
    return Dispersion(float(scatter) / (len(played) - 1) / whole.variance, len(played) - 1)


def of_one_set(dispersions: Iterable[Dispersion]) -> Dispersion:
    """Averages the dispersions of matches that the same trained players played.

    Since the players are the same, more matches add no degrees of freedom.
    """
    if not (known := [each for each in dispersions if each.degrees]):
        return Dispersion(1.0, 0)
    return Dispersion(fmean(each.inflation for each in known), min(each.degrees for each in known))


def pooled(sets: Iterable[Dispersion], correlation: float = 0.0) -> Dispersion:
    """Pools the dispersions of several sets of rules, with Satterthwaite's degrees of freedom.

    If one set's trainings scatter far more than the others', the degrees of freedom fall to that
    set's own. A correlation between the sets' figures lowers them too.
    """
    if not (known := [each for each in sets if each.degrees]):
        return Dispersion(1.0, 0)
    degrees = [each.degrees for each in known]
    floored = [max(1.0, each.inflation) for each in known]
    evenness = fmean(floored, degrees) ** 2 / fmean([each**2 for each in floored], degrees)
    effective = sum(degrees) * evenness / (1 + (len(known) - 1) * correlation**2)
    inflation = fmean([each.inflation for each in known], degrees)
    return Dispersion(inflation, max(min(degrees), effective))


def widened(
    estimate: Estimate, own_inflation: float, pool: Dispersion, confidence: float
) -> Estimate:
    """Stretches an interval for the luck of the games, to cover the luck of the trainings too.

    Rules whose trainings differ more than the pool's keep their own inflation.
    """
    value, low, high = estimate
    if value is None or low is None or high is None:
        return estimate
    few_trainings = t_quantile(confidence, pool.degrees + 1) / normal_quantile(confidence)
    stretch = math.sqrt(max(1.0, pool.inflation, own_inflation)) * few_trainings
    return Estimate(value, value - stretch * (value - low), value + stretch * (high - value))
