"""Draws the study's figure."""

import numpy as np

from omi_sim.render import canvas
from omi_sim.render.canvas import GREY, Chart
from study.results import Results
from study.runs import DOUBLINGS

_METRICS = {"skill": "skill", "suspense": "suspense", "score_gap": "score gap"}


def doublings(results: Results) -> Chart:
    chart = canvas.blank_chart("Doubled points, for trained players", [], (6.8, 2.8))
    for axes, (metric, label) in zip(
        chart.subplots(1, len(_METRICS), sharey=True), _METRICS.items(), strict=True
    ):
        axes.axvline(0, color=GREY, linewidth=1)
        points = []
        for matched in (False, True):
            rows = (results.of("doublings", name, matched).row(metric) for name in DOUBLINGS)
            ends = [(100 * row.difference, 100 * row.low, 100 * row.high) for row in rows]
            places = np.arange(len(ends)) + 0.3 * (matched - 0.5)
            points.append(canvas.draw_intervals(axes, places, ends, matched))
        axes.set(xlabel=label, ylim=(len(DOUBLINGS) - 0.5, -0.5))
        axes.set_yticks(range(len(DOUBLINGS)), DOUBLINGS)
    chart.supxlabel("change in percentage points, with 95% intervals", size="medium")
    targets = ", ".join(
        results.of("doublings", name, True).target.replace(",", "") for name in DOUBLINGS
    )
    canvas.legend_above(chart, points, ["as printed", f"at equal length (targets {targets})"], 1)
    return chart
