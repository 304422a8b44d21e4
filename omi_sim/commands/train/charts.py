"""The chart of a training."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from omi_sim.commands.train.report import CurvePoint
from omi_sim.render import canvas
from omi_sim.render.canvas import (
    BLUE,
    GREY,
    Chart,
)


def curve_chart(curve: Sequence[CurvePoint], opponent: str, par: float) -> Chart:
    """A training's exams, with their intervals."""
    with canvas.styled():
        chart, axes = canvas.new_chart("The learning curve", curve, 2.8)
        hands, _, rate, low, high = np.array([astuple(point) for point in curve], float).T
        par_line = axes.axhline(par, color=GREY, linewidth=1, linestyle="dashed")
        axes.fill_between(hands, low, high, color=BLUE, alpha=0.25, linewidth=0)
        (line,) = axes.plot(hands, rate, "o-", color=BLUE, markersize=3)
        axes.set(xlabel="hands learned from", ylabel="win rate")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        canvas.as_percent(axes.yaxis)
        canvas.legend_above(chart, [line, par_line], [f"among {opponent}", "par"])
        return chart
