"""Decides when to stop a run that plays until it has a verdict or a precision."""

import math
from dataclasses import dataclass

import numpy as np

from omi_sim.runs.tallies import KeyedSums, Sums, Tally
from omi_sim.stats import differences, intervals
from omi_sim.stats.differences import Difference
from omi_sim.stats.intervals import Estimate, Ratio, normal_quantile, t_quantile
from omi_sim.stats.matches import MatchSums, pair_covariance

# Until a duel has its verdict, the estimated share of its work stays between these.
_LEAST_SHARE, _MOST_SHARE = 1e-9, 0.99


def duel_difference(pair: Sums) -> Difference:
    """Returns the first bot's win rate minus the second's. Both bots play every deal."""
    first, second = Ratio(pair, "wins_a", "seats_a"), Ratio(pair, "wins_b", "seats_b")
    return Difference(first, second, pair_covariance(first, second, pair))


def confidence_sequence(difference: Difference, confidence: float, tolerance: float) -> Estimate:
    """Returns an interval that holds at all looks (Waudby-Smith et al., arXiv:2103.06476)."""
    if not difference.defined:
        return Estimate(None)
    blocks, alpha = difference.blocks, 1 - confidence
    # The interval is tightest near the number of blocks that this tolerance usually needs. It does
    # not depend on the budget, so allowing more games never changes an earlier look.
    planned = (0.5 / tolerance) ** 2
    mixture = blocks * (-2 * math.log(alpha) + math.log(1 - 2 * math.log(alpha))) / planned
    deviations = math.sqrt(2 * (1 + 1 / mixture) * math.log(math.sqrt(mixture + 1) / alpha))
    half_width = 2.0
    if blocks >= 2:
        few_blocks = t_quantile(confidence, blocks) / normal_quantile(confidence)
        half_width = deviations * few_blocks * math.sqrt(difference.variance)
    return differences.bounded(difference, half_width, half_width, confidence)


def meets(requirement: str, estimate: Estimate, tolerance: float) -> bool:
    """Tells whether the estimate shows the first bot to be "better" or "not-worse", as required."""
    if requirement == "better":
        return differences.verdict(estimate, tolerance) == "higher"
    return estimate.low is not None and estimate.low > -tolerance


def _margin_of_error(estimate: Estimate) -> float:
    """Returns the distance from the value to the further end of its interval."""
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return 1.0
    return max(estimate.value - estimate.low, estimate.high - estimate.value)


@dataclass(frozen=True)
class DuelRule:
    """Stops a duel when it has a verdict.

    To show "not-worse", it plays on for as long as a loss may still be within the tolerance.
    """

    confidence: float
    tolerance: float
    requirement: str | None = None

    def look(self, tally: Tally) -> tuple[float, Tally]:
        """Returns the estimated share of the work that is done, and this look's sums.

        The sums are saved, so that the report can show how the interval narrowed.
        """
        pair = MatchSums(tally, 0, 2).together(0, 1)
        estimate = confidence_sequence(duel_difference(pair), self.confidence, self.tolerance)
        record = {"0/looks": KeyedSums(pair.measures, np.array([pair.count]), np.array([pair.row]))}
        needed = max(self.tolerance, abs(estimate.value or 0))
        is_known = differences.verdict(estimate, self.tolerance) != "inconclusive"
        if self.requirement == "not-worse":
            needed = min(needed, abs((estimate.value or 0) + self.tolerance))
            if (estimate.low or 0) <= -self.tolerance < (estimate.high or 0):
                is_known = False
        share = min(_MOST_SHARE, max(_LEAST_SHARE, (needed / _margin_of_error(estimate)) ** 2))
        return 1.0 if is_known else share, record


@dataclass(frozen=True)
class PrecisionRule:
    """Stops a run when both ends of every win rate's interval are within `precision` of it."""

    confidence: float
    precision: float
    entrants: int

    def widest(self, tally: Tally) -> float:
        """Returns the precision reached so far, which is the largest margin of error."""
        match = MatchSums(tally, 0, self.entrants)
        rates = (match.win_rate(entrant) for entrant in range(self.entrants))
        return max(_margin_of_error(intervals.rate(rate, self.confidence)) for rate in rates)

    def look(self, tally: Tally) -> tuple[float, Tally]:
        """Returns the estimated share of the work that is done, and no sums to save."""
        return (self.precision / self.widest(tally)) ** 2, {}
