"""The study's figures."""

import numpy as np

from omi_sim.report.page import canvas
from omi_sim.report.page.canvas import COLOURS, DASHES, GREY, Chart
from study import runs, tables
from study.runs import DOUBLINGS, PENALTIES, SIZES


def doublings() -> Chart:
    chart, axes = canvas.row_chart("Skill under doubled points", DOUBLINGS, 0.5)
    axes.axvline(0, color=GREY, linewidth=1)
    for style, matched in enumerate((False, True)):
        rows = [tables.effect(runs.doublings(), variant, "skill", matched) for variant in DOUBLINGS]
        estimates = [(100 * row.difference, 100 * row.low, 100 * row.high) for row in rows]
        canvas.draw_intervals(axes, np.arange(len(rows)) + 0.3 * (style - 0.5), estimates, style)
    axes.set_xlabel("more luck  ←  change in skill, points  →  more skill")
    canvas.legend_above(chart, axes.lines[1:], ["as given", "at equal length"])
    return chart


def endless() -> Chart:
    chart, axes = canvas.new_chart("Games that do not end", 2.8)
    for players, colour, dash in zip(SIZES, COLOURS, DASHES, strict=False):
        share, low, high = np.array([tables.unfinished(players, amount) for amount in PENALTIES]).T
        axes.fill_between(PENALTIES, low, high, color=colour, alpha=0.25, linewidth=0)
        axes.plot(PENALTIES, share, color=colour, linestyle=dash)
    canvas.as_percent(axes.yaxis)
    axes.set(xlabel="lost_trick_penalty", ylabel="unfinished after 200 hands")
    canvas.legend_above(chart, axes.lines, [f"{players} players" for players in SIZES], columns=3)
    return chart
