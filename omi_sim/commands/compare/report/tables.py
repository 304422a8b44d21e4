"""Builds the data tables of a comparison, from which its sentences, text and charts are made."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, make_dataclass
from typing import NamedTuple

from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.report import effect_rows
from omi_sim.commands.compare.report.effect_rows import Answer, AnswerRow, EffectRow, OfMatch
from omi_sim.commands.compare.variants import Variant
from omi_sim.game.rules import setting_text
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import CARDS, CLOSENESS, PANEL_METRICS, QUESTIONS, SCORE_GAP, Question
from omi_sim.metrics.standard import LENGTH
from omi_sim.render import match_tables
from omi_sim.render.match_tables import (
    Bar,
    Distribution,
    Histograms,
    Standing,
    bar_rows,
    distribution_rows,
)
from omi_sim.render.roles import RoleRow, Roles, TokenRow
from omi_sim.render.tables import Table
from omi_sim.render.terms import Terms
from omi_sim.runs.plan import BASE, Match
from omi_sim.runs.progress import Progress
from omi_sim.stats import differences, rankings
from omi_sim.stats.matches import match_sums

_MOST_DETAILED = 2  # A curve with more variants than this is described as a whole.


@dataclass(frozen=True)
class VariantRow(OfMatch):
    """Says how the main line-up's games went under one set of rules."""

    rules: str
    target: int
    matching: str | None
    games: int
    hands: int
    unfinished: int
    ranking: str
    ranking_changed: bool


@dataclass(frozen=True)
class CurvePoint:
    variant: str
    switch: str
    value: str


class _MainLineUp(NamedTuple):
    """Holds the main line-up's results in one match."""

    standings: list[Standing]
    histograms: Histograms
    roles: Roles


def _main_line_up(plan: ComparePlan, progress: Progress, match: Match) -> _MainLineUp:
    labels, confidence = plan.labels(plan.line_ups[0]), plan.options.confidence
    base, sums = (match_sums(plan, progress, "main", x) for x in (plan.matches[0], match))
    ranked = {entrant: labels[entrant] for entrant in rankings.ranking(sums)}
    standings = [
        match_tables.standing(sums, entrant, plan.bot_labelled(x), match.rules.sides, confidence)
        for entrant, x in ranked.items()
    ]
    histograms = match_tables.histograms_of(sums, labels, rankings.ranking(base))
    return _MainLineUp(standings, histograms, Roles(match.rules, sums, ranked, confidence))


@functools.cache
def _with_match_columns(kind: type) -> type:
    """Returns a kind of row that has the columns of `OfMatch`, and then those of `kind`."""
    return make_dataclass(f"Variant{kind.__name__}", [], bases=(kind, OfMatch), frozen=True)


def _variant_rows(plan: ComparePlan, progress: Progress) -> Iterator[VariantRow]:
    labels = plan.labels(plan.line_ups[0])
    level = differences.adjusted(plan.options.confidence, len(plan.variant_matches))
    matching = {variant.name: variant.matching for variant in plan.variants}
    if plan.base_target:
        matching[BASE] = "matched"
    for match in plan.matches:
        base, sums = (match_sums(plan, progress, "main", x) for x in (plan.base_of(match), match))
        yield VariantRow(
            match.name,
            match.length_matched,
            match.rules.as_text(),
            match.rules.target,
            matching.get(match.name),
            sums.games.total("games"),
            sums.games.total("hands"),
            sums.games.total("unfinished"),
            " > ".join(labels[entrant] for entrant in rankings.ranking(sums)),
            rankings.has_reversal(base, sums, level),
        )


