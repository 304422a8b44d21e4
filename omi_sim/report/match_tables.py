"""The tables that describe one match."""

from collections.abc import Iterator, Sequence

from omi_sim.engine.state import SOURCES
from omi_sim.report.rows import Column, Row, Rows, count, interval_cells, real, text, with_interval
from omi_sim.runs.measures import SEAT_WINS
from omi_sim.runs.tally import Sums
from omi_sim.stats import intervals
from omi_sim.stats.distributions import QUANTILES, Histogram, summarise
from omi_sim.stats.intervals import Estimate, Ratio
from omi_sim.stats.matches import MatchSums

STANDINGS = {
    "bot": text("The entrant's label"),
    "seats": count("Seats taken, over all games"),
    "wins": count("Games won"),
    **with_interval("win_rate", "Wins over seats"),
    "par": real("One over the number of players"),
    "hands": count("Hands played, once for each seat"),
    **with_interval("points_per_hand", "Mean points in a hand"),
    **{f"{source}_points_per_hand": real(f"The {source} part of that") for source in SOURCES},
}
RATED_STANDINGS = {
    **STANDINGS,
    **with_interval("elo", "Rating; the entrants average 0"),
    "ahead_of_next": Column("flag", "Whether its win rate is significantly above the next row's"),
}
HEAD_TO_HEAD = {
    "bot": text("The entrant"),
    "opponent": text("Another entrant that it met"),
    "meetings": count("Pairs of their seats in one game"),
    **with_interval("ahead_rate", "Meetings that `bot` ended with more points; a tie counts half"),
    "seats": count("Seats that `bot` took in their games"),
    "wins": count("Of those games, the ones that `bot` won"),
    "opponent_seats": count("Seats that `opponent` took in them"),
    "opponent_wins": count("The ones that `opponent` won"),
}
SEATS = {
    "seat": count("Counted clockwise from the first dealer, who is 0. Seat 1 leads first"),
    "games": count("Games played"),
    "wins": count("Games won from this seat"),
    **with_interval("win_rate", "Wins over games"),
}
_WHOSE = {
    "measure": text("`points_per_hand`, `final_score` or `hands_per_game`"),
    "bot": text("The entrant; empty for `hands_per_game`"),
}
DISTRIBUTIONS = {
    **_WHOSE,
    "count": count("Hands or games counted"),
    "mean": real("Their mean"),
    "deviation": real("Their standard deviation"),
    **{name: Column("whole", f"The {percent}% quantile") for name, percent in QUANTILES.items()},
}
HISTOGRAMS = {**_WHOSE, "value": count("An exact value"), "count": count("How often it occurred")}


def standing(match: MatchSums, entrant: int, confidence: float) -> Row:
    """An entrant's own figures."""
    sums = match.entrant(entrant)
    hands = sums.total("hands")
    points = intervals.mean(Ratio(sums, "points", "hands"), confidence)
    return {
        **{name: sums.total(name) for name in ("seats", "wins", "hands")},
        **interval_cells("win_rate", intervals.rate(match.win_rate(entrant), confidence)),
        **interval_cells("points_per_hand", points),
        **{
            f"{source}_points_per_hand": sums.total(f"{source}_points") / hands if hands else None
            for source in SOURCES
        },
    }


def head_to_head(
    match: MatchSums, labels: Sequence[str], order: list[int], confidence: float
) -> Rows:
    """Two rows for each pair that met, one from either side."""
    rows = {}
    for a, b, sums in match.pairs():
        ahead = intervals.rate(Ratio(sums, "ahead", "half_meetings"), confidence)
        behind = Estimate(*(1 - (x or 0.0) for x in (ahead.value, ahead.high, ahead.low)))
        rows[a, b] = _meeting(sums, "a", "b", ahead) | {"bot": labels[a], "opponent": labels[b]}
        rows[b, a] = _meeting(sums, "b", "a", behind) | {"bot": labels[b], "opponent": labels[a]}
    return Rows(HEAD_TO_HEAD, (rows[a, b] for a in order for b in order if (a, b) in rows))


def _meeting(sums: Sums, own: str, other: str, ahead: Estimate) -> Row:
    return {
        "meetings": sums.total("half_meetings") // 2,
        **interval_cells("ahead_rate", ahead),
        **{name: sums.total(f"{name}_{own}") for name in ("seats", "wins")},
        **{f"opponent_{name}": sums.total(f"{name}_{other}") for name in ("seats", "wins")},
    }


def wins_by_seat(match: MatchSums, players: int, confidence: float) -> Rows:
    """A row for each seat, counted from the first dealer."""
    games = match.games
    rows = (
        {"seat": seat, "games": games.total("games"), "wins": games.total(wins)}
        | interval_cells("win_rate", intervals.rate(Ratio(games, wins, "games"), confidence))
        for seat, wins in enumerate(SEAT_WINS[:players])
    )
    return Rows(SEATS, rows)


def _named_histograms(
    match: MatchSums, labels: Sequence[str], order: list[int]
) -> Iterator[tuple[Row, Histogram]]:
    for measure, name in (("points_per_hand", "hand_points"), ("final_score", "final_scores")):
        by_entrant = match.histograms(name)
        for entrant in order:
            yield {"measure": measure, "bot": labels[entrant]}, by_entrant[entrant]
    yield {"measure": "hands_per_game", "bot": None}, match.histograms("lengths")[0]


def distributions(match: MatchSums, labels: Sequence[str], order: list[int]) -> tuple[Rows, Rows]:
    """The summaries, and the full histograms."""
    named = list(_named_histograms(match, labels, order))
    bars = (
        whose | {"value": value, "count": times}
        for whose, histogram in named
        for value, times in zip(*histogram, strict=True)
    )
    summaries = (whose | summarise(histogram) for whose, histogram in named)
    return Rows(DISTRIBUTIONS, summaries), Rows(HISTOGRAMS, bars)
