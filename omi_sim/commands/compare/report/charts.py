"""Draws the charts of a comparison."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from omi_sim.commands.compare.report import phrases
from omi_sim.commands.compare.report.curve_charts import curve_charts
from omi_sim.commands.compare.report.effect_rows import EffectRow, detailed_variants
from omi_sim.commands.compare.report.tables import Compared
from omi_sim.commands.compare.variants import Variant
from omi_sim.metrics.standard import SKILL
from omi_sim.render import canvas
from omi_sim.render.canvas import BLUE, GREY, ORANGE, TOLERANCE_BAND, Chart, Ridge, ridge_chart
from omi_sim.render.match_tables import bar_counts
from omi_sim.runs.plan import BASE, Match

_MOST_BOTS_DRAWN = 6
_MOST_RIDGES = 40
_FORM_GAP = 0.36  # Within a row, the marks as given and at equal length are this far apart.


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


def _skill(compared: Compared, variants: list[Variant]) -> Chart:
    """Draws each line-up's change in skill. Only skill always has several line-ups."""
    plan, labels, blocks = compared.plan, list[str](), {}
    for variant in variants:
        panels = (compared.panel.of(variant, match.length_matched) for match in variant.matches)
        forms = [[row for row in rows if row.metric == SKILL.name] for rows in panels]
        blocks[len(labels)] = forms
        target = variant.matched_target
        labels.append(variant.name + (f"\nequal length: target {target:,}" if target else ""))
        labels += [
            phrases.whom(plan, [row.line_up]).replace(" among", "\namong") for row in forms[0]
        ]
    drawn = [row for forms in blocks.values() for rows in forms for row in rows]
    chart, axes = canvas.row_chart("The change in skill, for each line-up", drawn, labels, 0.34)
    band = canvas.draw_tolerance(axes, plan.options.rate_tolerance)
    points = max((_draw_changes(axes, top + 1, forms) for top, forms in blocks.items()), key=len)
    for top in blocks:
        axes.get_yticklabels()[top].set_fontweight("bold")
        axes.axhline(top - 0.5, color=TOLERANCE_BAND, linewidth=1)
    axes.use_sticky_edges = False
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:+z.3g}"))
    axes.set_xlabel("change in skill, points")
    names = ["as given", "at equal length"][: len(points)]
    canvas.legend_above(chart, [*points, band], [*names, "tolerance"], columns=3)
    return chart


def _forest(compared: Compared, variant: Variant) -> Chart:
    """Draws a variant's changes as a forest plot.

    Metrics have different units, so each change is drawn as a multiple of its tolerance.
    """
    forms = [compared.mixed_rows(variant, match.length_matched) for match in variant.matches]
    drawn, title = [row for rows in forms for row in rows], f"What {variant.name} changes"
    labels = list(map(compared.effects.subject, forms[0]))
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


def _distributions(compared: Compared) -> Iterator[tuple[str, Chart]]:
    counts = bar_counts(compared.histograms, lambda bar: (bar.measure, bar.bot, bar.title))

    def chart(title: str, unit: str, measure: str, bot: str | None, matches: list[Match]) -> Chart:
        shown = matches[:_MOST_RIDGES]
        if shown != matches:
            title += f" (the first {len(shown)} of {len(matches)} rules)"
        ridges = [_ridge(match, counts[measure, bot, match.title]) for match in shown]
        return ridge_chart(title, unit, ridges)

    matches = compared.plan.matches
    title = f"Game length at the {phrases.MIXED}"
    yield "game_length", chart(title, "hands", "hands_per_game", None, matches)
    # The target has no bearing on a single hand, so the matched forms would only repeat.
    given = [match for match in matches if not match.length_matched]
    bots = list(dict.fromkeys(row.bot for row in compared.standings))
    for bot in bots[:_MOST_BOTS_DRAWN]:
        title = f"Points in a hand: {bot}"
        if len(bots) > _MOST_BOTS_DRAWN:
            title += f", one of the top {_MOST_BOTS_DRAWN} of {len(bots)}"
        yield f"hand_points:{bot}", chart(title, "points", "points_per_hand", bot, given)


@canvas.styled()
def comparison_charts(compared: Compared) -> dict[str, Chart]:
    varied = [variant for variant in compared.plan.variants if variant.varied]
    charts = dict(curve_charts(compared, varied)) if varied else {}
    if detailed := detailed_variants(compared.plan):
        charts["skill"] = _skill(compared, detailed)
    charts |= {f"effects:{each.name}": _forest(compared, each) for each in detailed}
    return charts | dict(_distributions(compared))
