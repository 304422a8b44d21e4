"""Says who won a match, in the text tables and the sections that several results share."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from omi_sim.game.rules import SOURCES
from omi_sim.metrics.standard import POINTS_PER_HAND, TOKENS_PER_HAND, WIN_RATE
from omi_sim.render import layout, match_tables
from omi_sim.render.layout import TextTable, number, percent, span
from omi_sim.render.match_tables import Bar, Distribution, RatedStanding, Standing
from omi_sim.render.result import Section
from omi_sim.render.roles import Roles
from omi_sim.render.terms import Terms
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.tallies import GROUPS
from omi_sim.stats.matches import MatchSums, summarise
from omi_sim.stats.rankings import ranking
from omi_sim.stats.ratings import worst_misfit

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart

_PLURALS = {"trick": "tricks", "ace": "aces"}
_MOST_IN_A_GRID = 12
_MOST_IN_A_PAGES_GRID = 64
_SHOWN_QUANTILES = {"q05": "5%", "q25": "25%", "median": "50%", "q75": "75%", "q95": "95%"}


def _versus_par(row: Standing) -> str:
    if row.win_rate_low is None or row.win_rate_high is None:
        return layout.UNDEFINED
    if row.win_rate_low > row.par:
        return "above"
    return "below" if row.win_rate_high < row.par else "unclear"


def seats_held(row: Standing, terms: Terms) -> str:
    """Returns a bot's seats in a game, such as "2 seats", or their mean if that is not whole."""
    each = row.seats / row.games
    return (
        f"{each:g} {terms.seat}s" if each.is_integer() else f"{each:.2f} {terms.seat}s on average"
    )


def on_several_seats(rows: Sequence[Standing], terms: Terms, where: str = "") -> list[str]:
    """Returns a remark on the bots that held several seats, if there are any.

    Such a bot's win rate is for each seat, so it differs from the share of games that it won.
    """
    several = [
        f"{row.bot} held {seats_held(row, terms)} and won {percent(row.wins / row.games)} of its "
        "games"
        for row in rows
        if row.seats > row.games
    ]
    return [f"A win rate is for each {terms.seat}: {'; '.join(several)}{where}."] if several else []


def standings(rows: Sequence[RatedStanding], terms: Terms, confidence: float) -> TextTable:
    """Returns the table of win rates and ratings, which also says who is clearly ahead."""
    lines = [
        {
            "#": str(place),
            "bot": row.bot,
            "win rate": percent(row.win_rate),
            f"{layout.level(confidence)} interval": span(row.win_rate_low, row.win_rate_high, 100),
            "vs par": _versus_par(row),
            "Elo": number(row.elo, 0, "+"),
            "+/-": number(None if row.elo_low is None else (row.elo or 0) - row.elo_low),
            "vs next": {True: "ahead", False: "unclear", None: ""}[row.ahead_of_next],
            f"{terms.seat}s": f"{row.seats:,}",
        }
        | ({"faults": f"{row.faults:,}"} if any(each.faults for each in rows) else {})
        for place, row in enumerate(rows, 1)
    ]
    return TextTable.of(f"Standings (par is {percent(rows[0].par, 1)})", lines, "><>", names=2)


def source_labels(rows: Sequence[Standing]) -> dict[str, str]:
    """Returns a label for each source of points. "house" is left out if it paid nothing."""
    has_house = any(row.house_points_per_hand for row in rows)
    return {name: _PLURALS.get(name, name) for name in SOURCES if has_house or name != "house"}


def point_sources(rows: Sequence[Standing], where: str = "") -> TextTable:
    labels = source_labels(rows)
    lines = [
        [row.bot, *(number(x, 2) for x in (row.points_per_hand, *map(row.points_from, labels)))]
        for row in rows
    ]
    header = ["bot", "total", *labels.values()]
    return TextTable(f"Points per hand{where}, by source", header, lines, "<>")


def distribution(
    measure: str, rows: Sequence[tuple[list[str], dict[int, int]]], terms: Terms
) -> TextTable:
    """Returns a table that summarises and draws some histograms of one measure.

    Each of `rows` has the cells that name the row, and its histogram.
    """
    covered, pictures = layout.small_histograms([counts for _, counts in rows])
    lines = []
    for (name, counts), picture in zip(rows, pictures, strict=True):
        summary = summarise(counts)
        mean = number(summary.mean, 2 if measure == "hands_per_game" else 1)
        quantiles = (number(getattr(summary, each), 0) for each in _SHOWN_QUANTILES)
        lines.append([*name, mean, number(summary.deviation), *quantiles, picture])
    names = len(rows[0][0])
    align = "<" * names + ">" * (2 + len(_SHOWN_QUANTILES)) + TextTable.PICTURE
    header = [""] * names + ["mean", "dev", *_SHOWN_QUANTILES.values(), covered]
    return TextTable(terms.titles[measure], header, lines, align, name_columns=names)


def distributions(
    summaries: Sequence[Distribution], histograms: Sequence[Bar], terms: Terms
) -> list[TextTable]:
    counts, tables = match_tables.bar_counts(histograms), []
    for measure in terms.titles:
        bots = (row.bot for row in summaries if row.measure == measure)
        rows = [([bot or "all games"], counts[measure, bot]) for bot in bots]
        tables.append(distribution(measure, rows, terms))
    return tables


