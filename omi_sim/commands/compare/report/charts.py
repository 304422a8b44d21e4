"""Draws the charts of a comparison."""

import functools
import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from omi_sim.commands.compare.report import phrases
from omi_sim.commands.compare.report.effect_rows import EffectRow, row_for
from omi_sim.commands.compare.report.tables import Comparison
from omi_sim.commands.compare.variants import Variant
from omi_sim.game.rules import Setting, setting_text, settings_text
from omi_sim.metrics.definition import Metric, tally_of
from omi_sim.metrics.standard import SKILL
from omi_sim.render import canvas
from omi_sim.render.canvas import BLUE, GREY, ORANGE, Chart, Ridge
from omi_sim.runs.plan import BASE, Match

_LETTERS_ACROSS = 48  # This many letters fit under a plot of the chart's whole width.
_MOST_BOTS_DRAWN = 6
_MOST_RIDGES = 40
_FORM_GAP = 0.36  # Within a row, the marks as given and at equal length are this far apart.


class _Line(NamedTuple):
    """Holds variants that differ only in the first varied switch, as given or at equal length."""

    name: str
    variants: list[Variant]
    matched: bool
    colour: str
    dashes: object

    @property
    def label(self) -> str:
        if not self.matched:
            return self.name
        targets = (
            str(each.matched_target or (each.rules.target if each.matching == "same" else "none"))
            for each in self.variants
        )
        return f"{self.name} (targets {', '.join(targets)})"


class _Axis:
    """Holds the first varied switch, and where each of its values lies on the x axis."""

    def __init__(self, variants: list[Variant]) -> None:
        self.switch = next(iter(variants[0].varied))
        values = list(dict.fromkeys(variant.varied[self.switch] for variant in variants))
        self.is_numeric = all(type(value) is int for value in values)
        self.places: dict[Setting, float] = {value: place for place, value in enumerate(values)}
        if self.is_numeric:
            self.places = {value: float(value) for value in sorted(values)}

    def place_of(self, variant: Variant) -> float:
        return self.places[variant.varied[self.switch]]

    def mark(self, axes: Axes, columns: int) -> None:
        """Puts a tick at every value tested, with a label wherever there is room for one."""
        places = list(self.places.values())
        labels = [canvas.shortened(setting_text(value), 12) for value in self.places]
        room = (places[-1] - places[0]) * (max(map(len, labels)) + 1) * columns / _LETTERS_ACROSS
        last = -np.inf
        is_rotated = room > 1 and not self.is_numeric
        for index, place in enumerate(places):
            if is_rotated or place - last >= room:
                last = place
            else:
                labels[index] = ""
        axes.set_xticks(places, labels, rotation=90 if is_rotated else 0)


def _rows_by_players(
    comparison: Comparison, metric: Metric, variant: Variant, matched: bool
) -> dict[str, EffectRow]:
    panel = comparison.panel.on(metric, variant, matched)
    rows: dict[str, EffectRow] = {phrases.players(comparison.plan, [x.line_up]): x for x in panel}
    row = row_for(metric, comparison.mixed_rows(variant, matched))
    if row and comparison.effects.metric(row) == metric:  # and not a user's metric of the same name
        rows[phrases.MIXED] = row
    return rows


def _draw(axes: Axes, line: _Line, points: dict[float, EffectRow | None]) -> Artist:
    ends = [(x.value, x.value_low, x.value_high) if x else (None,) * 3 for x in points.values()]
    value, low, high = np.array(ends, float).T
    axes.fill_between(list(points), low, high, color=line.colour, alpha=0.25, linewidth=0)
    style = {"color": line.colour, "linestyle": line.dashes, "marker": "o", "markersize": 3}
    return axes.plot(list(points), value, **style)[0]  # type: ignore[arg-type]


