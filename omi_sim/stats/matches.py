"""Looks up the sums of one match, and summarises its histograms."""

import bisect
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from omi_sim.metrics.definition import COURSE, OWN_MEASURES, tally_of
from omi_sim.runs import tallies
from omi_sim.runs.plan import Match, Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.tallies import ENTRANT_MEASURES, GAME_MEASURES, PAIR_MEASURES, KeyedSums, Sums
from omi_sim.stats.intervals import Ratio, covariance

_MEASURES = {
    "entrants": ENTRANT_MEASURES,
    "games": GAME_MEASURES,
    "pairs": PAIR_MEASURES,
    "roles": tallies.ROLE_MEASURES,
    "hands": tallies.HAND_MEASURES,
    COURSE: tallies.COURSE_MEASURES,
}
_PERCENTILES = (0, 5, 25, 50, 75, 95, 100)


def pair_covariance(first: Ratio, second: Ratio, pair: Sums) -> float:
    """Returns the covariance of a pair's win rates. `first` is the lower-numbered entrant's."""
    return covariance(first, second, pair, ("wins_a", "seats_a", "wins_b", "seats_b"))


@dataclass(frozen=True)
class MatchSums:
    """Reads one match's part of a line-up's tally. All sums are 0 until a block is played."""

    tally: tallies.Tally
    match: int
    entrants: int

    def sums(self, name: str) -> KeyedSums:
        """Returns the match's sums with this name, which are empty if none are stored."""
        if (stored := self.tally.get(f"{self.match}/{name}")) is not None:
            return stored
        is_own_metric = name.startswith(tally_of(""))
        return KeyedSums.empty(OWN_MEASURES if is_own_metric else _MEASURES.get(name, ()))

    @property
    def games(self) -> Sums:
        """Returns the sums of GAME_MEASURES."""
        return self.sums("games")[0]

    def entrant(self, entrant: int) -> Sums:
        """Returns an entrant's sums of ENTRANT_MEASURES."""
        return self.sums("entrants")[entrant]

    def win_rate(self, entrant: int) -> Ratio:
        return Ratio(self.entrant(entrant), "wins", "seats")

    @property
    def blocks_per_deal(self) -> int:
        """Returns how many blocks are played on each deal.

        It is above 1 if the entrants each sat alone against a common opponent on the same deals.
        The sums in `games` are then over deals, and not over blocks.
        """
        return len(self.sums(tallies.DEALS).measures) // 2 or 1

    def together(self, first: int, second: int) -> Sums:
        """Returns two rivals' seats and wins in shared deals. `first` has the lower number."""
        if self.blocks_per_deal == 1:
            return self.sums("pairs")[tallies.pair_key(first, second)]
        measures = "seats", f"wins_{first}", "seats", f"wins_{second}"
        return self.sums(tallies.DEALS).with_only(measures, PAIR_MEASURES[:4])[0]

    def win_rate_covariance(self, one: int, other: int) -> float:
        first, second = sorted((one, other))
        pair = self.together(first, second)
        return pair_covariance(self.win_rate(first), self.win_rate(second), pair)

    def games_of(self, entrant: int, sides: int) -> int:
        """Counts an entrant's games. A common opponent sits in every block of a deal."""
        blocks = self.blocks_per_deal if entrant == self.entrants - 1 else 1
        return self.entrant(entrant).count * blocks * sides

    def pairs(self) -> Iterator[tuple[int, int, Sums]]:
        """Yields each two entrants that met, the lower-numbered first, with their PAIR_MEASURES."""
        for key, sums in self.sums("pairs").items():
            first, second = tallies.unpack_entrants(key, 2)
            yield first, second, sums

    def histograms(self, name: str) -> list[dict[int, int]]:
        """Returns each entrant's "hand_points" or "final_scores", or the one of "lengths"."""
        packed, entrants = self.sums(name), 1 if name == "lengths" else self.entrants
        histograms: list[dict[int, int]] = [{} for _ in range(entrants)]
        for key, count in zip(packed.keys.tolist(), packed.rows[:, 0].tolist(), strict=True):
            value, entrant = divmod(key, entrants)
            histograms[entrant][value] = count
        return histograms


def all_match_sums(plan: Plan, progress: Progress, purpose: str, match: Match) -> list[MatchSums]:
    """Returns the sums of a match in each line-up that played it for this purpose."""
    return [
        MatchSums(progress.line_ups[line_up].tally, index, len(plan.line_ups[line_up].bots))
        for line_up, index in plan.places.get((purpose, match.title), ())
    ]


def in_all_line_ups(plan: Plan, progress: Progress, match: Match) -> list[MatchSums]:
    """Returns the sums of a match in each line-up that played it, for any purpose."""
    return [sums for x in plan.purposes for sums in all_match_sums(plan, progress, x, match)]


def match_sums(plan: Plan, progress: Progress, purpose: str, match: Match) -> MatchSums:
    """Returns the sums of a match, where exactly one line-up played it for this purpose."""
    (sums,) = all_match_sums(plan, progress, purpose, match)
    return sums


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
