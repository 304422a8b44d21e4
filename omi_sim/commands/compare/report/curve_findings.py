"""Writes the findings on many settings: which way a curve goes, and which setting is best."""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.report import phrases
from omi_sim.commands.compare.report.effect_rows import EffectRow, are_apart, row_for
from omi_sim.commands.compare.report.phrases import direction, sentences
from omi_sim.commands.compare.report.tables import Compared, VariantRow
from omi_sim.commands.compare.variants import Variant
from omi_sim.game.rules import setting_text
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import MARGIN_IN_TRICKS, PANELLISTS
from omi_sim.metrics.standard import LENGTH, MARGIN
from omi_sim.render.layout import MOST_NAMED, listed

NO_DIFFERENCE = "no line-up of the panel shows a clear difference between them"

# A series has one metric's row for each setting, under the name of each line-up that measured it.
Series = dict[str, list[EffectRow]]


def _mixed_rows(
    compared: Compared, metric: Metric, variants: Sequence[Variant], matched: bool
) -> list[EffectRow]:
    rows = (row_for(metric, compared.effects.of(variant, matched)) for variant in variants)
    return [row for row in rows if row and row.low is not None and not row.is_distorted]


def _series(
    compared: Compared, metric: Metric, variants: Sequence[Variant], matched: bool
) -> Series:
    if metric in compared.own_metrics:
        rows = _mixed_rows(compared, metric, variants, matched)
        return {phrases.MIXED: rows} if rows else {}
    series: Series = {}
    for variant in variants:
        for row in compared.answer(metric, variant, matched).rows:
            if row.low is not None:
                series.setdefault(row.line_up, []).append(row)
    return series


def _leading(series: Series) -> list[str]:
    """Returns the line-ups of trained players, or all line-ups if there are none."""
    return [x for x in series if x in PANELLISTS and PANELLISTS[x].is_trained] or list(series)


def _where(compared: Compared, line_ups: Sequence[str]) -> str:
    if phrases.MIXED in line_ups:
        return f"at {phrases.MIXED}"
    return f"for {phrases.whom(compared.plan, line_ups)}"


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


def _aside(
    compared: Compared, metric: Metric, trend: _Trend, variants: list[Variant], matched: bool
) -> str:
    """Returns a remark if another measure of the same thing goes steadily the other way."""
    if metric is MARGIN_IN_TRICKS:
        series, words = _series(compared, MARGIN, variants, matched), phrases.AS_A_SHARE
        rows = [row for name in _leading(series) for row in series[name]]
    else:
        rows, words = _mixed_rows(compared, metric, variants, matched), phrases.AT_MIXED_TABLES
    is_reversed = metric.purpose == "main" and _Trend.of(rows) == _Trend(not trend.falls)
    return f"; {words}" if is_reversed and trend == _Trend(bool(trend.falls)) else ""


def _told_metrics(compared: Compared, matched: bool) -> list[Metric]:
    """Returns the metrics to describe. At equal length, the length is not one of them."""
    metrics = [*compared.own_metrics, *compared.told]
    return [metric for metric in metrics if not (matched and metric is LENGTH)]


def _on_trends(compared: Compared, variants: list[Variant], matched: bool) -> Iterator[str]:
    clauses: dict[str, list[str]] = {}
    dependent = []
    for metric in _told_metrics(compared, matched):
        series = _series(compared, metric, variants, matched)
        trends = {name: trend for name, rows in series.items() if (trend := _Trend.of(rows))}
        agree = len({trend.falls for trend in trends.values()}) < 2
        groups: dict[_Trend, list[str]] = {}
        for name in _leading(series) if agree else series:
            if name in trends:
                groups.setdefault(trends[name], []).append(name)
        if not agree:
            ways = "; ".join(f"{_where(compared, y)}, {x.words(metric)}" for x, y in groups.items())
            dependent.append(f"the change in {metric.wording.label} depends on the players: {ways}")
            continue
        for trend, names in groups.items():
            clause = trend.words(metric)
            if len(names) == 1:
                first, *_, last = series[names[0]]
                aside = _aside(compared, metric, trend, variants, matched)
                clause += f" ({phrases.from_to(metric, first.value, last.value)}{aside})"
            clauses.setdefault(_where(compared, names), []).append(clause)
    yield from (f"{where}, {listed(own)}" for where, own in clauses.items())
    yield from dependent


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