def head_to_head(
    rows: Sequence[match_tables.HeadToHead], labels: list[str], terms: Terms
) -> TextTable:
    """Returns a grid of how often each bot ends ahead of each other.

    `labels` has the best first, and only the best are shown if there are many.
    """
    rates = {(row.bot, row.opponent): percent(row.ahead_rate, 1) for row in rows}

    def grid(most: int, heading: Callable[[int, str], str]) -> TextTable:
        shown = list(enumerate(labels[:most], 1))
        lines = [
            [str(place), bot, *(rates.get((bot, opponent), "-") for _, opponent in shown)]
            for place, bot in shown
        ]
        header = ["#", "bot", *(heading(*each) for each in shown)]
        title = f"Head to head: how often each ends a game with more {terms.points} than the other"
        if len(shown) < len(labels):
            title += f" (the top {len(shown)}; head_to_head.csv has all)"
        return TextTable(title, header, lines, "><>", name_columns=2)

    on_page = grid(_MOST_IN_A_PAGES_GRID, lambda place, bot: f"vs {place}\n{bot}")
    in_terminal = grid(_MOST_IN_A_GRID, lambda place, _: f"vs {place}")
    return dataclasses.replace(in_terminal, on_page=on_page)


def wins_by_seat(
    rows: Sequence[match_tables.SeatWins], terms: Terms, confidence: float
) -> TextTable:
    roles = {0: "deals first", 1: "leads first"}
    lines = [
        {
            terms.seat: str(row.seat),
            "win rate": percent(row.win_rate),
            f"{layout.level(confidence)} interval": span(row.win_rate_low, row.win_rate_high, 100),
            "": roles.get(row.seat, ""),
        }
        for row in rows
    ]
    return TextTable.of(f"Wins by {terms.seat}, counted from the first dealer", lines, ">>><")


class Standings:
    """Standings hold the figures of the first match of a plan's first line-up."""

    def __init__(self, plan: Plan, progress: Progress) -> None:
        line_up = plan.line_ups[0]
        self._confidence, self._labels = plan.options.confidence, plan.labels(line_up)
        self._match = MatchSums(progress.line_ups[0].tally, 0, len(line_up.bots))
        self._own_figures = match_tables.own_figures(plan, progress, self._match)
        self.rows = match_tables.tournament_tables(plan, progress, self._match)
        self._rules, self._terms = plan.rules, Terms.of(plan.rules)
        ranked = {x: self._labels[x] for x in ranking(self._match, line_up.against)}
        self._roles = Roles(plan.rules, self._match, ranked, self._confidence)

    def tables(self, shows_metrics: bool = True) -> Section:
        """Returns a section with the tables. Its only text is that of the user's own metrics."""
        metrics = {"metrics": self._own_figures} if self._own_figures else {}
        text = self._metrics_text if metrics and shows_metrics else list
        tables = self.rows._asdict() | self._roles.tables() | metrics
        return Section(tables, warnings=self._on_misfit(), text=text)

    def point_sources(self) -> Section:
        """Returns a section that says where each bot's score came from."""
        sources = [] if self._roles.tokens else [point_sources(self.rows.standings)]
        return Section(text=lambda: [*sources, *self._roles.text()])

    def charts(self) -> Section:
        return Section(charts=self._charts)

    def glossary(self) -> Section:
        metrics = (
            x for x in (WIN_RATE, POINTS_PER_HAND, TOKENS_PER_HAND) if x.applies(self._rules)
        )
        meanings = {metric.wording.label: metric.wording.meaning for metric in metrics}
        if self._rules.has_roles:
            meanings["caller"] = "The side that leads a hand's first trick. The others defend"
        meanings["Elo"] = (
            "400 more means ten times the chance to win at one table. It holds for this field only"
        )
        table = layout.glossary_table("What each metric means", "metric", meanings)
        return Section(glossary=lambda: [table])

    def _metrics_text(self) -> list[TextTable]:
        lines = [
            [row.metric, number(row.value, 4), span(row.low, row.high, places=4)]
            for row in self._own_figures
        ]
        header = ["metric", "value", f"{layout.level(self._confidence)} interval"]
        return [TextTable("Your metrics", header, lines, "<>")]

    def _charts(self) -> "dict[str, Chart]":
        if not self._match.games.count:
            return {}
        from omi_sim.render.match_charts import tournament_charts

        labels = source_labels(self.rows.standings)
        sources = self._roles.tokens_per_hand() or {
            row.bot: {label: row.points_from(source) for source, label in labels.items()}
            for row in self.rows.standings
        }
        return tournament_charts(self.rows, sources, self._terms, self._confidence)

    def _on_misfit(self) -> list[str]:
        elo = {row.bot: row.elo for row in self.rows.standings if row.elo_low is not None}
        ratings = [*map(elo.get, self._labels)]
        misfit = worst_misfit(self._match.sums(GROUPS), ratings, self._confidence)
        if misfit is None:
            return []
        first, second, company = (self._labels[entrant] for entrant in misfit[:3])
        seat = self._terms.seat
        seats = f"one {seat}" if misfit.seats == 1 else f"{misfit.seats} {seat}s"
        return [
            f"one Elo scale does not fit these tables. It puts {first} {misfit.rated_gap:.0f} "
            f"above {second}, but the gap is {misfit.gap:.0f} where {company} holds {seats}. "
            "The intervals of Elo cover luck only, and another field would give other gaps."
        ]
