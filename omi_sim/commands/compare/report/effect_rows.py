"""Builds and looks up the rows of a comparison's `effects`, `panel` and `answers` tables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from omi_sim.commands.compare import effects
from omi_sim.commands.compare.effects import Effect
from omi_sim.commands.compare.length_matching import LENGTH_PROMISED
from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.variants import Variant
from omi_sim.engine.scores import has_target
from omi_sim.learning.schedule import FOR_POINTS
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import (
    MARGIN_IN_TRICKS,
    PANEL_BY_NAME,
    PANEL_METRICS,
    RELEARNING,
    SEAT_SPREAD,
    Question,
)
from omi_sim.metrics.standard import SKILL
from omi_sim.render.tables import Table
from omi_sim.runs.plan import Match
from omi_sim.runs.progress import Progress
from omi_sim.stats import differences
from omi_sim.stats.intervals import Estimate

_NO_SKILL_GAP = "the stronger bot is no better than the weaker under one of the two rules"
_SAME_RULES = "these are the base rules"
_NOTHING_TO_LEARN = "this run's trained players do not see how a game ends, so this tests nothing"
_IGNORES_PENALTY = "this older run left the penalty out of a trick's worth, so run it again"
_HOW_GAMES_END = {"target", "finish", "hands", "max_hands"}
_MATCHED_AMONG = {
    "main": "the main line-up",
    "first_lead": "the line-up `equals`",
    "trained_equals": "the line-up `trained_equals`",
}
_LITTLE_SKILL = 0.1
_MANY_UNFINISHED = 0.01


@dataclass(frozen=True)
class OfMatch:
    """Holds the columns that say which match a row is about."""

    variant: str
    length_matched: bool


@dataclass(frozen=True)
class EffectRow(OfMatch):
    """Holds one metric under the base rules and under a variant."""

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

    @property
    def has_moved(self) -> bool:
        return self.verdict in ("higher", "lower")

    @property
    def shows_no_skill(self) -> bool:
        """Tells whether the stronger and the weaker bot are too alike to measure skill."""
        return _NO_SKILL_GAP in (self.note or "") and not self.is_distorted

    @property
    def measures_nothing(self) -> bool:
        is_empty = any(x in (self.note or "") for x in (_NOTHING_TO_LEARN, _IGNORES_PENALTY))
        return self.is_distorted or self.shows_no_skill or is_empty

    @property
    def is_of_the_base(self) -> bool:
        """Tells whether the variant has the same rules as the base."""
        return _SAME_RULES in (self.note or "")

    @property
    def is_distorted(self) -> bool:
        """Tells whether so many games were unfinished that no sentence should quote this row."""
        return self.unfinished > _MANY_UNFINISHED


@dataclass(frozen=True)
class PanelRow(EffectRow):
    """Holds one metric's change for one line-up of the panel."""

    line_up: str


Row = TypeVar("Row", bound=EffectRow)
Key = TypeVar("Key")
Value = TypeVar("Value")