def on_best(compared: Compared, variants: Sequence[Variant], matched: bool) -> list[str]:
    """Returns clauses that name the best setting on each question, for each leading line-up."""
    aims = [(x.best, metric, x.merit) for x, metric in compared.asked.items() if x.best]
    for metric in compared.own_metrics if matched else [*compared.own_metrics, LENGTH]:
        label = metric.wording.label
        aims.append((f"the most {label}", metric, operator.pos))
        aims.append((f"the least {label}", metric, operator.neg))
    clauses: dict[str, list[str]] = {}
    for aim, metric, merit in aims:
        series = _series(compared, metric, variants, matched)
        winners: dict[str, list[str]] = {}
        for name in _leading(series):
            if best := _best(_with_base(series[name], compared.plan, matched), merit):
                winners.setdefault(best, []).append(name)
        for best, names in winners.items():
            clauses.setdefault(_where(compared, names), []).append(f"{best} gives {aim}")
    return [f"{where}, {'; '.join(own)}" for where, own in clauses.items()]


def _on_all_alike(compared: Compared, variants: list[Variant], matched: bool) -> list[str]:
    """Returns clauses on the metrics that every setting moves the same way from the base."""
    clauses: dict[str, list[str]] = {}
    for metric in _told_metrics(compared, matched):
        series = _series(compared, metric, variants, matched)
        for verdict in ("higher", "lower"):
            unanimous = [verdict] * len(variants)
            alike = [x for x in _leading(series) if [row.verdict for row in series[x]] == unanimous]
            if alike:
                change = direction(metric, verdict == "lower")
                clauses.setdefault(_where(compared, alike), []).append(change)
    return [
        f"{where}, {listed(own)} than in the base at every setting"
        for where, own in clauses.items()
    ]


def _on_limits(compared: Compared, variants: list[Variant]) -> Iterator[str]:
    def has_endless_games(row: VariantRow) -> bool:
        variant = next(each for each in variants if each.name == row.variant)
        tables = compared.effects.of(variant, False), compared.panel.of(variant, False)
        return any(each.is_distorted for rows in tables for each in rows)

    remarks: dict[str, Callable[[VariantRow], bool]] = {
        "the summary leaves out games that do not end, with": has_endless_games,
        f"at {phrases.MIXED}, the bots' ranking changes with": lambda row: row.ranking_changed,
        "no target restores the length with": lambda row: row.matching == "impossible",
    }
    names = {variant.name for variant in variants}
    summaries = [row for row in compared.variants if row.variant in names]
    for remark, applies in remarks.items():
        if where := dict.fromkeys(row.variant for row in summaries if applies(row)):
            yield f"{remark} {listed(where, MOST_NAMED)}"
    if any(variant.rules.players != compared.plan.rules.players for variant in variants):
        yield "games at other table sizes cannot be paired, nor win rates compared"


def on_settings(compared: Compared, variants: list[Variant]) -> list[str]:
    """Returns the paragraphs on the variants of --vary.

    A single switch with numeric values is described as a curve. Otherwise the best settings are
    named.
    """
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
        clauses = (_on_trends if is_curve else on_best)(compared, variants, matched)
        return [*_on_all_alike(compared, variants, matched), *clauses] or [NO_DIFFERENCE]

    limits = list(_on_limits(compared, variants))
    targets = [variant.matched_target for variant in variants if variant.matched_target]
    if not targets:
        return [sentences(opening, found(False) + limits)]
    form = f"at equal length (targets from {min(targets):,} to {max(targets):,})"
    if compared.plan.options.match_length:
        # The best settings are named in a later paragraph, together with all other variants.
        clauses = found(True) + limits if is_curve else limits
        return [sentences(f"{opening}, {form}", clauses)] if clauses else []
    return [
        sentences(opening, found(False) + limits),
        sentences(phrases.capitalised(form), found(True)),
    ]
