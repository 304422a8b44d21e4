"""Ranks entrants, and tests which of them are significantly ahead of which.

The pairs to report are picked after seeing the data, so each test is adjusted for all pairs.
"""

import itertools
import math
from graphlib import CycleError, TopologicalSorter

from omi_sim.stats import differences, intervals
from omi_sim.stats.intervals import Estimate, Ratio
from omi_sim.stats.matches import MatchSums


def _for_all_pairs(match: MatchSums, confidence: float) -> float:
    return differences.adjusted(confidence, math.comb(match.entrants, 2))


def ranking(match: MatchSums, against: bool = False) -> list[int]:
    """Returns the entrants by win rate, best first.

    With `against`, the last entrant is the common opponent. It is not a rival, and comes last.
    """

    def place(entrant: int) -> tuple[object, ...]:
        wins, points = match.win_rate(entrant), Ratio(match.entrant(entrant), "points", "hands")
        merit = (-wins.exact, -points.exact) if wins.defined else ()
        return against and entrant == match.entrants - 1, not wins.defined, *merit

    return sorted(range(match.entrants), key=place)


def gap_between(match: MatchSums, first: int, second: int, confidence: float) -> Estimate:
    """Estimates the first entrant's win rate minus the second's."""
    rates = match.win_rate(first), match.win_rate(second)
    difference = differences.Difference(*rates, match.win_rate_covariance(first, second))
    return differences.rate_difference(difference, confidence)


def is_ahead(match: MatchSums, first: int, second: int, confidence: float) -> bool:
    """Tells whether the first entrant's win rate is significantly higher than the second's."""
    return (gap_between(match, first, second, _for_all_pairs(match, confidence)).low or 0) > 0


def find_cycle(match: MatchSums, confidence: float) -> list[int]:
    """Returns a cycle of entrants that each significantly beat the next head to head.

    The last beats the first. The list is empty if there is no such cycle.
    """
    level = _for_all_pairs(match, confidence)
    beaten_by: dict[int, list[int]] = {entrant: [] for entrant in range(match.entrants)}
    for first, second, sums in match.pairs():
        _, low, high = intervals.rate(Ratio(sums, "ahead", "half_meetings"), level)
        if low is not None and low > 0.5:
            beaten_by[second].append(first)
        elif high is not None and high < 0.5:
            beaten_by[first].append(second)
    try:
        TopologicalSorter(beaten_by).prepare()
    except CycleError as cycle:
        return list(cycle.args[1][:-1])
    return []


def has_reversal(base: MatchSums, variant: MatchSums, confidence: float) -> bool:
    """Tells whether two entrants are significantly apart in both matches, in opposite orders."""
    place = {entrant: place for place, entrant in enumerate(ranking(variant))}
    return any(
        place[second] < place[first]
        and is_ahead(base, first, second, confidence)
        and is_ahead(variant, second, first, confidence)
        for first, second in itertools.combinations(ranking(base), 2)
    )
