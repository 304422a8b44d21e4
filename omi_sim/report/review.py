"""The result of a review."""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING

from omi_sim.cards import parse_cards
from omi_sim.game.hands import hand_text
from omi_sim.report.tables.review import KindRow, PositionRow, kind_rows, points_lost, position_rows
from omi_sim.report.tables.rows import Table
from omi_sim.report.terminal import glossary, layout, match_text
from omi_sim.report.terminal.commands import command_line
from omi_sim.report.terminal.layout import Code, Section, TextTable, number, span
from omi_sim.report.tournament import TournamentResult
from omi_sim.runs.mistakes import ALL_KINDS
from omi_sim.stats.intervals import Estimate

if TYPE_CHECKING:
    from omi_sim.report.page.canvas import Chart

_MOST_POSITIONS_SHOWN = 5
_MOST_SHOWN_OF_A_KIND = 2
_DOING = {"lead": "leading", "follow": "following suit", "discard": "discarding"}
_WHEN = {"early": "while the stock lasts", "late": "once the stock is gone"}


class ReviewResult(TournamentResult):
    """Its `kinds` and `positions`, and a tournament's tables of the games that it went over."""

    @functools.cached_property
    def _kinds(self) -> Table[KindRow]:
        return kind_rows(self._base, self._confidence)

    @functools.cached_property
    def _positions(self) -> Table[PositionRow]:
        return position_rows(self._progress, self._plan.rules, self._confidence)

    @property
    def _total(self) -> Estimate:
        return (
            points_lost(self._base, ALL_KINDS, self._confidence) if self.games else Estimate(None)
        )

    @property
    def _judge(self) -> str:
        return self._plan.bots[1].label

    def _make_tables(self) -> Mapping[str, Table[object]]:
        return {"kinds": self._kinds, "positions": self._positions, **super()._make_tables()}

    def _json_keys(self) -> dict[str, object]:
        total = dict(zip(("points_lost", "low", "high"), self._total, strict=True))
        return {"bot": self._labels[0], "judge": self._judge, "against": self._opponent, **total}

    @property
    def _findings(self) -> list[str]:
        (bot, opponent), judge, (total, low, high) = self._labels, self._judge, self._total
        if total is None:
            return ["No game has been played yet."]
        if not any(row.differences for row in self._kinds):
            return [
                f"Nothing to find: in {self.games:,} games, {bot} always played {judge}'s card."
            ]
        findings = [
            f"Alone among copies of {opponent}, {bot} scores {abs(total):.2f} points a hand "
            f"{'less' if total >= 0 else 'more'} than {judge} would in its seat "
            f"({layout.level(self._confidence)} interval of the loss {span(low, high)})."
        ]
        if low is None or high is None or low <= 0 <= high:
            findings[0] += " That is too few games to tell the two apart."
        elif high < 0:
            findings[0] += " So try a stronger --judge."
        if ((worst := self._kinds[0]).low or 0) > 0:
            findings[0] += f" It loses most in {_DOING[worst.kind]} {_WHEN[worst.stage]}."
        if not self._positions:
            findings.append("Fresh deals of the hidden cards bore out no single mistake.")
        return findings

    @property
    def _title(self) -> str:
        return f"An Omi review: {self._labels[0]}, judged by {self._judge}"

    def _charts(self) -> "dict[str, Chart]":
        from omi_sim.report.page.authoring_charts import kinds_chart

        return {"kinds": kinds_chart(self._kinds)}

    def _body(self, detail: bool) -> list[Section]:
        return [*self._answer(), *self._sections()]

    def _meanings(self) -> list[TextTable]:
        return glossary.review_words()

    def _kinds_text(self) -> TextTable:
        lines = [
            [
                row.kind,
                row.stage,
                number(row.points_lost, 2),
                span(row.low, row.high),
                number(row.decisions / self.hands, 2),
                layout.percent(row.differences / row.decisions, 0),
            ]
            for row in self._kinds
            if row.decisions
        ]
        level = f"{layout.level(self._confidence)} interval"
        header = ["kind", "stage", "points lost", level, "choices", "judge differs"]
        return TextTable("For each hand", header, lines, "<<>", name_columns=2)

    def _position_text(self, place: int, row: PositionRow) -> Code:
        lines = [
            f"{place}. {row.kind.capitalize()}, {row.stage}: it played {row.card}, and "
            f"{row.better} makes {number(row.cost)} points more "
            f"({span(row.low, row.high, places=1)}).",
            f"   held:  {row.held}",
            f"   table: {row.table or '(it leads)'}",
            f"   gone:  {hand_text(parse_cards(row.played)) or '(nothing)'}",
            f"   {row.make_view}",
        ]
        if self.folder:
            replay = command_line("replay", self.folder, row.game, "--hand", row.hand, "--cards")
            lines.append(f"   {replay}  # trick {row.trick + 1}")
        return Code("\n".join(lines))

    def _worst(self) -> list[PositionRow]:
        """Not all of one kind, since those tend to be one flaw."""
        shown: list[PositionRow] = []
        for row in self._positions:
            alike = sum((each.kind, each.stage) == (row.kind, row.stage) for each in shown)
            shown += [row] * (alike < _MOST_SHOWN_OF_A_KIND)
        return shown[:_MOST_POSITIONS_SHOWN]

    def _sections(self) -> list[Section]:
        if not any(row.differences for row in self._kinds):
            return [*match_text.own_metrics(self._own, self._confidence)]
        worst = [self._position_text(*each) for each in enumerate(self._worst(), 1)]
        heading = (
            "The worst decisions found, each measured again on fresh deals of the hidden cards. "
            f"positions.csv has all {len(self._positions)}."
        )
        own = match_text.own_metrics(self._own, self._confidence)
        return [self._kinds_text(), *own, *[heading] * bool(worst), *worst]
