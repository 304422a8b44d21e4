"""Writes the findings on many settings: which way a curve goes, and which setting is best."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from omi_sim.commands.compare.length_matching import LENGTH_PROMISED
from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.report import phrases
from omi_sim.commands.compare.report.effect_rows import EffectRow, are_disjoint, grouped
from omi_sim.commands.compare.report.phrases import direction, sentence
from omi_sim.commands.compare.report.tables import Comparison
from omi_sim.commands.compare.variants import Variant
from omi_sim.game.rules import setting_text
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import LENGTH_QUESTION, PANEL_BY_NAME, merit
from omi_sim.metrics.standard import SKILL
from omi_sim.render.layout import MOST_NAMED, listed

_NO_DIFFERENCE = "no difference between the settings is clear"

# A series has one metric's row for each setting, under the name of each line-up that measured it.
Series = dict[str, list[EffectRow]]


def _primary(series: Series) -> list[str]:
    """Returns the line-ups of trained players, or all line-ups if there are none."""
    return [x for x in series if PANEL_BY_NAME[x].is_trained] or list(series)


def _differ(one: EffectRow, other: EffectRow) -> bool:
    """Tells whether two changes surely differ, and by more than the tolerance."""
    gap = abs((one.difference or 0) - (other.difference or 0))
    return are_disjoint(one, other) and gap > (one.tolerance or 0)


def _directions(rows: list[EffectRow]) -> set[bool]:
    """Returns the directions of all sure steps from a setting to a later one. True is a fall."""
    steps = [(a, b) for a, b in itertools.combinations(rows, 2) if _differ(a, b)]
    return {(b.difference or 0) < (a.difference or 0) for a, b in steps}


class _Trend(NamedTuple):
    """Says which way a curve goes, up to any `turn`. `falls` is None if it turns more than once."""

    falls: bool | None
    turn: str = ""

    @classmethod
    def of(cls, rows: list[EffectRow]) -> "_Trend | None":
        if len(directions := _directions(rows)) < 2:
            return cls(directions.pop()) if directions else None
        for falls, extreme in ((True, min), (False, max)):
            turn = rows.index(extreme(rows, key=lambda row: row.difference or 0))
            if (_directions(rows[: turn + 1]), _directions(rows[turn:])) == ({falls}, {not falls}):
                return cls(falls, rows[turn].variant)
        return cls(None)

    def words(self, metric: Metric) -> str:
        if self.falls is None:
            return f"the curve of {metric.wording.label} goes up and down"
        if self.turn:
            extreme = "lowest" if self.falls else "highest"
            return f"{metric.wording.label} is {extreme} near {self.turn}"
        return direction(metric, self.falls)


def _is_surely_better(one: EffectRow, other: EffectRow, score: Callable[[float], float]) -> bool:
    def merits(row: EffectRow) -> list[float]:
        low, high = ((row.base or 0) + (end or 0) for end in (row.low, row.high))
        return [score(level) for level in (low, high, max(low, min(0.0, high)))]

    return min(merits(one)) > max(merits(other))


def _with_base(rows: list[EffectRow], plan: ComparePlan, matched: bool) -> list[EffectRow]:
    """Adds a row for the base rules if there is none, since the base may be the best of all."""
    if any(row.is_of_the_base for row in rows):
        return rows
    target = plan.base_target if matched else None
    base = replace(rows[0], variant="the base", length_matched=bool(target), target=target or 0)
    return [replace(base, value=base.base, difference=0.0, low=0.0, high=0.0), *rows]


class _Best(NamedTuple):
    """This is the best setting, and the others that are not surely worse."""

    row: EffectRow
    rivals: list[str]

    @classmethod
    def of(cls, rows: list[EffectRow], score: Callable[[float], float]) -> "_Best | None":
        """Returns None if the best setting is not surely better than any other."""
        best = max(rows, key=lambda row: score(row.value or 0))
        beaten = [row for row in rows if _is_surely_better(best, row, score)]
        if not any(_differ(row, best) for row in beaten):
            return None
        return cls(best, [row.variant for row in rows if row is not best and row not in beaten])


def _which_gives(bests: list[_Best], line_ups: int) -> str:
    """Returns the subject and verb of a clause on the best setting, given each line-up's best."""
    shared = [x for x in bests if all(x.row.variant in (y.row.variant, *y.rivals) for y in bests)]
    if not shared:
        return "it depends on who plays which gives"
    row = shared[0].row
    name = f"{row.variant} played to {row.target:,}" if row.length_matched else row.variant
    is_sure = len(bests) == line_ups and not any(x.rivals for x in bests)
    return f"{name} {'gives' if is_sure else 'may give'}"


