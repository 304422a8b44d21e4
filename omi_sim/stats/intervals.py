"""Computes estimates and intervals from sums over blocks, as docs/statistics.md describes.

Every figure is a ratio of sums, such as wins over seats. The games of a block share their shuffles,
so variances are taken between blocks, by the delta method.
"""

import functools
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import scipy  # which loads `scipy.special` only when it is first used

from omi_sim.runs.tallies import Sums


class Estimate(NamedTuple):
    """Holds a value and its interval. Any of the three is None if the data cannot give it."""

    value: float | None
    low: float | None = None
    high: float | None = None

    def scaled(self, factor: float, shift: float = 0.0) -> "Estimate":
        """Returns this estimate multiplied by a positive factor, plus a shift."""
        return Estimate(*(None if end is None else end * factor + shift for end in self))

    def within(self, least: float, most: float) -> "Estimate":
        """Returns this estimate, cut off at the least and the most that are possible."""
        return Estimate(*(None if end is None else min(max(end, least), most) for end in self))


@dataclass(frozen=True)
class Ratio:
    """Stands for Σtop / Σbottom over some blocks."""

    sums: Sums
    top: str
    bottom: str
    unit: tuple[str, ...] = ()  # another top and bottom, whose ratio divides this one

    @classmethod
    def of(cls, sums: Sums, measures: tuple[str, ...]) -> "Ratio":
        """Builds a ratio from a metric's measures: the top, the bottom and any unit."""
        return cls(sums, measures[0], measures[1], measures[2:])

    @property
    def measures(self) -> tuple[str, ...]:
        return self.top, self.bottom, *self.unit

    @functools.cached_property
    def blocks(self) -> float:
        """Returns Kish's effective sample size. A block whose bottom is 0 does not count."""
        squares = self.sums.product(self.bottom, self.bottom)
        return self.sums.total(self.bottom) ** 2 / squares if squares else 0.0

    @functools.cached_property
    def defined(self) -> bool:
        """Tells whether the run counted these measures, and no divisor is 0."""
        return self.sums.has(*self.measures) and all(map(self.sums.total, self.measures[1:]))

    @functools.cached_property
    def exact(self) -> Fraction:
        """Returns the value as a fraction, so that a true variance of 0 comes out as exactly 0."""
        return self.sums.total(self.top) * self._per_top

    @property
    def _per_top(self) -> Fraction:
        unit = Fraction(*map(self.sums.total, self.unit)) if self.unit else 1
        return Fraction(1, self.sums.total(self.bottom)) / unit

    @functools.cached_property
    def slopes(self) -> tuple[list[int], int]:
        """Returns the ratio's derivative with respect to the sum of each of its measures.

        They are given as numerators over one denominator, since sums of fractions are slow.
        """
        top, *others = map(self.sums.total, self.measures)
        common, per_top = math.prod(others), self._per_top
        by_others = zip(others, (-1, -1, 1), strict=False)
        numerators = [common, *(sign * top * (common // total) for total, sign in by_others)]
        return [per_top.numerator * each for each in numerators], per_top.denominator * common

    @functools.cached_property
    def variance(self) -> float:
        """Returns the variance of the estimate, which is 0 for a single block."""
        return covariance(self, self, self.sums, self.measures * 2)

    @property
    def trials(self) -> float:
        """Returns how many independent trials would give a share this variance, if above 0."""
        share = float(self.exact)
        return share * (1 - share) / self.variance


def covariance(first: Ratio, second: Ratio, shared: Sums, names: tuple[str, ...]) -> float:
    """Returns the covariance of two ratios, from the sums over the blocks that they share.

    `names` are the first ratio's measures and then the second's, as `shared` names them.
    """
    if min(first.blocks, second.blocks) < 2 or not (first.defined and second.defined):
        return 0.0
    # A ratio's slopes times its sums add up to 0, so the products need no centring.
    size = len(first.measures)
    (slopes, denominator), (other_slopes, other_denominator) = first.slopes, second.slopes
    products = sum(
        slope * other_slope * shared.product(name, other_name)
        for slope, name in zip(slopes, names[:size], strict=True)
        for other_slope, other_name in zip(other_slopes, names[size:], strict=True)
    )
    correction = math.sqrt(math.prod(r.blocks / (r.blocks - 1) for r in (first, second)))
    return float(Fraction(products, denominator * other_denominator)) * correction


def normal_quantile(confidence: float) -> float:
    """Returns the normal quantile for a two-sided interval."""
    return -float(scipy.special.ndtri((1 - confidence) / 2))


def t_quantile(confidence: float, blocks: float) -> float:
    """Returns Student's t quantile for a two-sided interval from at least two blocks."""
    return -float(scipy.special.stdtrit(blocks - 1, (1 - confidence) / 2))


def unseen_share(confidence: float, blocks: float) -> float:
    """Returns how common a kind of block could be, and still plausibly never have come up.

    A sample variance knows nothing of such blocks, so no interval may be narrower than they allow.
    That is what keeps all wins, no wins and zero variance from looking certain.
    """
    return -math.expm1(math.log((1 - confidence) / 2) / blocks)


def clopper_pearson(hits: float, misses: float, confidence: float) -> tuple[float, float]:
    """Returns the exact interval for a share of independent trials."""
    tail = (1 - confidence) / 2
    low = float(scipy.special.betaincinv(hits, misses + 1, tail)) if hits else 0.0
    return low, 1 - float(scipy.special.betaincinv(misses, hits + 1, tail)) if misses else 1.0


def rate(ratio: Ratio, confidence: float) -> Estimate:
    """Estimates a share from 0 to 1, with Korn and Graubard's interval."""
    if not ratio.defined:
        return Estimate(None)
    share, variance = float(ratio.exact), ratio.variance
    unseen = unseen_share(confidence, ratio.blocks)
    low, high = share * (1 - unseen), share + (1 - share) * unseen
    if variance > 0:
        # Clopper-Pearson, at the equivalent number of independent trials.
        few_blocks = (normal_quantile(confidence) / t_quantile(confidence, ratio.blocks)) ** 2
        trials = ratio.trials * few_blocks
        exact = clopper_pearson(trials * share, trials * (1 - share), confidence)
        low, high = min(low, exact[0]), max(high, exact[1])
    return Estimate(share, low, high)


def mean(ratio: Ratio, confidence: float) -> Estimate:
    """Estimates a figure with no fixed bounds, with a t interval. One block gives no interval."""
    if not ratio.defined:
        return Estimate(None)
    value = float(ratio.exact)
    return around(value, ratio.variance, ratio.blocks, abs(value), confidence)


def estimate(ratio: Ratio, is_rate: bool, confidence: float) -> Estimate:
    return (rate if is_rate else mean)(ratio, confidence)


def around(
    value: float, variance: float, blocks: float, scale: float, confidence: float
) -> Estimate:
    """Returns a t interval around a value.

    It allows for unseen blocks that differ from the value by `scale`, or by 1 if `scale` is 0.
    """
    if blocks < 2:
        return Estimate(value)
    half_width = max(
        t_quantile(confidence, blocks) * math.sqrt(max(variance, 0.0)),
        unseen_share(confidence, blocks) * (scale or 1.0),
    )
    return Estimate(value, value - half_width, value + half_width)
