"""Builds the rows of the tables that describe one match."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from omi_sim.game.rules import SOURCES
from omi_sim.metrics.definition import Metric, own_metric, tally_of
from omi_sim.plugins.plugin import Plugin
from omi_sim.render.tables import Table
from omi_sim.runs.plan import Match, Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.tallies import SEAT_WINS
from omi_sim.stats import intervals, rankings
from omi_sim.stats.intervals import Estimate, Ratio, estimate
from omi_sim.stats.matches import MatchSums, Summary, in_all_line_ups, summarise
from omi_sim.stats.ratings import elo_ratings


@dataclass(frozen=True)
class Standing:
    bot: str
    seats: int
    wins: int
    win_rate: float | None
    win_rate_low: float | None
    win_rate_high: float | None
    par: float
    hands: int
    points_per_hand: float | None
    points_per_hand_low: float | None
    points_per_hand_high: float | None
    trick_points_per_hand: float | None
    ace_points_per_hand: float | None
    bonus_points_per_hand: float | None
    penalty_points_per_hand: float | None
    # These columns were added later. They are keyword-only so that they follow a subclass's.
    games: int = field(kw_only=True)
    house_points_per_hand: float | None = field(kw_only=True)
    source: str | None = field(kw_only=True)
    faults: int = field(kw_only=True)

    def points_from(self, source: str) -> float | None:
        """Returns the entrant's points per hand from one of SOURCES."""
        points: float | None = getattr(self, f"{source}_points_per_hand")
        return points


@dataclass(frozen=True)
class RatedStanding(Standing):
    """Adds an entrant's rating, and whether it is significantly ahead of the next entrant."""

    elo: float | None
    elo_low: float | None
    elo_high: float | None
    ahead_of_next: bool | None


@dataclass(frozen=True)
class HeadToHead:
    bot: str
    opponent: str
    meetings: int
    ahead_rate: float | None
    ahead_rate_low: float | None
    ahead_rate_high: float | None
    seats: int
    wins: int
    opponent_seats: int
    opponent_wins: int


@dataclass(frozen=True)
class SeatWins:
    """Holds the wins of one side. Sides are counted clockwise from the first dealer."""

    seat: int
    games: int
    wins: int
    win_rate: float | None
    win_rate_low: float | None
    win_rate_high: float | None


@dataclass(frozen=True)
class Measured:
    """Holds the columns that say which distribution a row is about."""

    measure: str
    bot: str | None


@dataclass(frozen=True)
class Distribution(Summary, Measured):
    """Holds a distribution's mean and quantiles."""


@dataclass(frozen=True)
class Bar(Measured):
    """Holds one value of a distribution, and how often it occurred."""

    value: int
    count: int


# This maps a measure and a bot (None for whole games) to the count of each value.
Histograms = dict[tuple[str, str | None], dict[int, int]]


def standing(
    match: MatchSums, entrant: int, bot: Plugin, sides: int, confidence: float
) -> Standing:
    sums = match.entrant(entrant)
    by_source = {source: Ratio(sums, f"{source}_points", "hands") for source in SOURCES}
    return Standing(
        bot.label,
        sums.total("seats"),
        sums.total("wins"),
        *intervals.rate(match.win_rate(entrant), confidence),
        1 / sides,
        sums.total("hands"),
        *intervals.mean(Ratio(sums, "points", "hands"), confidence),
        **{
            f"{source}_points_per_hand": float(points.exact) if points.defined else None
            for source, points in by_source.items()
        },
        games=match.games_of(entrant, sides),
        source=bot.source or None,
        faults=0,
    )


def _head_to_head(
    match: MatchSums, labels: Sequence[str], order: list[int], confidence: float
) -> list[HeadToHead]:
    """Returns two rows for each pair that met, one from each entrant's side."""
    rows = {}
    for a, b, sums in match.pairs():
        ahead = intervals.rate(Ratio(sums, "ahead", "half_meetings"), confidence)
        mirrored = Estimate(*(1 - (x or 0.0) for x in (ahead.value, ahead.high, ahead.low)))
        meetings = sums.total("half_meetings") // 2
        of_a, of_b = ((sums.total(f"seats_{x}"), sums.total(f"wins_{x}")) for x in "ab")
        rows[a, b] = HeadToHead(labels[a], labels[b], meetings, *ahead, *of_a, *of_b)
        rows[b, a] = HeadToHead(labels[b], labels[a], meetings, *mirrored, *of_b, *of_a)
    return [rows[a, b] for a in order for b in order if (a, b) in rows]


