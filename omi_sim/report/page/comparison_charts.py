"""The figures of a comparison."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from omi_sim.game.rules import setting_text
from omi_sim.metrics.definition import Metric
from omi_sim.report.page import canvas
from omi_sim.report.page.canvas import COLOURS, DASHES, GREY, Chart
from omi_sim.report.tables.comparison import EffectRow, VariantBar
from omi_sim.report.tables.effects import Effects, detailed_variants, row_for
from omi_sim.report.terminal import layout
from omi_sim.runs.plan import BASE, Plan, Variant

# By the line's name: each point's place along the axis, and its effects.
Lines = dict[str, list[tuple[int | str, list[EffectRow]]]]

_MOST_BOTS_OVERLAID = 6


def _label(effects: Effects, row: EffectRow) -> str:
    wording = effects.metric(row).wording
    return wording.label if row.bot is None else f"{wording.heading}: {row.bot}"


def _forest(variant: Variant, effects: Effects) -> Chart:
    """Metrics have different units, so each change is drawn in its own tolerances."""
    forms = [effects.of(variant, match.length_matched) for match in variant.matches]
    labels = [_label(effects, row) for row in forms[0]]
    chart, axes = canvas.row_chart(f"What {variant.name} changes", labels, 0.27)
    band = axes.axvspan(-1, 1, color="#dddddd")
    axes.axvline(0, color=GREY, linewidth=1)
    reach = 3.0
    for style, rows in enumerate(forms):
        ends = np.array([[row.difference, row.low, row.high] for row in rows], float)
        ends /= np.array([[row.tolerance or None] for row in rows], float)
        reach = max(reach, 1.3 * np.abs(np.nan_to_num(ends)).max())
        places = np.arange(len(rows)) + 0.36 * (style - (len(forms) - 1) / 2)
        canvas.draw_intervals(axes, places, ends, style)
    axes.set_xscale("symlog", linthresh=1, linscale=0.5)
    axes.set_xticks(
        [sign * size for sign in (-1, 1) for size in (1, 10, 100, 1000) if size < reach]
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:+g}"))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(-reach, reach), xlabel="change, in tolerances (log scale)")
    names = ["as given", "equal length"][: len(forms)]
    canvas.legend_above(chart, [*axes.lines[1:], band], [*names, "tolerance"], columns=3)
    return chart


def _overlaid(title: str, unit: str, bars: list[VariantBar]) -> Chart:
    counts: dict[str, dict[int, int]] = {}
    for bar in bars:
        counts.setdefault(bar.title, {})[bar.value] = bar.count
    names = list(counts)[: len(COLOURS)]
    edges, heights = layout.binned([counts[name] for name in names], most_bars=20)
    chart, axes = canvas.new_chart(title, 2.2 + 0.19 * len(names))
    middles = (np.array(edges[1:]) + edges[:-1]) / 2
    for own, colour, dash in zip(heights, COLOURS, DASHES, strict=False):
        axes.plot(
            middles,
            np.array(own) / sum(own),
            color=colour,
            linestyle=dash,
            marker="." * (len(own) < 3) or None,
        )
    canvas.as_percent(axes.yaxis)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel=unit, ylim=(0, None))
    canvas.legend_above(chart, axes.lines, names, columns=1)
    return chart


def _distributions(plan: Plan, histograms: Sequence[VariantBar]) -> Iterator[tuple[str, Chart]]:
    # Of a long curve, its two ends stand for the rest.
    variants = detailed_variants(plan) or [plan.variants[0], plan.variants[-1]]
    shown = {BASE, *(variant.name for variant in variants)}
    bars = [bar for bar in histograms if bar.variant in shown]
    points = [bar for bar in bars if bar.measure == "points_per_hand" and not bar.length_matched]
    for bot in list(dict.fromkeys(bar.bot for bar in points))[:_MOST_BOTS_OVERLAID]:
        own = [bar for bar in points if bar.bot == bot]
        yield f"hand_points:{bot}", _overlaid(f"Points in a hand: {bot}", "points", own)
    lengths = [bar for bar in bars if bar.measure == "hands_per_game"]
    yield "game_length", _overlaid("Game length", "hands", lengths)


def _curve_lines(variants: list[Variant], effects: Effects, matched: bool) -> Lines:
    """For each setting of the other varied switches: the first one's values with their effects."""
    lines: Lines = {}
    for variant in variants:
        (_, value), *others = variant.varied.items()
        name = ",".join(f"{key}={setting_text(setting)}" for key, setting in others)
        if rows := effects.of(variant, matched):
            place = value if type(value) is int else setting_text(value)
            lines.setdefault(name or ("as given", "equal length")[matched], []).append(
                (place, rows)
            )
    return lines


def _curve(title: str, switch: str, metric: Metric, lines: Lines) -> Chart:
    names = list(lines)[: len(COLOURS)]
    title += f" (the first {len(names)} of {len(lines)} lines)" * (len(names) < len(lines))
    chart, axes = canvas.new_chart(title, 2.3 + 0.1 * len(names))
    for name, colour, dash in zip(names, COLOURS, DASHES, strict=False):
        points = sorted(lines[name], key=lambda point: point[0] if type(point[0]) is int else 0)
        rows = [row_for(metric, own) for _, own in points]
        ends = [(row.value, row.value_low, row.value_high) if row else (None,) * 3 for row in rows]
        value, low, high = np.array(ends, float).T
        places = [place for place, _ in points]
        axes.fill_between(places, low, high, color=colour, alpha=0.25, linewidth=0)
        axes.plot(places, value, color=colour, linestyle=dash, marker="o", markersize=3)
    if metric.wording.percent:
        canvas.as_percent(axes.yaxis)
    axes.set(xlabel=switch, ylabel=metric.wording.label)
    canvas.legend_above(chart, axes.lines, names)
    return chart


def _curves(variants: list[Variant], effects: Effects) -> Iterator[tuple[str, Chart]]:
    switch = next(iter(variants[0].varied))
    panels = {"": _curve_lines(variants, effects, matched=False)}
    if any(variant.matching == "matched" for variant in variants):
        matched = _curve_lines(variants, effects, matched=True)
        panels |= (
            {"": panels[""] | matched}
            if len(variants[0].varied) == 1
            else {", at equal length": matched}
        )
    charted = [metric for metric in effects.metrics if metric.wording.chart is not None]
    for metric in sorted(charted, key=lambda metric: metric.wording.chart or 0):
        if any(row.value for row in effects.rows if row.metric == metric.name):
            for panel, lines in panels.items():
                label = metric.wording.label
                title = f"{label[0].upper()}{label[1:]} against {switch}{panel}"
                yield (
                    f"curve:{metric.name}" + ":matched" * bool(panel),
                    _curve(title, switch, metric, lines),
                )


def comparison_charts(
    plan: Plan, effects: Effects, histograms: Sequence[VariantBar]
) -> dict[str, Chart]:
    """By name."""
    varied = [variant for variant in plan.variants if variant.varied]
    with canvas.styled():
        charts = dict(_curves(varied, effects)) if varied else {}
        charts |= {
            f"effects:{each.name}": _forest(each, effects) for each in detailed_variants(plan)
        }
        return charts | dict(_distributions(plan, histograms))
