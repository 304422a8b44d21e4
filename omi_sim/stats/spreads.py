"""Estimates the best seat's win rate less the worst's, allowing for how those two were picked.

The *spread* is the largest of the gaps between two seats. Luck makes the largest measured gap too
large, so its lower bound is corrected for the number of gaps. Its upper bound needs no correction,
since it is at least the upper bound of the gap that is truly largest.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omi_sim.runs.tallies import SEAT_WINS, Sums, in_base
from omi_sim.stats.differences import adjusted
from omi_sim.stats.intervals import Estimate, Ratio, covariance, t_quantile, unseen_share


def _seats(sums: Sums, sides: int) -> list[Ratio]:
    return [Ratio(sums, name, "games") for name in SEAT_WINS[:sides]]


def _contrasts(sides: int) -> np.ndarray:
    """Returns a row for each ordered pair of seats, with 1 for the first and -1 for the second."""
    unit = np.eye(sides)
    return np.array([unit[a] - unit[b] for a, b in itertools.permutations(range(sides), 2)])


def _covariances(ours: Sequence[Ratio], theirs: Sequence[Ratio], paired: Sums | None) -> np.ndarray:
    """Returns the covariances of gaps. Without `paired` sums, both lists are of one match."""

    def between(one: Ratio, other: Ratio) -> float:
        names = map(in_base, other.measures) if paired else other.measures
        return covariance(one, other, paired or one.sums, (*one.measures, *names))

    of_seats = np.array([[between(one, other) for other in theirs] for one in ours])
    return np.asarray(_contrasts(len(ours)) @ of_seats @ _contrasts(len(theirs)).T)


class _Gaps(NamedTuple):
    """Holds the gap in win rate between each two seats of a match, and its variance."""

    values: np.ndarray
    variances: np.ndarray

    @classmethod
    def of(cls, seats: Sequence[Ratio]) -> "_Gaps":
        values = _contrasts(len(seats)) @ [float(seat.exact) for seat in seats]
        return cls(values, _covariances(seats, seats, None).diagonal())


def _half_widths(variances: np.ndarray, blocks: float, confidence: float) -> np.ndarray:
    sampling = t_quantile(confidence, blocks) * np.sqrt(variances.clip(0))
    return np.asarray(sampling.clip(unseen_share(confidence, blocks)))


def spread(sums: Sums, sides: int, confidence: float) -> Estimate:
    """Estimates the spread of a match, from its sums of SEAT_WINS and games."""
    seats = _seats(sums, sides)
    if not seats[0].defined:
        return Estimate(None)
    (values, variances), blocks = _Gaps.of(seats), seats[0].blocks
    if blocks < 2:
        return Estimate(float(values.max()))
    low = values - _half_widths(variances, blocks, adjusted(confidence, len(values)))
    high = values + _half_widths(variances, blocks, confidence)
    return Estimate(*(float(each.max()) for each in (values, low, high))).within(0, 1)


def spread_difference(
    variant: tuple[Sums, int], base: tuple[Sums, int], paired: Sums | None, confidence: float
) -> Estimate:
    """Estimates one spread less another. Each is given by its sums and its number of sides.

    The difference is at most the variant's truly largest gap less any one gap of the base. So the
    upper bound is the largest, over the variant's gaps, of the tightest such bound, and the lower
    bound is its mirror image. Half of the error is spent on comparing the same two seats, which
    share their luck, and the other half on all the other comparisons.
    """
    ours, theirs = _seats(*variant), _seats(*base)
    if not (ours[0].defined and theirs[0].defined):
        return Estimate(None)
    one, other, blocks = _Gaps.of(ours), _Gaps.of(theirs), min(ours[0].blocks, theirs[0].blocks)
    value = float(one.values.max() - other.values.max())
    if blocks < 2:
        return Estimate(value)
    changes = np.subtract.outer(one.values, other.values)
    variances = np.add.outer(one.variances, other.variances)
    if paired:
        variances -= 2 * _covariances(ours, theirs, paired)
    half_widths = _half_widths(variances, blocks, adjusted(confidence, 2 * max(changes.shape)))
    if len(ours) == len(theirs):
        same_seats = _half_widths(variances.diagonal(), blocks, adjusted(confidence, 2))
        np.fill_diagonal(half_widths, same_seats)
    low, high = (changes - half_widths).max(axis=0).min(), (changes + half_widths).min(axis=1).max()
    return Estimate(value, float(low), float(high)).within(-1, 1)