def histograms_of(match: MatchSums, labels: Sequence[str], order: list[int]) -> Histograms:
    histograms: Histograms = {}
    for measure, name in (("points_per_hand", "hand_points"), ("final_score", "final_scores")):
        by_entrant = match.histograms(name)
        histograms |= {(measure, labels[entrant]): by_entrant[entrant] for entrant in order}
    histograms["hands_per_game", None] = match.histograms("lengths")[0]
    return histograms


def distribution_rows(histograms: Histograms) -> list[Distribution]:
    return [Distribution(*of, **vars(summarise(counts))) for of, counts in histograms.items()]


def bar_rows(histograms: Histograms) -> list[Bar]:
    return [Bar(*of, *bar) for of, counts in histograms.items() for bar in counts.items()]


def bar_counts(bars: Iterable[Bar]) -> Histograms:
    """Groups bars into histograms again. An unknown key gives an empty histogram."""
    counts: Histograms = defaultdict(dict)
    for bar in bars:
        counts[bar.measure, bar.bot][bar.value] = bar.count
    return counts


def own_metrics(plan: Plan, progress: Progress, among: Sequence[Match] = ()) -> list[Metric]:
    """Returns the user's metrics. The matches `among`, or else all, show which ones are rates."""
    if not plan.metrics:
        return []
    played = [sums for x in among or plan.matches for sums in in_all_line_ups(plan, progress, x)]

    def is_rate(label: str) -> bool:
        return not any(each.sums(tally_of(label))[0].total("no_share") for each in played)

    return [own_metric(metric.label, is_rate(metric.label)) for metric in plan.metrics]


@dataclass(frozen=True)
class OwnFigure:
    metric: str
    value: float | None
    low: float | None
    high: float | None


def own_figures(plan: Plan, progress: Progress, match: MatchSums) -> Table[OwnFigure]:
    rows = []
    for metric in own_metrics(plan, progress):
        ratio = Ratio.of(match.sums(metric.tally)[0], metric.measures)
        ends = estimate(ratio, metric.is_rate, plan.options.confidence)
        rows.append(OwnFigure(metric.name, *ends))
    return Table(OwnFigure, rows)


class TournamentTables(NamedTuple):
    """Holds a tournament's tables, under their public names."""

    standings: Table[RatedStanding]
    distributions: Table[Distribution]
    histograms: Table[Bar]
    head_to_head: Table[HeadToHead]
    seats: Table[SeatWins]


def tournament_tables(plan: Plan, progress: Progress, match: MatchSums) -> TournamentTables:
    """Builds the tables of a plan that has only one match."""
    line_up, confidence = plan.line_ups[0], plan.options.confidence
    labels, order = plan.labels(line_up), rankings.ranking(match, line_up.against)
    rivals = order[:-1] if line_up.against else order
    ahead = {a: rankings.is_ahead(match, a, b, confidence) for a, b in itertools.pairwise(rivals)}
    ratings = elo_ratings(match, confidence, plan.options.elo_of_all_or_none)

    def rated(entrant: int) -> RatedStanding:
        bot = line_up.bots[entrant]
        own = standing(match, entrant, plan.bots[bot], line_up.sides, confidence)
        own = replace(own, faults=progress.fault_counts.get(str(bot), 0))
        elo, low, high = ratings[entrant]
        return RatedStanding(
            **vars(own), elo=elo, elo_low=low, elo_high=high, ahead_of_next=ahead.get(entrant)
        )

    def seat_wins(seat: int) -> SeatWins:
        games, wins = match.games, SEAT_WINS[seat]
        rate = intervals.rate(Ratio(games, wins, "games"), confidence)
        return SeatWins(seat, games.total("games"), games.total(wins), *rate)

    histograms = histograms_of(match, labels, order)
    return TournamentTables(
        Table(RatedStanding, map(rated, order)),
        Table(Distribution, distribution_rows(histograms)),
        Table(Bar, bar_rows(histograms)),
        Table(HeadToHead, _head_to_head(match, labels, order, confidence)),
        Table(SeatWins, map(seat_wins, range(line_up.sides))),
    )
