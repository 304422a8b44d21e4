"""The figures of one match: for each entrant, each pair of them, and the game as a whole."""

from collections.abc import Iterator
from dataclasses import dataclass

from omi_sim.metrics.definition import OWN_MEASURES, tally_of
from omi_sim.runs.plan import Match, Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.tallies.measures import (
    DEALS,
    ENTRANT_MEASURES,
    GAME_MEASURES,
    PAIR_MEASURES,
    pair_key,
    unpack_entrants,
)
from omi_sim.runs.tallies.sums import KeyedSums, Sums, Tally
from omi_sim.stats.distributions import Histogram, split_histogram
from omi_sim.stats.intervals import Ratio, covariance

_MEASURES = {"entrants": ENTRANT_MEASURES, "games": GAME_MEASURES, "pairs": PAIR_MEASURES}


def pair_covariance(first: Ratio, second: Ratio, pair: Sums) -> float:
    """Of the win rates of a pair's lower and higher entrant."""
    return covariance(first, second, pair, ("wins_a", "seats_a", "wins_b", "seats_b"))


@dataclass(frozen=True)
class MatchSums:
    """One match's share of its line-up's tally. Before any block is played, all sums are zero."""

    tally: Tally
    match: int
    entrants: int

    def sums(self, name: str) -> KeyedSums:
        """One of its tallies."""
        stored = self.tally.get(f"{self.match}/{name}")
        return (
            KeyedSums.empty(
                OWN_MEASURES if name.startswith(tally_of("")) else _MEASURES.get(name, ())
            )
            if stored is None
            else stored
        )

    @property
    def games(self) -> Sums:
        """Of GAME_MEASURES."""
        return self.sums("games")[0]

    def entrant(self, entrant: int) -> Sums:
        """Of ENTRANT_MEASURES."""
        return self.sums("entrants")[entrant]

    def win_rate(self, entrant: int) -> Ratio:
        """Wins over seats taken."""
        return Ratio(self.entrant(entrant), "wins", "seats")

    @property
    def blocks_per_deal(self) -> int:
        """Above 1 where entrants sat alone on the same deals. `games` then counts deals."""
        return len(self.sums(DEALS).measures) // 2 or 1

    def together(self, first: int, second: int) -> Sums:
        """The seats and wins of two rivals, the lower first, in the deals that both played."""
        if self.blocks_per_deal == 1:
            return self.sums("pairs")[pair_key(first, second)]
        measures = "seats", f"wins_{first}", "seats", f"wins_{second}"
        return self.sums(DEALS).with_only(measures, PAIR_MEASURES[:4])[0]

    def win_rate_covariance(self, one: int, other: int) -> float:
        """Of two rivals."""
        first, second = sorted((one, other))
        pair = self.together(first, second)
        return pair_covariance(self.win_rate(first), self.win_rate(second), pair)

    def games_of(self, entrant: int, players: int) -> int:
        """In which it sat. A common opponent sits in every block of a deal."""
        blocks = self.blocks_per_deal if entrant == self.entrants - 1 else 1
        return self.entrant(entrant).count * blocks * players

    def pairs(self) -> Iterator[tuple[int, int, Sums]]:
        """Each two entrants that have met, the lower first, with their PAIR_MEASURES."""
        for key, sums in self.sums("pairs").items():
            first, second = unpack_entrants(key, 2)
            yield first, second, sums

    def histograms(self, name: str) -> list[Histogram]:
        """`hand_points` or `final_scores` for each entrant, or the one of `lengths`."""
        return split_histogram(self.sums(name), 1 if name == "lengths" else self.entrants)


def all_match_sums(plan: Plan, progress: Progress, purpose: str, match: Match) -> list[MatchSums]:
    """The sums of a match, in each line-up that played it for this purpose."""
    return [
        MatchSums(progress.line_ups[line_up].tally, index, len(plan.line_ups[line_up].bots))
        for line_up, index in plan.places.get((purpose, match.title), ())
    ]


def match_sums(plan: Plan, progress: Progress, purpose: str, match: Match) -> MatchSums:
    """For a purpose that has only one such line-up."""
    (sums,) = all_match_sums(plan, progress, purpose, match)
    return sums
