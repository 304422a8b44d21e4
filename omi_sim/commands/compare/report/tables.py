"""Builds the data tables of a comparison."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.report.answers import AnswerRow, Answers
from omi_sim.commands.compare.report.effect_rows import (
    EffectRow,
    Effects,
    OfMatch,
    PanelRow,
    effect_rows,
    panel_rows,
)
from omi_sim.commands.compare.variants import Variant
from omi_sim.game.rules import setting_text
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.standard import METRICS
from omi_sim.render import match_tables
from omi_sim.render.match_tables import Bar, Distribution, Standing
from omi_sim.render.tables import Table
from omi_sim.runs.plan import BASE
from omi_sim.runs.progress import Progress
from omi_sim.stats import differences, rankings
from omi_sim.stats.matches import match_sums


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
    """Holds the value of one varied switch in one variant."""

    variant: str
    switch: str
    value: str


@dataclass(frozen=True)
class VariantStanding(Standing, OfMatch):
    """Holds an entrant's standing under one set of rules."""


@dataclass(frozen=True)
class VariantDistribution(Distribution, OfMatch):
    """Holds a distribution's summary under one set of rules."""


@dataclass(frozen=True)
class VariantBar(Bar, OfMatch):
    """Holds one bar of a histogram under one set of rules."""


class ComparisonTables(NamedTuple):
    """Holds a comparison's tables, under their public names."""

    effects: Table[EffectRow]
    variants: Table[VariantRow]
    curves: Table[CurvePoint]
    standings: Table[VariantStanding]
    distributions: Table[VariantDistribution]
    histograms: Table[VariantBar]
    panel: Table[PanelRow]
    answers: Table[AnswerRow]


class Compared(NamedTuple):
    """Holds everything that a comparison's sentences, text and charts are made from."""

    plan: ComparePlan
    tables: ComparisonTables
    effects: Effects[EffectRow]
    answers: Answers

    def summary(self, name: str, length_matched: bool) -> VariantRow:
        """Returns the row of the `variants` table for these rules."""
        key = name, length_matched
        return next(row for row in self.tables.variants if (row.variant, row.length_matched) == key)

    def mixed_rows(self, variant: Variant, matched: bool) -> list[EffectRow]:
        """Returns a variant's effects at the mixed tables. Its others are in the panel too."""
        rows = self.effects.of(variant, matched)
        return [row for row in rows if self.effects.metric(row).purpose == "main"]

    @property
    def own_metrics(self) -> list[Metric]:
        """Returns the metrics that the user gave with --metric."""
        return [metric for metric in self.effects.metrics if metric not in METRICS]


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
            bool(rankings.reversals(base, sums, level)),
        )


def comparison_tables(plan: ComparePlan, progress: Progress) -> ComparisonTables:
    """Builds the tables from all the plan's matches."""
    labels, confidence = plan.labels(plan.line_ups[0]), plan.options.confidence
    order = rankings.ranking(match_sums(plan, progress, "main", plan.matches[0]))
    standings, summaries, bars = [], [], []
    for match in plan.matches:
        sums, which = match_sums(plan, progress, "main", match), (match.name, match.length_matched)
        for entrant in rankings.ranking(sums):
            own = match_tables.standing(
                sums, entrant, labels[entrant], match.rules.players, confidence
            )
            standings.append(VariantStanding(*which, **vars(own)))
        own_summaries, own_bars = match_tables.distributions(sums, labels, order)
        summaries += [VariantDistribution(*which, **vars(row)) for row in own_summaries]
        bars += [VariantBar(*which, **vars(row)) for row in own_bars]
    curves = (
        CurvePoint(variant.name, switch, setting_text(value))
        for variant in plan.variants
        for switch, value in variant.varied.items()
    )
    panel = Table(PanelRow, panel_rows(plan, progress))
    return ComparisonTables(
        Table(EffectRow, effect_rows(plan, progress)),
        Table(VariantRow, _variant_rows(plan, progress)),
        Table(CurvePoint, curves),
        Table(VariantStanding, standings),
        Table(VariantDistribution, summaries),
        Table(VariantBar, bars),
        panel,
        Table(AnswerRow, Answers(panel).rows()),
    )
