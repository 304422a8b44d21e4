"""Writes the findings on many settings: which way a curve goes, and which setting is best."""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.report import phrases
from omi_sim.commands.compare.report.effect_rows import EffectRow, are_apart, grouped, row_for
from omi_sim.commands.compare.report.phrases import direction, sentences
from omi_sim.commands.compare.report.tables import Compared, VariantRow
from omi_sim.commands.compare.variants import Variant
from omi_sim.game.rules import setting_text
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import MARGIN_IN_TRICKS, PANELLISTS
from omi_sim.metrics.standard import LENGTH, MARGIN
from omi_sim.render.layout import MOST_NAMED, listed

_NO_DIFFERENCE = "no line-up of the panel shows a clear difference between them"

# A series has one metric's row for each setting, under the name of each line-up that measured it.
Series = dict[str, list[EffectRow]]


def _leading(series: Series) -> list[str]:
    """Returns the line-ups of trained players, or all line-ups if there are none."""
    return [x for x in series if x in PANELLISTS and PANELLISTS[x].is_trained] or list(series)


def _differ(one: EffectRow, other: EffectRow) -> bool:
    """Tells whether two changes surely differ, and by more than the tolerance."""
    gap = abs((one.difference or 0) - (other.difference or 0))
    return are_apart(one, other) and gap > (one.tolerance or 0)


def _ways(rows: list[EffectRow]) -> set[bool]:
    """Returns the directions of all sure steps from a setting to a later one. True is a fall."""
    steps = [(a, b) for a, b in itertools.combinations(rows, 2) if _differ(a, b)]
    return {(b.difference or 0) < (a.difference or 0) for a, b in steps}


class _Trend(NamedTuple):
    """Says which way a curve goes, up to any `turn`. `falls` is None if it turns more than once."""

    falls: bool | None
    turn: str = ""

    @classmethod
    def of(cls, rows: list[EffectRow]) -> "_Trend | None":
        if len(ways := _ways(rows)) < 2:
            return cls(ways.pop()) if ways else None
        for falls, extreme in ((True, min), (False, max)):
            turn = rows.index(extreme(rows, key=lambda row: row.difference or 0))
            if (_ways(rows[: turn + 1]), _ways(rows[turn:])) == ({falls}, {not falls}):
                return cls(falls, rows[turn].variant)
        return cls(None)

    def words(self, metric: Metric) -> str:
        if self.falls is None:
            return f"the curve of {metric.wording.label} goes up and down"
        way = direction(metric, self.falls)
        return f"{way} up to {self.turn} and then the reverse" if self.turn else way


def _is_surely_better(one: EffectRow, other: EffectRow, merit: Callable[[float], float]) -> bool:
    def merits(row: EffectRow) -> list[float]:
        low, high = ((row.base or 0) + (end or 0) for end in (row.low, row.high))
        return [merit(level) for level in (low, high, max(low, min(0.0, high)))]

    return min(merits(one)) > max(merits(other))


def _with_base(rows: list[EffectRow], plan: ComparePlan, matched: bool) -> list[EffectRow]:
    """Adds a row for the base rules if there is none, since the base may be the best of all."""
    if any(row.is_of_the_base for row in rows):
        return rows
    target = plan.base_target if matched else None
    base = replace(rows[0], variant="the base", length_matched=bool(target), target=target or 0)
    return [replace(base, value=base.base, difference=0.0, low=0.0, high=0.0), *rows]


def _best(rows: list[EffectRow], merit: Callable[[float], float]) -> str | None:
    """Names the best setting, or returns None if it is not surely better than any other."""
    best = max(rows, key=lambda row: merit(row.value or 0))
    beaten = [row for row in rows if _is_surely_better(best, row, merit)]
    if not any(_differ(row, best) for row in beaten):
        return None
    rivals = [row.variant for row in rows if row is not best and row not in beaten]
    asides = [f"target {best.target:,}"] if best.length_matched else []
    if rivals:
        asides.append(f"not clearly ahead of {listed(rivals, 2)}")
    return f"{best.variant} ({'; '.join(asides)})" if asides else best.variant


