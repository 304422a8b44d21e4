"""The chart of a duel."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from omi_sim.commands.duel.report import Look
from omi_sim.render import canvas
from omi_sim.render.canvas import (
    BLUE,
    GREY,
    TOLERANCE_BAND,
    Chart,
)


def _only_look(look: Look, axis_label: str, tolerance: float) -> Chart:
    title = f"The interval after {look.games:,} games, which was the only look"
    chart, axes = canvas.new_chart(title, [look], 1.4)
    band = axes.axvspan(-tolerance, tolerance, color=TOLERANCE_BAND)
    axes.axvline(0, color=GREY, linewidth=1)
    point = canvas.draw_intervals(axes, [0], [astuple(look)[1:]])
    axes.use_sticky_edges = False
    axes.set(yticks=[], xlabel=axis_label)
    axes.spines["left"].set_visible(False)
    canvas.as_percent(axes.xaxis)
    canvas.legend_above(chart, [point, band], ["difference in win rate", "tolerance"])
    return chart


def looks_chart(looks: Sequence[Look], bots: Sequence[str], tolerance: float) -> Chart:
    """A duel's interval at each look."""
    axis_label = " minus ".join(canvas.shortened(bot, 16) for bot in bots)
    with canvas.styled():
        if len(looks) == 1:
            return _only_look(looks[0], axis_label, tolerance)
        chart, axes = canvas.new_chart("The interval, narrowing to its verdict", looks, 2.8)
        games, value, low, high = np.array([astuple(look) for look in looks], float).T
        band = axes.axhspan(-tolerance, tolerance, color=TOLERANCE_BAND)
        axes.axhline(0, color=GREY, linewidth=1)
        axes.fill_between(games, low, high, color=BLUE, alpha=0.25, linewidth=0)
        (line,) = axes.plot(games, value, color=BLUE)
        axes.vlines(games[-1], low[-1], high[-1], color=BLUE, linewidth=2)
        axes.plot(games[-1], value[-1], "o", color=BLUE)
        axes.set(xlim=(0, 1.05 * games[-1]), xlabel="games", ylabel=axis_label)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        canvas.as_percent(axes.yaxis)
        canvas.legend_above(chart, [line, band], ["difference in win rate", "tolerance"])
        return chart
