"""The tables of a tournament, a duel's looks and a training's curve."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from omi_sim.report.tables import match as match_rows
from omi_sim.report.tables.match import Bar, Distribution, HeadToHead, RatedStanding, SeatWins
from omi_sim.report.tables.rows import Table
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Exam, Progress
from omi_sim.stats import rankings
from omi_sim.stats.effects import own_metrics
from omi_sim.stats.intervals import Ratio, clopper_pearson, estimate
from omi_sim.stats.matches import MatchSums
from omi_sim.stats.ratings import elo_ratings


@dataclass(frozen=True)
class Look:
    """A duel's difference in win rate, at one of the points where it could have stopped."""

    games: int
    difference: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class CurvePoint:
    """An exam of a player in training, after it had learned from so many hands."""

    hands: int
    games: int
    win_rate: float
    win_rate_low: float
    win_rate_high: float


def learning_curve(exams: Iterable[Exam], confidence: float) -> Table[CurvePoint]:
    """Every game of an exam has shuffles of its own."""
    rows = (
        CurvePoint(hands, games, wins / games, *clopper_pearson(wins, games - wins, confidence))
        for hands, games, wins in exams
    )
    return Table(CurvePoint, rows)


@dataclass(frozen=True)
class OwnFigure:
    """A user's metric."""

    metric: str
    value: float | None
    low: float | None
    high: float | None


def own_figures(plan: Plan, progress: Progress, match: MatchSums) -> Table[OwnFigure]:
    """A row for each of the user's metrics."""
    rows = []
    for metric in own_metrics(plan, progress):
        ratio = Ratio.of(match.sums(metric.tally)[0], metric.measures)
        rows.append(
            OwnFigure(metric.name, *estimate(ratio, metric.is_rate, plan.options.confidence))
        )
    return Table(OwnFigure, rows)


class TournamentTables(NamedTuple):
    """By name."""

    standings: Table[RatedStanding]
    distributions: Table[Distribution]
    histograms: Table[Bar]
    head_to_head: Table[HeadToHead]
    seats: Table[SeatWins]


def tournament_tables(plan: Plan, match: MatchSums) -> TournamentTables:
    """Of the plan's only match."""
    line_up, confidence = plan.line_ups[0], plan.options.confidence
    labels, order = plan.labels(line_up), rankings.ranking(match, line_up.against)
    rivals = order[:-1] if line_up.against else order
    ahead = {a: rankings.is_ahead(match, a, b, confidence) for a, b in itertools.pairwise(rivals)}
    ratings = elo_ratings(match, confidence)

    def rated(entrant: int) -> RatedStanding:
        own = match_rows.standing(match, entrant, labels[entrant], line_up.players, confidence)
        elo, low, high = ratings[entrant]
        return RatedStanding(
            **vars(own), elo=elo, elo_low=low, elo_high=high, ahead_of_next=ahead.get(entrant)
        )

    summaries, bars = match_rows.distributions(match, labels, order)
    return TournamentTables(
        Table(RatedStanding, map(rated, order)),
        Table(Distribution, summaries),
        Table(Bar, bars),
        Table(HeadToHead, match_rows.head_to_head(match, labels, order, confidence)),
        Table(SeatWins, match_rows.wins_by_seat(match, line_up.players, confidence)),
    )