@dataclass(frozen=True)
class _Settings:
    """Writes the clauses on several variants together, either as given or at equal length."""

    compared: Compared
    variants: Sequence[Variant]
    matched: bool

    def _mixed_rows(self, metric: Metric) -> list[EffectRow]:
        rows = (row_for(metric, self.compared.effects.of(x, self.matched)) for x in self.variants)
        return [row for row in rows if row and row.low is not None and not row.is_distorted]

    def _series(self, metric: Metric) -> Series:
        if metric in self.compared.own_metrics:
            return grouped((phrases.MIXED, row) for row in self._mixed_rows(metric))
        answers = (self.compared.answer(metric, each, self.matched) for each in self.variants)
        return grouped((row.line_up, row) for x in answers for row in x.rows if row.low is not None)

    def _told(self) -> Iterator[tuple[Metric, Series]]:
        for metric in (*self.compared.own_metrics, *self.compared.told(self.matched)):
            yield metric, self._series(metric)

    def _where(self, line_ups: Sequence[str]) -> str:
        if phrases.MIXED in line_ups:
            return f"at {phrases.MIXED}"
        return f"for {phrases.whom(self.compared.plan, line_ups)}"

    def _aside(self, metric: Metric, trend: _Trend) -> str:
        """Returns a remark if another measure of the same thing goes steadily the other way."""
        if metric is MARGIN_IN_TRICKS:
            series, words = self._series(MARGIN), phrases.AS_A_SHARE
            rows = [row for name in _leading(series) for row in series[name]]
        else:
            rows, words = self._mixed_rows(metric), phrases.AT_MIXED_TABLES
        is_reversed = metric.purpose == "main" and _Trend.of(rows) == _Trend(not trend.falls)
        return f"; {words}" if is_reversed and trend == _Trend(bool(trend.falls)) else ""

    def on_trends(self) -> list[str]:
        clauses, dependent = [], []
        for metric, series in self._told():
            trends = {name: trend for name, rows in series.items() if (trend := _Trend.of(rows))}
            if len({trend.falls for trend in trends.values()}) > 1:
                groups = grouped((trend, name) for name, trend in trends.items())
                ways = "; ".join(f"{self._where(y)}, {x.words(metric)}" for x, y in groups.items())
                dependent.append(phrases.depends(metric, ways))
                continue
            groups = grouped((trends[name], name) for name in _leading(series) if name in trends)
            for trend, names in groups.items():
                clause = trend.words(metric)
                if len(names) == 1:
                    first, *_, last = series[names[0]]
                    levels = phrases.from_to(metric, first.value, last.value)
                    clause += f" ({levels}{self._aside(metric, trend)})"
                clauses.append((self._where(names), clause))
        return [f"{where}, {listed(own)}" for where, own in grouped(clauses).items()] + dependent

    def on_best(self) -> list[str]:
        """Returns clauses naming the best setting on each question, for each leading line-up."""
        compared, clauses = self.compared, []
        aims = [(x.best, metric, x.merit) for x, metric in compared.asked.items() if x.best]
        for metric in compared.own_metrics if self.matched else [*compared.own_metrics, LENGTH]:
            aims.append((f"the most {metric.wording.label}", metric, operator.pos))
            aims.append((f"the least {metric.wording.label}", metric, operator.neg))
        for aim, metric, merit in aims:
            series = self._series(metric)
            rows = {x: _with_base(series[x], compared.plan, self.matched) for x in _leading(series)}
            for best, names in grouped((_best(rows[name], merit), name) for name in rows).items():
                if best:
                    clauses.append((self._where(names), f"{best} gives {aim}"))
        return [f"{where}, {'; '.join(own)}" for where, own in grouped(clauses).items()]

    def on_all_alike(self) -> Iterator[str]:
        """Yields clauses on the metrics that every setting moves the same way from the base."""
        clauses = []
        for metric, series in self._told():
            verdicts = {name: [row.verdict for row in series[name]] for name in _leading(series)}
            for verdict in ("higher", "lower"):
                if alike := [x for x in verdicts if verdicts[x] == [verdict] * len(self.variants)]:
                    clauses.append((self._where(alike), direction(metric, verdict == "lower")))
        for where, own in grouped(clauses).items():
            yield f"{where}, {listed(own)} than in the base at every setting"


def _on_limits(compared: Compared) -> Iterator[str]:
    names = {variant.name for variant in compared.varied}
    given = (x for x in (*compared.effects.rows, *compared.panel.rows) if not x.length_matched)
    endless = {row.variant for row in given if row.is_distorted}
    summaries = [row for row in compared.variants if row.variant in names]
    remarks: dict[str, Callable[[VariantRow], bool]] = {
        "the summary leaves out games that do not end, with": lambda row: row.variant in endless,
        f"at {phrases.MIXED}, the bots' ranking changes with": lambda row: row.ranking_changed,
        "no target restores the length with": lambda row: row.matching == "impossible",
    }
    for remark, applies in remarks.items():
        if where := dict.fromkeys(row.variant for row in summaries if applies(row)):
            yield f"{remark} {listed(where, MOST_NAMED)}"
    yield from phrases.on_pairing(compared.plan.rules, [each.rules for each in compared.varied])


def on_settings(compared: Compared) -> list[str]:
    """Returns the paragraphs on --vary: the curve of one numeric switch, or the best settings."""
    variants = compared.varied
    switch, *others = variants[0].varied
    opening = f"Over {len(variants)} settings of {listed([switch, *others])}"
    is_curve = not others and all(type(x.varied[switch]) in (int, float) for x in variants)
    if switch == "hands" and any(x.rules.hands == 0 for x in variants):
        is_curve = False  # hands=0 means playing to a target, so it is not a point on the curve.
    if is_curve:
        variants = sorted(variants, key=lambda variant: variant.varied[switch])
        ends = (setting_text(variants[end].varied[switch]) for end in (0, -1))
        opening += ", as it rises from {} to {}".format(*ends)

    def found(matched: bool) -> list[str]:
        settings = _Settings(compared, variants, matched)
        clauses = settings.on_trends() if is_curve else settings.on_best()
        return [*settings.on_all_alike(), *clauses] or [_NO_DIFFERENCE]

    limits = list(_on_limits(compared))
    targets = [variant.matched_target for variant in variants if variant.matched_target]
    if not targets:
        return [sentences(opening, found(False) + limits)]
    form = f"at equal length (targets from {min(targets):,} to {max(targets):,})"
    if compared.plan.options.match_length:
        # The best settings are named in a later paragraph, together with all other variants.
        clauses = found(True) + limits if is_curve else limits
        return [sentences(f"{opening}, {form}", clauses)] if clauses else []
    as_given = sentences(opening, found(False) + limits)
    return [as_given, sentences(phrases.capitalised(form), found(True))]


def on_best_game(compared: Compared, hands: float) -> str:
    variants = compared.plan.variants
    left_out = listed((each.name for each in variants if not each.matched_target), MOST_NAMED)
    opening = f"Of the games of {hands:g} hands" + (f", without {left_out}" if left_out else "")
    return sentences(opening, _Settings(compared, variants, True).on_best() or [_NO_DIFFERENCE])
