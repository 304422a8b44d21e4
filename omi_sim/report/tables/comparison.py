"""The tables of a comparison."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from omi_sim.game.rules import setting_text
from omi_sim.metrics.standard import SKILL
from omi_sim.report.tables import match as match_rows
from omi_sim.report.tables.match import Bar, Distribution, Standing
from omi_sim.report.tables.rows import Table
from omi_sim.runs.plan import Match, Plan, match_title
from omi_sim.runs.progress import Progress
from omi_sim.stats import differences, effects, rankings
from omi_sim.stats.effects import Effect, match_sums
from omi_sim.stats.intervals import Estimate
from omi_sim.stats.length_search import LENGTH_PROMISED

NO_SKILL_GAP = "the stronger bot is no better than the weaker under one of the two rules"
_LITTLE_SKILL = 0.1


@dataclass(frozen=True)
class OfMatch:
    """The columns that say which rules a row is about."""

    variant: str
    length_matched: bool

    @property
    def title(self) -> str:
        """Of those rules."""
        return match_title(self.variant, self.length_matched)


@dataclass(frozen=True)
class EffectRow(OfMatch):
    """One metric under the base rules and under a variant."""

    target: int
    metric: str
    bot: str | None
    base: float | None
    base_low: float | None
    base_high: float | None
    value: float | None
    value_low: float | None
    value_high: float | None
    difference: float | None
    low: float | None
    high: float | None
    tolerance: float | None
    verdict: str
    paired: bool
    unfinished: float
    length_gap: float
    note: str | None


@dataclass(frozen=True)
class VariantRow(OfMatch):
    """How the main line-up's games went under one set of rules."""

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
    """The value of one varied switch in one variant."""

    variant: str
    switch: str
    value: str


@dataclass(frozen=True)
class VariantStanding(Standing, OfMatch):
    """A standing under one set of rules."""


@dataclass(frozen=True)
class VariantDistribution(Distribution, OfMatch):
    """A distribution under one set of rules."""


@dataclass(frozen=True)
class VariantBar(Bar, OfMatch):
    """A histogram's bar under one set of rules."""


class ComparisonTables(NamedTuple):
    """By name."""

    effects: Table[EffectRow]
    variants: Table[VariantRow]
    curves: Table[CurvePoint]
    standings: Table[VariantStanding]
    distributions: Table[VariantDistribution]
    histograms: Table[VariantBar]


def _shows_no_skill(skill: Estimate) -> bool:
    """With enough games to tell."""
    return None not in skill and (skill.low or 0) <= 0 and (skill.high or 0) < _LITTLE_SKILL


def _note(effect: Effect, plan: Plan, match: Match) -> str | None:
    metric, notes = effect.metric, []
    if not effect.paired:
        notes.append("not compared: par differs" if metric.depends_on_players else "not paired")
    if effect.unfinished and metric.feels_unfinished_games:
        share = f"up to {100 * effect.unfinished:.3g}% of games"
        if metric.measures[1] == "finished":
            notes.append(f"leaves out the unfinished, {share}")
        else:
            notes.append(f"{share} were cut off with no winner")
    if metric.without_target and not effects.both_have_targets(plan, match):
        notes.append(metric.without_target)
    if metric is SKILL and any(map(_shows_no_skill, (effect.base, effect.value))):
        notes.append(NO_SKILL_GAP)
    is_off_length = metric.purpose != "main" and abs(effect.length_gap) > LENGTH_PROMISED
    if match.length_matched and is_off_length:
        notes.append(
            f"its own games differ in length by {effect.length_gap:+.0%}: the target suits the "
            "main line-up"
        )
    return "; ".join(notes) or None


def _effect_rows(plan: Plan, progress: Progress) -> Iterator[EffectRow]:
    labels = plan.labels(plan.line_ups[0])
    for match, effect in effects.all_effects(plan, progress):
        yield EffectRow(
            match.name,
            match.length_matched,
            match.rules.target,
            effect.metric.name,
            None if effect.entrant is None else labels[effect.entrant],
            *effect.base,
            *effect.value,
            *effect.difference,
            effect.tolerance,
            differences.verdict(effect.difference, effect.tolerance),
            effect.paired,
            effect.unfinished,
            effect.length_gap,
            _note(effect, plan, match),
        )


def _variant_rows(plan: Plan, progress: Progress) -> Iterator[VariantRow]:
    labels, matches = plan.labels(plan.line_ups[0]), plan.matches
    base = match_sums(plan, progress, "main", matches[0])
    level = differences.adjusted(plan.options.confidence, len(matches) - 1)
    matching = {variant.name: variant.matching for variant in plan.variants}
    for match in matches:
        sums = match_sums(plan, progress, "main", match)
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


def comparison_tables(plan: Plan, progress: Progress) -> ComparisonTables:
    """Of all the plan's matches."""
    labels, confidence = plan.labels(plan.line_ups[0]), plan.options.confidence
    order = rankings.ranking(match_sums(plan, progress, "main", plan.matches[0]))
    standings, summaries, bars = [], [], []
    for match in plan.matches:
        sums, which = match_sums(plan, progress, "main", match), (match.name, match.length_matched)
        for entrant in rankings.ranking(sums):
            own = match_rows.standing(
                sums, entrant, labels[entrant], match.rules.players, confidence
            )
            standings.append(VariantStanding(*which, **vars(own)))
        own_summaries, own_bars = match_rows.distributions(sums, labels, order)
        summaries += [VariantDistribution(*which, **vars(row)) for row in own_summaries]
        bars += [VariantBar(*which, **vars(row)) for row in own_bars]
    curves = (
        CurvePoint(variant.name, switch, setting_text(value))
        for variant in plan.variants
        for switch, value in variant.varied.items()
    )
    return ComparisonTables(
        Table(EffectRow, _effect_rows(plan, progress)),
        Table(VariantRow, _variant_rows(plan, progress)),
        Table(CurvePoint, curves),
        Table(VariantStanding, standings),
        Table(VariantDistribution, summaries),
        Table(VariantBar, bars),
    )
