"""The charts of a tuning."""

from collections.abc import Sequence

from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from omi_sim.commands.tune.report import GenerationRow, Importance
from omi_sim.render import canvas
from omi_sim.render.canvas import BLUE, GREY, Chart, against_zero_chart


def importance_chart(rows: Sequence[Importance]) -> Chart:
    """A tuning's parameters."""
    ends = {x.parameter: [end and 100 * end for end in (x.worth, x.low, x.high)] for x in rows}
    return against_zero_chart(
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