def _chart(
    comparison: Comparison, title: str, metric: Metric, axis: _Axis, lines: list[_Line]
) -> Chart:
    rows_of = functools.partial(_rows_by_players, comparison, metric)
    found = [{axis.place_of(x): rows_of(x, line.matched) for x in line.variants} for line in lines]
    drawn = [each for points in found for rows in points.values() for each in rows.items()]
    plots = list(dict.fromkeys(players for players, _ in drawn))
    columns = 2 if len(plots) > 1 else 1
    rows = math.ceil(len(plots) / columns)
    height = 0.7 + 1.7 * rows + 0.17 * sum(len(line.label) // 60 + 1 for line in lines)
    data = ({"players": players, **vars(row)} for players, row in drawn)
    chart = canvas.blank_chart(title, data, (canvas.WIDTH_INCHES, height))
    handles: list[Artist] = []
    for number, players in enumerate(plots, 1):
        axes = chart.add_subplot(rows, columns, number)
        handles = [
            _draw(axes, line, {place: own.get(players) for place, own in points.items()})
            for line, points in zip(lines, found, strict=True)
        ]
        axes.set_title(textwrap.fill(players, 56 // columns), fontsize=8.5)
        axis.mark(axes, columns)
        if metric.wording.percent:
            canvas.as_percent(axes.yaxis)
    chart.supxlabel(axis.switch, fontsize=9)
    canvas.legend_above(chart, handles, [line.label for line in lines], columns=1)
    return chart


def _line_groups(variants: list[Variant], axis: _Axis) -> Iterator[tuple[str, str, list[_Line]]]:
    """Yields (suffix of the name, suffix of the title, lines) for each chart of a metric."""
    groups: dict[str, list[Variant]] = {}
    for variant in sorted(variants, key=axis.place_of):
        others = {key: value for key, value in variant.varied.items() if key != axis.switch}
        groups.setdefault(settings_text(others), []).append(variant)
    has_matched = any(variant.matching == "matched" for variant in variants)
    if "" in groups:
        lines = [_Line("as given", groups[""], False, BLUE, "solid")]
        if has_matched:
            lines.append(_Line("at equal length", groups[""], True, ORANGE, "dashed"))
        yield "", "", lines
        return
    styled = list(zip(groups.items(), canvas.OTHER_COLOURS, canvas.DASHES, strict=False))
    cut = f" (the first {len(styled)} of {len(groups)} lines)" if len(styled) < len(groups) else ""
    lines = [_Line(*group, False, colour, dashes) for group, colour, dashes in styled]
    yield "", cut, lines
    if has_matched:
        yield ":matched", f", at equal length{cut}", [line._replace(matched=True) for line in lines]


def _curve_charts(comparison: Comparison) -> Iterator[tuple[str, Chart]]:
    """Yields each chart with its name. A metric that is 0 at every setting gets no chart."""
    axis, tables = _Axis(comparison.varied), (comparison.panel, comparison.effects)
    names = {variant.name for variant in comparison.varied}
    seen = {x.metric for table in tables for x in table.rows if x.value and x.variant in names}
    metrics = {metric.name: metric for table in tables[::-1] for metric in table.metrics}.values()
    charted = [x for x in metrics if x.wording.chart is not None and x.name in seen]
    for metric in sorted(charted, key=lambda metric: metric.wording.chart or 0):
        label = metric.wording.label
        label = label if metric.tally.startswith(tally_of("")) else phrases.capitalised(label)
        title = f"{label} against {axis.switch}"
        for name, ending, lines in _line_groups(comparison.varied, axis):
            chart = _chart(comparison, title + ending, metric, axis, lines)
            yield f"curve:{metric.name}{name}", chart


def _draw_changes(
    axes: Axes, top: int, forms: Sequence[Sequence[EffectRow]], in_tolerances: bool = False
) -> list[Artist]:
    """Draws the changes as given and at equal length, from the chart's row `top` downwards."""
    points = []
    for form, rows in enumerate(forms):
        ends = np.array([[row.difference, row.low, row.high] for row in rows], float).reshape(-1, 3)
        if in_tolerances:
            ends /= np.array([[row.tolerance or None] for row in rows], float)
        places = top + np.arange(len(rows)) + _FORM_GAP * (form - (len(forms) - 1) / 2)
        points.append(canvas.draw_intervals(axes, places, ends, matched=bool(form)))
    return points


def _skill(comparison: Comparison) -> Chart:
    """Draws each line-up's change in skill. Only skill always has several line-ups."""
    plan, labels, blocks = comparison.plan, list[str](), {}
    for variant in comparison.detailed:
        forms = [comparison.panel.on(SKILL, variant, x.length_matched) for x in variant.matches]
        blocks[len(labels)] = forms
        target = variant.matched_target
        labels.append(variant.name + (f"\nequal length: target {target:,}" if target else ""))
        players = (phrases.players(plan, [row.line_up]) for row in forms[0])
        labels += [name.replace(" among", "\namong") for name in players]
    drawn = [row for forms in blocks.values() for rows in forms for row in rows]
    chart, axes = canvas.row_chart("The change in skill, for each line-up", drawn, labels, 0.34)
    band = canvas.draw_tolerance(axes, plan.options.rate_tolerance)
    points = max((_draw_changes(axes, top + 1, forms) for top, forms in blocks.items()), key=len)
    for top in blocks:
        axes.get_yticklabels()[top].set_fontweight("bold")
        axes.axhline(top - 0.5, color=canvas.TOLERANCE_BAND, linewidth=1)
    axes.use_sticky_edges = False
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:+z.3g}"))
    axes.set_xlabel("change in skill, in percentage points")
    names = ["as given", "at equal length"][: len(points)]
    canvas.legend_above(chart, [*points, band], [*names, "tolerance"], columns=3)
    return chart


def _forest(comparison: Comparison, variant: Variant) -> Chart:
    """Draws a variant's changes as multiples of their tolerances, since their units differ."""
    forms = [comparison.mixed_rows(variant, match.length_matched) for match in variant.matches]
    drawn, title = [row for rows in forms for row in rows], f"What {variant.name} changes"
    labels = list(map(comparison.effects.subject, forms[0]))
    chart, axes = canvas.row_chart(f"{title} at the {phrases.MIXED}", drawn, labels, 0.27)
    band = canvas.draw_tolerance(axes, 1)
    points = _draw_changes(axes, 0, forms, in_tolerances=True)
    ends = (abs(end or 0) / x.tolerance for x in drawn if x.tolerance for end in (x.low, x.high))
    reach = max(3.0, 1.3 * max(ends, default=0))
    axes.set_xscale("symlog", linthresh=1, linscale=0.5)
    sizes = [size for size in (1, 10, 100, 1000) if size < reach]
    axes.set_xticks([-size for size in sizes] + sizes)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:+g}"))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(-reach, reach), xlabel="change, in tolerances (log scale)")
    names = ["as given", *(phrases.at_equal_length(x.rules.target) for x in variant.matches[1:])]
    canvas.legend_above(chart, [*points, band], [*names, "tolerance"], columns=3)
    return chart


def _ridge(match: Match, counts: dict[int, int]) -> Ridge:
    label, colour = match.name, BLUE
    if match.length_matched:
        label, colour = f"{label}\n{phrases.at_equal_length(match.rules.target)}", ORANGE
    return Ridge(label, counts, GREY if match.name == BASE else colour)


def _distributions(comparison: Comparison) -> Iterator[tuple[str, Chart]]:
    def chart(title: str, unit: str, measure: str, bot: str | None, matches: list[Match]) -> Chart:
        shown = matches[:_MOST_RIDGES]
        if shown != matches:
            title += f" (the first {len(shown)} of {len(matches)} rules)"
        ridges = [_ridge(x, comparison.main[x.title].histograms[measure, bot]) for x in shown]
        return canvas.ridge_chart(title, unit, ridges)

    matches = comparison.plan.matches
    title = f"Game length at the {phrases.MIXED}"
    yield "game_length", chart(title, "hands", "hands_per_game", None, matches)
    # The target has no bearing on a single hand, so the matched forms would only repeat.
    given = [match for match in matches if not match.length_matched]
    bots = [row.bot for row in comparison.main[BASE].standings]
    for bot in bots[:_MOST_BOTS_DRAWN]:
        title = f"{comparison.terms.titles['points_per_hand']}: {bot}"
        if len(bots) > _MOST_BOTS_DRAWN:
            title += f", one of the top {_MOST_BOTS_DRAWN} of {len(bots)}"
        points = chart(title, comparison.terms.points, "points_per_hand", bot, given)
        yield f"hand_points:{bot}", points


@canvas.styled()
def comparison_charts(comparison: Comparison) -> dict[str, Chart]:
    charts = dict(_curve_charts(comparison)) if comparison.varied else {}
    if comparison.detailed:
        charts["skill"] = _skill(comparison)
    charts |= {f"effects:{each.name}": _forest(comparison, each) for each in comparison.detailed}
    return charts | dict(_distributions(comparison))
