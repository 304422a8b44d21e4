"""Widens an interval for the spread between trainings. docs/statistics.md gives the method.

Each training of a set of rules plays shuffles of its own. Their figures scatter by the luck of the
games and by how the trainings differ. The *inflation* is the whole variance over that of the luck
alone. It has no unit, so it can be pooled over rules whose figures differ in size.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from omi_sim.stats.intervals import Estimate, Ratio, normal_quantile, t_quantile


class Spread(NamedTuple):
    """Holds an estimate of the inflation, and its degrees of freedom."""

    inflation: float
    degrees: float


def spread_between(trainings: Sequence[Ratio], whole: Ratio) -> Spread:
    """Estimates the inflation from each training's figure and from the figure over all games.

    If all games have the same outcome, they say nothing about it, so it has no degrees of freedom.
    """
    played = [ratio for ratio in trainings if ratio.defined]
    if len(played) < 2 or not whole.variance:
        return Spread(1.0, 0)
    scatter = sum(
        ratio.sums.total(ratio.bottom) * (ratio.exact - whole.exact) ** 2 for ratio in played
    ) / whole.sums.total(whole.bottom)
    return Spread(float(scatter) / (len(played) - 1) / whole.variance, len(played) - 1)


def of_one_set(spreads: Iterable[Spread]) -> Spread:
    """Averages the spreads of matches that the same trained players played.

    Since the players are the same, more matches add no degrees of freedom.
    """
    known = [spread for spread in spreads if spread.degrees]
    if not known:
        return Spread(1.0, 0)
    return Spread(fmean(each.inflation for each in known), min(each.degrees for each in known))


def pooled(sets: Iterable[Spread], correlation: float = 0.0) -> Spread:
    """Pools the spreads of several sets of rules, with Satterthwaite's degrees of freedom.

    If one set's trainings scatter far more than the others', the degrees of freedom fall to that
    set's own. A correlation between the sets' figures lowers them too.
    """
    known = [spread for spread in sets if spread.degrees]
    if not known:
        return Spread(1.0, 0)
    degrees = [spread.degrees for spread in known]
    floored = [max(1.0, spread.inflation) for spread in known]
    evenness = fmean(floored, degrees) ** 2 / fmean([each**2 for each in floored], degrees)
    effective = sum(degrees) * evenness / (1 + (len(known) - 1) * correlation**2)
    inflation = fmean([spread.inflation for spread in known], degrees)
    return Spread(inflation, max(min(degrees), effective))


def widened(estimate: Estimate, own_inflation: float, pool: Spread, confidence: float) -> Estimate:
    """Stretches an interval for the luck of the games, to cover the luck of the trainings too.

    Rules whose trainings differ more than the pool's keep their own inflation.
    """
    value, low, high = estimate
    if value is None or low is None or high is None:
        return estimate
    few_trainings = t_quantile(confidence, pool.degrees + 1) / normal_quantile(confidence)
    stretch = math.sqrt(max(1.0, pool.inflation, own_inflation)) * few_trainings
    return Estimate(value, value - stretch * (value - low), value + stretch * (high - value))
