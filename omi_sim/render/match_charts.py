"""Draws the charts of one match."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from omi_sim.render import canvas, layout, match_tables
from omi_sim.render.canvas import BLUE, GREY, OTHER_COLOURS, Chart, Ridge, ridge_chart
from omi_sim.render.match_tables import Bar, HeadToHead, SeatWins, Standing, TournamentTables
from omi_sim.render.terms import Terms

_MOST_BOTS_DRAWN = 40
_MOST_CELLS_NUMBERED = 8
_HATCHES = ("", "////", "xxxx", "....", "||||")
Sources = Mapping[str, Mapping[str, float | None]]  # the score per hand, by bot and by source


def _against_par(
    title: str, labels: Sequence[str], rows: Sequence[Standing | SeatWins], par: float
) -> Chart:
    chart, axes = canvas.row_chart(title, rows, labels)
    estimates = [(row.win_rate, row.win_rate_low, row.win_rate_high) for row in rows]
    axes.axvline(par, color=GREY, linestyle="dashed", linewidth=1)
    canvas.draw_intervals(axes, range(len(rows)), estimates)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    canvas.as_percent(axes.xaxis)
    axes.set_xlabel(f"win rate (dashed: par, {par:.1%})")
    return chart


def _point_sources(title: str, standings: Sequence[Standing], sources: Sources, unit: str) -> Chart:
    chart, axes = canvas.row_chart(title, standings, [row.bot for row in standings])
    labels, bars = list(sources[standings[0].bot]), []
    gained, lost = np.zeros((2, len(standings)))
    for source, colour, hatch in zip(labels, OTHER_COLOURS, _HATCHES, strict=False):
        points = np.array([sources[row.bot][source] or 0.0 for row in standings])
        left = np.where(points < 0, lost, gained)
        drawn = axes.barh(
            range(len(points)), points, 0.7, left, color=colour, hatch=hatch, ec="white", lw=0
        )
        bars.append(drawn[0])
        gained, lost = gained + np.maximum(points, 0), lost + np.minimum(points, 0)
    canvas.legend_above(chart, bars, labels, columns=3 if unit == "tokens" else len(labels))
    axes.use_sticky_edges = False
    axes.set_xlabel(f"{unit} per hand")
    return chart


def _head_to_head(
    of_whom: str, bots: Sequence[str], meetings: Sequence[HeadToHead], unit: str
) -> Chart:
    size, place = len(bots), {bot: index for index, bot in enumerate(bots)}
    rates = np.full((size, size), np.nan)
    drawn = [row for row in meetings if row.bot in place and row.opponent in place]
    for row in drawn:
        rates[place[row.bot], place[row.opponent]] = row.ahead_rate
    cell = f"how often the row's bot ends with more {unit} than the column's"
    title = f"Head to head{of_whom}: {cell}"
    side = max(2.2, 0.2 * size)
    chart, axes = canvas.new_chart(title, drawn, side + 0.9, max(canvas.WIDTH_INCHES, side + 2))
    ticks = np.arange(size)
    cells = axes.pcolormesh(ticks, ticks, rates, cmap="PuOr", vmin=0, vmax=1, shading="nearest")
    axes.set_xticks(ticks, ticks + 1, fontsize=9 if size < 20 else 7.5)
    axes.set_yticks(ticks, [f"{canvas.shortened(bot, 18)} ({n})" for n, bot in enumerate(bots, 1)])
    axes.invert_yaxis()
    if size <= _MOST_CELLS_NUMBERED:
        for row_index, column in np.argwhere(np.isfinite(rates)):
            rate = rates[row_index, column]
            colour = "white" if abs(rate - 0.5) > 0.3 else "black"
            axes.text(column, row_index, f"{rate:.0%}", ha="center", va="center", color=colour)
    scale = chart.colorbar(cells, location="bottom", shrink=0.7, aspect=30)
    scale.solids.set(rasterized=False, edgecolor="face")  # type: ignore[union-attr]
    canvas.as_percent(scale.ax.xaxis)
    return chart


def _game_length(histograms: Sequence[Bar]) -> Chart:
    lengths = [bar for bar in histograms if bar.measure == "hands_per_game"]
    counts = {bar.value: bar.count for bar in lengths}
    edges, (bars,) = layout.binned([counts], most_bars=40)
    chart, axes = canvas.new_chart("Game length", lengths, 2.0)
    axes.bar(edges[:-1], np.array(bars) / sum(bars), 0.9 * np.diff(edges), align="edge", color=BLUE)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    canvas.as_percent(axes.yaxis)
    axes.set(xlabel="hands", ylabel="games")
    return chart


@canvas.styled()
def tournament_charts(
    rows: TournamentTables, sources: Sources, terms: Terms, confidence: float
) -> dict[str, Chart]:
    """Returns a tournament's charts by name. They show only the best entrants of a large field."""
    standings = rows.standings[:_MOST_BOTS_DRAWN]
    bots, par = [row.bot for row in standings], standings[0].par
    with_intervals = f"with {layout.level(confidence)} intervals"
    of_whom = f" of the top {len(bots)}" if len(bots) < len(rows.standings) else ""
    roles = {0: ", dealer", 1: ", leader"}
    seats = [f"{terms.seat} {seat}{roles.get(seat, '')}" for seat in range(len(rows.seats))]
    counts = match_tables.bar_counts(rows.histograms)

    def ridges(measure: str) -> Chart:
        drawn = [Ridge(bot, counts[measure, bot]) for bot in bots]
        return ridge_chart(terms.titles[measure] + of_whom, terms.points, drawn)

    charts = {
        "win_rates": _against_par(f"Win rates{of_whom}, {with_intervals}", bots, standings, par),
        "point_sources": _point_sources(
            f"Sources of the {terms.points}{of_whom}", standings, sources, terms.points
        ),
        "hand_points": ridges("points_per_hand"),
        "final_scores": ridges("final_score"),
    }
    if len(bots) > 1:
        charts["head_to_head"] = _head_to_head(of_whom, bots, rows.head_to_head, terms.points)
    title = f"Wins by {terms.seat} from the first dealer, {with_intervals}"
    charts["seats"] = _against_par(title, seats, rows.seats, par)
    return charts | {"game_length": _game_length(rows.histograms)}
