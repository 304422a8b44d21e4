"""Histograms, one above another on a common scale."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from omi_sim.report.page import canvas
from omi_sim.report.page.canvas import BLUE, Chart
from omi_sim.report.terminal import layout

_HEIGHT = 0.85  # of the tallest bar, as a share of its row


class Ridge(NamedTuple):
    """One histogram, with how often each value occurred."""

    label: str
    counts: dict[int, int]
    colour: str = BLUE

    @property
    def mean(self) -> float:
        """NaN if it is empty."""
        total = sum(self.counts.values())
        return sum(value * count for value, count in self.counts.items()) / (total or np.nan)


def ridge_chart(title: str, unit: str, ridges: Sequence[Ridge]) -> Chart:
    """With each mean marked."""
    edges, bars = layout.binned([ridge.counts for ridge in ridges], most_bars=24)
    shares = np.array(bars) / np.maximum(np.sum(bars, axis=1, keepdims=True), 1)
    drawn = (
        {"of": ridge.label.replace("\n", " "), "from": low, "to": high, "share": share}
        for ridge, own in zip(ridges, shares, strict=True)
        for low, high, share in zip(edges, edges[1:], own, strict=False)
    )
    chart, axes = canvas.row_chart(title, drawn, [ridge.label for ridge in ridges], 0.42)
    for place, ridge in enumerate(ridges):
        floor = place + _HEIGHT / 2
        tops = floor - _HEIGHT * shares[place] / (shares.max() or 1)
        axes.stairs(tops, edges, baseline=floor, fill=True, color=ridge.colour, alpha=0.6)
        axes.vlines(ridge.mean, floor - _HEIGHT, floor, color="black", linewidth=1.2)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.set_xlabel(f"{unit} (line: the mean)")
    return chart
