"""The rows that describe one match."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from omi_sim.game.rules import SOURCES
from omi_sim.runs.tallies.measures import SEAT_WINS
from omi_sim.runs.tallies.sums import Sums
from omi_sim.stats import intervals
from omi_sim.stats.distributions import Histogram, Summary, summarise
from omi_sim.stats.intervals import Estimate, Ratio
from omi_sim.stats.matches import MatchSums


@dataclass(frozen=True)
class Standing:
    """An entrant's own figures."""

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
    # Keyword-only fields are columns that came later, which go after any of a subclass.
    games: int = field(kw_only=True)
    house_points_per_hand: float | None = field(kw_only=True)

    def points_from(self, source: str) -> float | None:
        """Its points per hand from one of SOURCES."""
        points: float | None = getattr(self, f"{source}_points_per_hand")
        return points


@dataclass(frozen=True)
class RatedStanding(Standing):
    """With its place among the others."""

    elo: float | None
    elo_low: float | None
    elo_high: float | None
    ahead_of_next: bool | None


@dataclass(frozen=True)
class HeadToHead:
    """One entrant's side of its meetings with another."""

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
    """Of a seat, counted clockwise from the first dealer."""

    seat: int
    games: int
    wins: int
    win_rate: float | None
    win_rate_low: float | None
    win_rate_high: float | None


@dataclass(frozen=True)
class Measured:
    """Which distribution a row is about."""

    measure: str
    bot: str | None


@dataclass(frozen=True)
class Distribution(Summary, Measured):
    """A distribution's mean and quantiles."""


@dataclass(frozen=True)
class Bar(Measured):
    """One value of a distribution, and how often it occurred."""

    value: int
    count: int


def standing(
    match: MatchSums, entrant: int, label: str, players: int, confidence: float
) -> Standing:
    """An entrant's own figures."""
    sums = match.entrant(entrant)
    by_source = {source: Ratio(sums, f"{source}_points", "hands") for source in SOURCES}
    return Standing(
        label,
        sums.total("seats"),
        sums.total("wins"),
        *intervals.rate(match.win_rate(entrant), confidence),
        1 / players,
        sums.total("hands"),
        *intervals.mean(Ratio(sums, "points", "hands"), confidence),
        **{
            f"{source}_points_per_hand": float(points.exact) if points.defined else None
            for source, points in by_source.items()
        },
        games=match.games_of(entrant, players),
    )


def head_to_head(
    match: MatchSums, labels: Sequence[str], order: list[int], confidence: float
) -> list[HeadToHead]:
    """Two rows for each pair that met, one from either side."""
    rows = {}
    for a, b, sums in match.pairs():
        ahead = intervals.rate(Ratio(sums, "ahead", "half_meetings"), confidence)
        mirrored = Estimate(*(1 - (x or 0.0) for x in (ahead.value, ahead.high, ahead.low)))
        rows[a, b] = _meetings(labels[a], labels[b], sums, "ab", ahead)
        rows[b, a] = _meetings(labels[b], labels[a], sums, "ba", mirrored)
    return [rows[a, b] for a in order for b in order if (a, b) in rows]


def _meetings(bot: str, opponent: str, sums: Sums, sides: str, ahead: Estimate) -> HeadToHead:
    counts = (sums.total(f"{name}_{side}") for side in sides for name in ("seats", "wins"))
    return HeadToHead(bot, opponent, sums.total("half_meetings") // 2, *ahead, *counts)


def wins_by_seat(match: MatchSums, players: int, confidence: float) -> Iterator[SeatWins]:
    """A row for each seat."""
    games = match.games
    for seat, wins in enumerate(SEAT_WINS[:players]):
        rate = intervals.rate(Ratio(games, wins, "games"), confidence)
        yield SeatWins(seat, games.total("games"), games.total(wins), *rate)


def _named_histograms(
    match: MatchSums, labels: Sequence[str], order: list[int]
) -> Iterator[tuple[str, str | None, Histogram]]:
    for measure, name in (("points_per_hand", "hand_points"), ("final_score", "final_scores")):
        by_entrant = match.histograms(name)
        for entrant in order:
            yield measure, labels[entrant], by_entrant[entrant]
    yield "hands_per_game", None, match.histograms("lengths")[0]


def distributions(
    match: MatchSums, labels: Sequence[str], order: list[int]
) -> tuple[list[Distribution], list[Bar]]:
    """The summaries, and the full histograms."""
    summaries, bars = [], []
    for measure, bot, histogram in _named_histograms(match, labels, order):
        summaries.append(Distribution(measure, bot, **vars(summarise(histogram))))
        bars += [Bar(measure, bot, value, count) for value, count in zip(*histogram, strict=True)]
    return summaries, bars
