"""Estimates with intervals, from sums over blocks. docs/statistics.md gives the methods.

Every figure is a ratio of sums, such as wins over seats. The games of a block share their shuffles,
so variances are taken between blocks, by the delta method.
"""

import functools
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from scipy import special

from omi_sim.runs.tallies.sums import Sums


class Estimate(NamedTuple):
    """None stands for what the data cannot say."""

    value: float | None
    low: float | None = None
    high: float | None = None

    def scaled(self, factor: float, shift: float = 0.0) -> "Estimate":
        """Times a positive factor, plus a shift."""
        return Estimate(*(None if end is None else end * factor + shift for end in self))

    def within(self, least: float, most: float) -> "Estimate":
        """Cut off at what is possible."""
        return Estimate(*(None if end is None else min(max(end, least), most) for end in self))


@dataclass(frozen=True)
class Ratio:
    """Σtop / Σbottom over some blocks. With a `unit`, it is divided by that top and bottom too."""

    sums: Sums
    top: str
    bottom: str
    unit: tuple[str, ...] = ()

    @classmethod
    def of(cls, sums: Sums, measures: tuple[str, ...]) -> "Ratio":
        """From a metric's measures."""
        return cls(sums, measures[0], measures[1], measures[2:])

    @property
    def measures(self) -> tuple[str, ...]:
        """All that it rests on."""
        return self.top, self.bottom, *self.unit

    @property
    def blocks(self) -> float:
        """The effective sample size (Kish): a block with nothing to divide by does not count."""
        squares = self.sums.product(self.bottom, self.bottom)
        return self.sums.total(self.bottom) ** 2 / squares if squares else 0.0

    @property
    def defined(self) -> bool:
        """False if there is nothing to divide by, or if the run never counted these."""
        return self.sums.has(*self.measures) and all(map(self.sums.total, self.measures[1:]))

    @functools.cached_property
    def exact(self) -> Fraction:
        """Its value. Fractions keep the variance free of cancellation, and a true zero zero."""
        return self.sums.total(self.top) * self._per_top

    @property
    def _per_top(self) -> Fraction:
        unit = Fraction(*map(self.sums.total, self.unit)) if self.unit else 1
        return Fraction(1, self.sums.total(self.bottom)) / unit

    @functools.cached_property
    def slopes(self) -> list[Fraction]:
        """How it moves with the sum of each of its measures."""
        others = zip(self.measures[1:], (-1, -1, 1), strict=False)
        return [self._per_top, *(sign * self.exact / self.sums.total(x) for x, sign in others)]

    @functools.cached_property
    def variance(self) -> float:
        """Of the estimate; 0 for a single block."""
        return covariance(self, self, self.sums, self.measures * 2)

    @property
    def trials(self) -> float:
        """For a share: the number of independent trials that would have this variance, if any."""
        share = float(self.exact)
        return share * (1 - share) / self.variance


def covariance(first: Ratio, second: Ratio, shared: Sums, names: tuple[str, ...]) -> float:
    """From the blocks that both rest on. `names` are the measures of each in `shared`."""
    if min(first.blocks, second.blocks) < 2 or not (first.defined and second.defined):
        return 0.0
    # A ratio's slopes times its sums add up to 0, so the products need no centring.
    size = len(first.measures)
    products = sum(
        slope * other_slope * shared.product(name, other_name)
        for slope, name in zip(first.slopes, names[:size], strict=True)
        for other_slope, other_name in zip(second.slopes, names[size:], strict=True)
    )
    correction = math.sqrt(math.prod(r.blocks / (r.blocks - 1) for r in (first, second)))
    return float(products) * correction


def normal_quantile(confidence: float) -> float:
    """For a two-sided interval."""
    return -float(special.ndtri((1 - confidence) / 2))


def t_quantile(confidence: float, blocks: float) -> float:
    """For a two-sided interval from at least two blocks."""
    return -float(special.stdtrit(blocks - 1, (1 - confidence) / 2))


def unseen_share(confidence: float, blocks: float) -> float:
    """The largest share that a kind of block could have, and still plausibly never have come up.

    A sample variance knows nothing of such blocks, so no interval may be narrower than they allow.
    That is what keeps all wins, no wins and zero variance from looking certain.
    """
    return -math.expm1(math.log((1 - confidence) / 2) / blocks)


def clopper_pearson(hits: float, misses: float, confidence: float) -> tuple[float, float]:
    """The exact interval for a share of independent trials."""
    tail = (1 - confidence) / 2
    low = float(special.betaincinv(hits, misses + 1, tail)) if hits else 0.0
    return low, 1 - float(special.betaincinv(misses, hits + 1, tail)) if misses else 1.0


def rate(ratio: Ratio, confidence: float) -> Estimate:
    """A share from 0 to 1, with Korn and Graubard's interval."""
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
    """A figure with no fixed bounds, with a t interval. One block gives no interval."""
    if not ratio.defined:
        return Estimate(None)
    value = float(ratio.exact)
    return around(value, ratio.variance, ratio.blocks, abs(value), confidence)


def estimate(ratio: Ratio, is_rate: bool, confidence: float) -> Estimate:
    """By the method that suits it."""
    return (rate if is_rate else mean)(ratio, confidence)


def around(
    value: float, variance: float, blocks: float, scale: float, confidence: float
) -> Estimate:
    """A t interval, allowing for unseen blocks that differ by `scale`, or by one if that is 0."""
    if blocks < 2:
        return Estimate(value)
    half_width = max(
        t_quantile(confidence, blocks) * math.sqrt(max(variance, 0.0)),
        unseen_share(confidence, blocks) * (scale or 1.0),
    )
    return Estimate(value, value - half_width, value + half_width)
