"""The figures of a review and of a tuning."""

from collections.abc import Mapping, Sequence

from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from omi_sim.report.page import canvas
from omi_sim.report.page.canvas import BLUE, GREY, Chart
from omi_sim.report.tables.review import KindRow
from omi_sim.report.tables.tuning import GenerationRow, Importance


def _against_zero(
    title: str, unit: str, rows: Sequence[object], ends: Mapping[str, Sequence[float | None]]
) -> Chart:
    with canvas.styled():
        chart, axes = canvas.row_chart(title, rows, list(ends))
        axes.axvline(0, color=GREY, linewidth=1)
        canvas.draw_intervals(axes, range(len(rows)), ends.values())
        axes.set_xlabel(unit)
        return chart


def kinds_chart(rows: Sequence[KindRow]) -> Chart:
    """A review's kinds of decision."""
    ends = {f"{row.kind}, {row.stage}": (row.points_lost, row.low, row.high) for row in rows}
    return _against_zero("Where the points go", "points lost in each hand", rows, ends)


def importance_chart(rows: Sequence[Importance]) -> Chart:
    """A tuning's parameters."""
    ends = {x.parameter: [end and 100 * end for end in (x.worth, x.low, x.high)] for x in rows}
    return _against_zero(
        "Which parameters mattered", "win rate lost if put back, points", rows, ends
    )


def search_chart(rows: Sequence[GenerationRow], given: float | None) -> Chart:
    """A tuning's progress, against the win rate of the bot as it was `given`."""
    with canvas.styled():
        chart, axes = canvas.new_chart("The search's progress", rows, 2.8)
        lines = axes.plot([x.games for x in rows], [x.win_rate for x in rows], ".-", color=BLUE)
        if given is not None:
            lines.append(axes.axhline(given, color=GREY, linewidth=1, linestyle="dashed"))
        axes.set(xlabel="games searched", ylabel="win rate")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        canvas.as_percent(axes.yaxis)
        canvas.legend_above(chart, lines, ["mean of the candidates", "as given"][: len(lines)])
        return chart