@dataclass(frozen=True)
class _Settings:
    """Writes the clauses on several variants together, either as given or at equal length."""

    comparison: Comparison
    variants: Sequence[Variant]
    matched: bool

    def _series(self, metric: Metric) -> Series:
        answers = (self.comparison.answer(metric, each, self.matched) for each in self.variants)
        return grouped((row.line_up, row) for x in answers for row in x.rows if row.low is not None)

    def _qualified(self, clause: str, metric: Metric, shown_by: list[str], series: Series) -> str:
        if metric is SKILL and shown_by != _primary(series):
            return f"{clause}, at least against {phrases.opponents(self.comparison.plan, shown_by)}"
        return clause

    def on_trends(self) -> list[str]:
        clauses, dependent = [], []
        for metric in self.comparison.described(self.matched):
            series = self._series(metric)
            trends = {name: trend for name, rows in series.items() if (trend := _Trend.of(rows))}
            primary = [name for name in _primary(series) if name in trends]
            if len({x.falls for x in trends.values()}) > 1 or len({trends[x] for x in primary}) > 1:
                dependent.append(metric)
            elif primary:
                words = trends[primary[0]].words(metric)
                clauses.append(self._qualified(words, metric, primary, series))
        return [*clauses, phrases.depends(dependent)] if dependent else clauses

    def _aims(self) -> Iterator[tuple[str, Metric, Callable[[float], float]]]:
        for metric in self.comparison.described(self.matched):
            question = self.comparison.columns[metric]
            if question.best:
                yield question.best, metric, functools.partial(merit, metric)
            elif question is LENGTH_QUESTION:
                yield "the longest games", metric, operator.pos
                yield "the shortest games", metric, operator.neg
            elif metric in self.comparison.own_metrics:
                yield f"the most {metric.name}", metric, operator.pos
                yield f"the least {metric.name}", metric, operator.neg

    def on_best(self) -> list[str]:
        """Returns clauses that name the best setting on each question."""
        plan, found = self.comparison.plan, []
        for aim, metric, score in self._aims():
            series = self._series(metric)
            rows = [_with_base(series[x], plan, self.matched) for x in _primary(series)]
            if bests := [best for own in rows if (best := _Best.of(own, score))]:
                found.append((_which_gives(bests, len(rows)), aim))
        return [f"{gives} {listed(aims)}" for gives, aims in grouped(found).items()]

    def on_all_alike(self) -> Iterator[str]:
        """Yields a clause on the metrics that every setting moves the same way from the base."""
        clauses = []
        for metric in self.comparison.described(self.matched):
            series = self._series(metric)
            verdicts = {name: [row.verdict for row in series[name]] for name in _primary(series)}
            alike = grouped(
                (own[0], name)
                for name, own in verdicts.items()
                if own in (["higher"] * len(self.variants), ["lower"] * len(self.variants))
            )
            if len(alike) == 1:
                ((verdict, names),) = alike.items()
                change = direction(metric, verdict == "lower")
                clauses.append(self._qualified(change, metric, names, series))
        if clauses:
            yield sentence("At every setting, compared with the base", clauses)


def _on_limits(comparison: Comparison) -> Iterator[str]:
    rows = *comparison.effects.rows, *comparison.panel.rows
    endless = {row.variant for row in rows if row.is_distorted and not row.length_matched}
    reranked = {row.variant for row in comparison.variants if row.ranking_changed}
    impossible = {x.name for x in comparison.varied if x.matching == "impossible"}
    matched = (x for x in comparison.varied if x.matched_target)
    missed = {x.name for x in matched if abs(comparison.length_miss(x, True)) > LENGTH_PROMISED}
    for remark, names in (
        ("This leaves out games that do not end, with", endless),
        ("The bots' ranking changes with", reranked),
        ("No target restores the length with", impossible),
        (f"The length is still off by over {LENGTH_PROMISED:.0%} with", missed),
    ):
        if settings := [x.name for x in comparison.varied if x.name in names]:
            yield f"{remark} {listed(settings, MOST_NAMED)}."
    if any(variant.matching == "fixed" for variant in comparison.varied):
        yield "A fixed number of hands cannot be brought to equal length."


def on_settings(comparison: Comparison) -> list[str]:
    """Returns the paragraphs on --vary: the curve of one numeric switch, or the best settings."""
    variants = comparison.varied
    switch, *others = variants[0].varied
    opening = f"Over {len(variants)} settings of {listed([switch, *others])}"
    is_curve = not others and all(type(x.varied[switch]) in (int, float) for x in variants)
    if switch == "hands" and any(x.rules.hands == 0 for x in variants):
        is_curve = False  # hands=0 means playing to a target, so it is not a point on the curve.
    if is_curve:
        variants = sorted(variants, key=lambda variant: variant.varied[switch])
        least, most = (setting_text(variants[end].varied[switch]) for end in (0, -1))
        opening = f"As {switch} rises from {least} to {most}"

    def found(opening: str, matched: bool) -> str:
        settings = _Settings(comparison, variants, matched)
        clauses = settings.on_trends() if is_curve else settings.on_best()
        return " ".join([sentence(opening, clauses or [_NO_DIFFERENCE]), *settings.on_all_alike()])

    wanted, paragraphs = comparison.plan.wanted_length, []
    is_matched = any(variant.matched_target for variant in variants)
    if not (is_matched and wanted):
        paragraphs.append(found(opening, False))
    if is_matched and not wanted:
        paragraphs.append(found("When each is played to a target that restores the length", True))
    elif is_matched and is_curve:  # a later paragraph names the best of all the variants
        paragraphs.append(found(f"{opening} in games of {wanted}", True))
    if limits := " ".join(_on_limits(comparison)):
        paragraphs.append(limits)
    return paragraphs


def on_best_game(comparison: Comparison) -> str:
    variants = comparison.plan.variants
    left_out = listed((each.name for each in variants if not each.matched_target), MOST_NAMED)
    opening = f"Of the games of {comparison.plan.wanted_length}"
    opening += f", without {left_out}" if left_out else ""
    return sentence(opening, _Settings(comparison, variants, True).on_best() or [_NO_DIFFERENCE])
