"""Draws the parts that all charts share.

Charts are narrow enough for a phone, and never tell things apart by colour alone.
"""

import contextlib
import io
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from omi_sim.render import layout

WIDTH_INCHES = 4.6
# These colours are based on Okabe and Ito's palette, which colour-blind readers can tell apart. A
# colour has only one meaning on a page, so do not use the first three for anything else.
BLUE = "#0072B2"  # what was measured, under the rules as given
ORANGE = "#D55E00"  # the same at equal length
GREY = "#555555"  # what it is compared with: the base, par or no change
OTHER_COLOURS = ("#009E73", "#CC79A7", "#999933", "#000000", "#882255", "#E69F00", "#332288")
TOLERANCE_BAND = "#dddddd"
DASHES = ("solid", "dashed", "dotted", "dashdot", (0, (5, 1, 1, 1, 1, 1)), (0, (1, 3)), (0, (7, 2)))
_LONGEST_LABEL = 30
_RIDGE_HEIGHT = 0.85  # The tallest bar fills this share of its row.
_STYLE: Any = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.use_mathtext": False,
    "legend.frameon": False,
    "text.parse_math": False,  # labels are users' text: `$a_{` is no formula
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser draws the text, so every script shows
    "svg.hashsalt": "omi-sim",
}


class Chart(Figure):
    """Adds a title and `data` to a matplotlib figure, and shows itself in a notebook."""

    title: str
    data: pd.DataFrame

    def to_svg(self) -> str:
        """Returns the chart as an <svg> element. The same data always give the same text."""
        drawing = io.StringIO()
        no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        with styled():
            self.savefig(drawing, format="svg", metadata=no_metadata)
        return "<svg" + drawing.getvalue().partition("<svg")[2]

    def _repr_svg_(self) -> str:
        return self.to_svg()


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Applies our style while drawing, and leaves the user's matplotlib settings alone."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def blank_chart(title: str, rows: Iterable[object], size: tuple[float, float]) -> Chart:
    """Returns a chart with no axes, of `size` inches. Its data are `rows`: dataclasses or dicts."""
    chart = Chart(size, layout="constrained")
    chart.title = title
    chart.data = pd.DataFrame([row if isinstance(row, dict) else vars(row) for row in rows])
    return chart


def new_chart(
    title: str, rows: Iterable[object], height: float, width: float = WIDTH_INCHES
) -> tuple[Chart, Axes]:
    chart = blank_chart(title, rows, (width, height))
    return chart, chart.add_subplot()


def shortened(label: str, most: int = _LONGEST_LABEL) -> str:
    """Cuts the middle out of a long label, since labels tend to differ at their ends."""
    return label if len(label) <= most else f"{label[: most // 2 - 1]}…{label[-most // 2 :]}"


def row_chart(
    title: str, rows: Iterable[object], labels: Sequence[str], row_height: float = 0.26
) -> tuple[Chart, Axes]:
    """Returns a chart with a row for each label. The rows are at y = 0, 1, … from the top."""
    chart, axes = new_chart(title, rows, 0.9 + row_height * len(labels))
    axes.set_yticks(range(len(labels)), ["\n".join(map(shortened, x.split("\n"))) for x in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color="#e6e6e6")
    axes.set_axisbelow(True)
    return chart, axes


def rate_chart(
    title: str, rows: Iterable[object], counted: str, rate: str = "win rate"
) -> tuple[Chart, Axes]:
    """Returns a chart for a rate against a count, such as of games, with those axis labels."""
    chart, axes = new_chart(title, rows, 2.8)
    axes.set(xlabel=counted, ylabel=rate)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    as_percent(axes.yaxis)
    return chart, axes


def as_percent(axis: Axis) -> None:
    """Labels an axis of fractions in percent."""
    axis.set_major_formatter(PercentFormatter(1.0))


def draw_tolerance(axes: Axes, tolerance: float) -> Artist:
    """Draws a vertical line at no change, and returns the band of the tolerance around it."""
    band = axes.axvspan(-tolerance, tolerance, color=TOLERANCE_BAND)
    axes.axvline(0, color=GREY, linewidth=1)
    return band


def draw_intervals(
    axes: Axes, places: ArrayLike, ends: Iterable[Sequence[float | None]], matched: bool = False
) -> Artist:
    """Draws a marker and a horizontal line for each (value, low, high), leaving out any None.

    `matched` selects the style for figures at equal length.
    """
    value, low, high = np.array(list(ends), float).reshape(-1, 3).T
    colour, marker, fill = (ORANGE, "s", "white") if matched else (BLUE, "o", BLUE)
    axes.hlines(places, low, high, color=colour, linewidth=1.6)
    return axes.plot(value, places, marker, color=colour, markerfacecolor=fill, markersize=4.5)[0]


def legend_above(
    chart: Chart, handles: Sequence[Artist], labels: Sequence[str], columns: int = 2
) -> None:
    # The labels are set afterwards, because matplotlib would drop one that starts with `_`.
    legend = chart.legend(handles, ["x"] * len(labels), loc="outside upper center", ncols=columns)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(textwrap.fill(label, 60 // columns))


@styled()
def against_zero_chart(
    title: str, unit: str, rows: Sequence[object], ends: Mapping[str, Sequence[float | None]]
) -> Chart:
    """Returns a chart of the labelled estimates in `ends`, with a vertical line at 0."""
    chart, axes = row_chart(title, rows, list(ends))
    axes.axvline(0, color=GREY, linewidth=1)
    draw_intervals(axes, range(len(rows)), ends.values())
    axes.set_xlabel(unit)
    return chart


class Ridge(NamedTuple):
    """Holds one histogram of a ridge chart. `counts` says how often each value occurred."""

    label: str
    counts: dict[int, int]
    colour: str = BLUE

    @property
    def mean(self) -> float:
        """Returns the mean value, or NaN if the histogram is empty."""
        total = sum(self.counts.values())
        return sum(value * count for value, count in self.counts.items()) / (total or np.nan)


def ridge_chart(title: str, unit: str, ridges: Sequence[Ridge]) -> Chart:
    """Returns a chart of histograms, one above another, with the mean of each marked."""
    edges, bars = layout.binned([ridge.counts for ridge in ridges], most_bars=24)
    shares = np.array(bars) / np.maximum(np.sum(bars, axis=1, keepdims=True), 1)
    drawn = (
        {"of": ridge.label.replace("\n", " "), "from": low, "to": high, "share": share}
        for ridge, own in zip(ridges, shares, strict=True)
        for low, high, share in zip(edges, edges[1:], own, strict=False)
    )
    chart, axes = row_chart(title, drawn, [ridge.label for ridge in ridges], 0.42)
    for place, ridge in enumerate(ridges):
        floor = place + _RIDGE_HEIGHT / 2
        tops = floor - _RIDGE_HEIGHT * shares[place] / (shares.max() or 1)
        axes.stairs(tops, edges, baseline=floor, fill=True, color=ridge.colour, alpha=0.6)
        axes.vlines(ridge.mean, floor - _RIDGE_HEIGHT, floor, color="black", linewidth=1.2)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.set_xlabel(f"{unit} (line: the mean)")
    return chart