def grouped(pairs: Iterable[tuple[Key, Value]]) -> dict[Key, list[Value]]:
    """Lists the values under each key, keeping the order in which they come."""
    groups: dict[Key, list[Value]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def _shows_no_skill(skill: Estimate) -> bool:
    """Tells whether skill may be 0, and enough games were played to show that it is small."""
    return None not in skill and (skill.low or 0) <= 0 and (skill.high or 0) < _LITTLE_SKILL


def _notes(effect: Effect, plan: ComparePlan, match: Match, purpose: str) -> Iterator[str]:
    metric = effect.metric
    if match.rules == plan.base_of(match).rules:
        yield _SAME_RULES
    if metric.depends_on_sides and match.rules.sides != plan.rules.sides:
        yield "not compared: par differs"
    elif match.rules.seating != plan.rules.seating:
        yield "not paired"
    if metric is SEAT_SPREAD and match.rules.sides != plan.rules.sides:
        yield "par differs, so the same spread matters more at the larger table"
    if effect.unfinished and metric.feels_unfinished_games:
        share = f"up to {100 * effect.unfinished:.3g}% of games"
        if metric.measures[1].startswith("finished"):
            yield f"leaves out the unfinished, {share}"
        else:
            yield f"{share} were cut off with no winner"
    if metric.without_target and not all(has_target(x.rules.as_view()) for x in (plan, match)):
        yield metric.without_target
    has_penalty = plan.rules.lost_trick_penalty or match.rules.lost_trick_penalty
    if metric is MARGIN_IN_TRICKS and has_penalty:
        yield _IGNORES_PENALTY  # or this would be its corrected form
    only_the_end = {*match.rules.differences(plan.rules)} <= _HOW_GAMES_END
    if metric is RELEARNING and only_the_end and plan.trainings[0].method == FOR_POINTS:
        yield _NOTHING_TO_LEARN
    if purpose == SKILL.purpose and any(map(_shows_no_skill, (effect.base, effect.value))):
        yield _NO_SKILL_GAP
    if match.length_matched and abs(effect.length_gap) > LENGTH_PROMISED:
        gap = f"its own games differ in length by {effect.length_gap:+.0%}"
        if purpose != plan.matched_among:
            yield f"{gap}: the target suits {_MATCHED_AMONG[plan.matched_among]}"
        elif match.rules.has_tokens:
            yield f"{gap}: no whole number of tokens comes nearer"
        elif plan.is_in_depth:
            yield f"{gap}: the pilot games found no nearer target"


def _row(effect: Effect, plan: ComparePlan, match: Match, purpose: str) -> EffectRow:
    notes = list(_notes(effect, plan, match, purpose))
    verdict = differences.verdict(effect.difference, effect.tolerance)
    return EffectRow(
        match.name,
        match.length_matched,
        match.rules.target,
        effect.metric.name,
        None if effect.entrant is None else plan.bots[plan.line_ups[0].bots[effect.entrant]].label,
        *effect.base,
        *effect.value,
        *effect.difference,
        effect.tolerance,
        "equivalent" if _SAME_RULES in notes else verdict,  # This needs no games to know.
        effect.paired,
        effect.unfinished,
        effect.length_gap,
        "; ".join(notes) or None,
    )


class Effects(Generic[Row]):
    """Looks up one table's rows by their rules, and holds the table's `metrics`."""

    def __init__(self, rows: Table[Row], metrics: Iterable[Metric]) -> None:
        self.rows = rows
        self.metrics = list(metrics)
        self._by_name = {metric.name: metric for metric in self.metrics}
        self._by_match = grouped(((row.variant, row.length_matched), row) for row in rows)

    def of(self, variant: Variant, matched: bool) -> list[Row]:
        """Returns a variant's rows, as given or at equal length, which may be the same rows."""
        return self._by_match.get((variant.name, matched and variant.matching != "same"), [])

    def on(self, metric: Metric, variant: Variant, matched: bool) -> list[Row]:
        """Returns those of a variant's rows that are about one metric."""
        return [row for row in self.of(variant, matched) if row.metric == metric.name]

    def metric(self, row: Row) -> Metric:
        return self._by_name[row.metric]

    def subject(self, row: Row) -> str:
        label = self.metric(row).wording.label
        return label if row.bot is None else f"{label} of {row.bot}"


def mixed_effects(plan: ComparePlan, progress: Progress) -> Effects[EffectRow]:
    found = effects.all_effects(plan, progress)
    rows = (_row(effect, plan, match, effect.metric.purpose) for match, effect in found)
    return Effects(Table(EffectRow, rows), effects.metrics_of(plan, progress))


def panel_effects(plan: ComparePlan, progress: Progress) -> Effects[PanelRow]:
    rows = (
        PanelRow(**vars(_row(effect, plan, match, line_up.purpose)), line_up=line_up.name)
        for match, line_up, effect in effects.panel_effects(plan, progress)
    )
    own = effects.own_panel_metrics(plan, progress) if plan.is_in_depth else []
    return Effects(Table(PanelRow, rows), [*PANEL_METRICS, *own])


def row_for(metric: Metric, rows: Iterable[Row]) -> Row | None:
    """Returns the first row about the metric, or None if it does not apply to these rules."""
    return next((row for row in rows if row.metric == metric.name), None)


@dataclass(frozen=True)
class AnswerRow(OfMatch):
    target: int
    question: str
    metric: str
    verdict: str
    least: float | None
    most: float | None
    line_ups: str


def are_disjoint(one: EffectRow, other: EffectRow) -> bool:
    """Tells whether two intervals do not overlap. All hold together, so the effects differ."""
    if one.low is None or one.high is None or other.low is None or other.high is None:
        return False
    return one.high < other.low or other.high < one.low


def _contradicts(other: PanelRow, moved: PanelRow) -> bool:
    """Tells whether `other` surely differs from `moved`, and rules out a change like its own.

    Such a change is one beyond the tolerance, in the direction that `moved` went.
    """
    if other.verdict == moved.verdict or not are_disjoint(other, moved):
        return False
    furthest = (other.high or 0) if moved.verdict == "higher" else -(other.low or 0)
    return furthest <= (other.tolerance or 0)


class Answer(NamedTuple):
    """Holds the panel's rows on one metric in one match, except those that measure nothing."""

    metric: Metric
    rows: list[PanelRow]
    is_whole: bool = True  # whether no line-up was left out

    @classmethod
    def on(cls, metric: Metric, rows: Iterable[PanelRow]) -> "Answer":
        """Builds the answer on a metric from all the panel's rows for one match."""
        own = cls(metric, [row for row in rows if row.metric == metric.name])
        if any(row.is_distorted for row in own.primary):  # the others alone would mislead
            return cls(metric, [], False)
        kept = [row for row in own.rows if not row.measures_nothing]
        return cls(metric, kept, kept == own.rows)

    @property
    def primary(self) -> list[PanelRow]:
        """Returns the trained players' rows, or all rows if there are no trained players."""
        return [row for row in self.rows if PANEL_BY_NAME[row.line_up].is_trained] or self.rows

    @property
    def verdict(self) -> str:
        """Returns the primary rows' verdict, or "depends" if line-ups differ in more than size."""
        moved = [row for row in self.rows if row.has_moved]
        if any(_contradicts(other, row) for row in moved for other in self.rows):
            return "depends"
        verdicts = {row.verdict for row in self.primary}
        if direction := verdicts & {"higher", "lower"}:
            return direction.pop()
        return "equivalent" if verdicts == {"equivalent"} else "inconclusive"

    @property
    def has_moved(self) -> bool:
        return self.verdict in ("higher", "lower")

    @property
    def quoted(self) -> list[PanelRow]:
        """Returns the rows whose sizes are shown beside the verdict."""
        rows = self.rows if self.verdict == "depends" else self.primary
        return [row for row in rows if row.difference is not None]

    @property
    def supporting(self) -> list[PanelRow]:
        verdict = self.verdict
        return [row for row in self.rows if verdict in (row.verdict, "depends")]


def answer_rows(
    panel: Iterable[PanelRow], questions: dict[Question, Metric]
) -> Iterator[AnswerRow]:
    by_match = grouped(((row.variant, row.length_matched, row.target), row) for row in panel)
    for match, rows in by_match.items():
        for question, metric in questions.items():
            answer = Answer.on(metric, rows)
            sizes = [row.difference or 0.0 for row in answer.quoted]
            ends = min(sizes, default=None), max(sizes, default=None)
            line_ups = " ".join(row.line_up for row in answer.supporting)
            yield AnswerRow(*match, question.name, metric.name, answer.verdict, *ends, line_ups)