class Comparison:
    """Holds a comparison's tables, and looks up their rows."""

    def __init__(self, plan: ComparePlan, progress: Progress) -> None:
        self.plan = plan
        self.varied = [variant for variant in plan.variants if variant.varied]
        few = len(self.varied) <= _MOST_DETAILED
        # These variants get sentences, a table and a chart of their own.
        self.detailed = [variant for variant in plan.variants if few or not variant.varied]
        self.effects = effect_rows.mixed_effects(plan, progress)
        self.panel = effect_rows.panel_effects(plan, progress)
        self.own_metrics = [metric for metric in self.panel.metrics if metric not in PANEL_METRICS]
        self.variants = Table(VariantRow, _variant_rows(plan, progress))
        self.main = {match.title: _main_line_up(plan, progress, match) for match in plan.matches}
        self.terms = Terms.of(*plan.given_rules)
        # Each question that this run can answer has the first of its metrics that was measured.
        # One that suits all the rules comes before the others.
        self.questions: dict[Question, Metric] = {}
        for question in QUESTIONS:
            if measured := [x for x in question.metrics if effect_rows.row_for(x, self.panel.rows)]:
                self.questions[question] = max(
                    measured, key=lambda x: all(map(x.applies, plan.given_rules))
                )

    def _stacked(
        self, kind: type, rows_of: Callable[[_MainLineUp], Iterable[object]]
    ) -> Table[object]:
        """Returns one table of the rows of all matches, each marked with its match."""
        marked = _with_match_columns(kind)
        rows = (
            marked(match.name, match.length_matched, **vars(row))
            for match in self.plan.matches
            for row in rows_of(self.main[match.title])
        )
        return Table(marked, rows)

    def tables(self) -> dict[str, Table[object]]:
        """Returns the tables under their public names."""
        curves = (
            CurvePoint(variant.name, switch, setting_text(value))
            for variant in self.varied
            for switch, value in variant.varied.items()
        )
        optional = {
            "roles": self._stacked(RoleRow, lambda x: x.roles.roles),
            "tokens": self._stacked(TokenRow, lambda x: x.roles.tokens),
        }
        return {
            "effects": self.effects.rows,
            "variants": self.variants,
            "curves": Table(CurvePoint, curves),
            "standings": self._stacked(Standing, lambda x: x.standings),
            "distributions": self._stacked(Distribution, lambda x: distribution_rows(x.histograms)),
            "histograms": self._stacked(Bar, lambda x: bar_rows(x.histograms)),
            "panel": self.panel.rows,
            "answers": Table(AnswerRow, effect_rows.answer_rows(self.panel.rows, self.questions)),
        } | {name: table for name, table in optional.items() if table}

    @functools.cached_property
    def columns(self) -> dict[Metric, Question]:
        """The answer has a column for each question, the score gap and each user's metric."""
        columns = {}
        for question, metric in self.questions.items():
            columns[metric] = question
            if question is CLOSENESS and effect_rows.row_for(SCORE_GAP, self.panel.rows):
                columns[SCORE_GAP] = Question("score gap", (SCORE_GAP,), ("wider", "narrower"))
        own = {x: Question(x.name, (x,), ("higher", "lower")) for x in self.own_metrics}
        return columns | own

    def described(self, matched: bool) -> list[Metric]:
        """Returns the metrics that the findings describe. A matched length needs no verdict."""
        return [x for x in self.columns if not (matched and x in (CARDS, LENGTH))]

    def answer(self, metric: Metric, variant: Variant, matched: bool) -> Answer:
        return Answer.on(metric, self.panel.of(variant, matched))

    def length_miss(self, variant: Variant, matched: bool) -> float:
        """Returns how much longer a variant's games are than they were meant to be, as a share.

        That is measured in the line-up whose games the lengths are matched in.
        """
        options = self.plan.options
        rows: Sequence[EffectRow] = self.effects.of(variant, matched)
        metric = CARDS if options.length_unit == "cards" else LENGTH
        if self.plan.is_in_depth:
            rows = self.answer(metric, variant, matched).primary
        row = effect_rows.row_for(metric, rows)
        aim = row and (options.match_length or row.base)
        return row.value / aim - 1 if row and row.value and aim else 0.0

    def summary(self, name: str, length_matched: bool) -> VariantRow:
        key = name, length_matched
        return next(row for row in self.variants if (row.variant, row.length_matched) == key)

    def mixed_rows(self, variant: Variant, matched: bool) -> list[EffectRow]:
        """Returns a variant's effects at the mixed tables. Its others are in the panel too."""
        rows = self.effects.of(variant, matched)
        return [row for row in rows if self.effects.metric(row).purpose == "main"]
