"""The chart of a review."""

from collections.abc import Sequence

from omi_sim.commands.review.report import KindRow
from omi_sim.render.canvas import Chart, against_zero_chart


def kinds_chart(rows: Sequence[KindRow]) -> Chart:
    """A review's kinds of decision."""
    ends = {f"{row.kind}, {row.stage}": (row.points_lost, row.low, row.high) for row in rows}
    return against_zero_chart("Where the points go", "points lost in each hand", rows, ends)
