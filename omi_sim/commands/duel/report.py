"""A duel's result has its verdict, and the interval at each look."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from omi_sim.commands.duel.plan import DuelPlan
from omi_sim.render import entrants, layout, standings
from omi_sim.render.layout import Block, TextTable
from omi_sim.render.match_tables import RatedStanding
from omi_sim.render.result import Result, Section
from omi_sim.render.standings import Standings
from omi_sim.render.tables import Table
from omi_sim.runs.progress import Progress
from omi_sim.runs.tallies import Sums
from omi_sim.stats import differences
from omi_sim.stats.intervals import Estimate
from omi_sim.stats.sequential import confidence_sequence, duel_difference, meets

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart


@dataclass(frozen=True)
class Look:
    """A look gives the difference in win rate at a point where the duel could have stopped."""

    games: int
    difference: float | None
    low: float | None
    high: float | None


def _looks_chart(looks: Sequence[Look], bots: Sequence[str], tolerance: float) -> "Chart":
    from omi_sim.render import canvas

    label = " minus ".join(canvas.shortened(bot, 16) for bot in bots)
    games, value, low, high = np.array([dataclasses.astuple(look) for look in looks], float).T
    with canvas.styled():
        if len(looks) == 1:
            title = f"The interval after {looks[0].games:,} games, which was the only look"
            chart, axes = canvas.new_chart(title, looks, 1.4)
            band = canvas.draw_tolerance(axes, tolerance)
            line = canvas.draw_intervals(axes, [0], zip(value, low, high, strict=True))
            axes.use_sticky_edges = False
            axes.set(yticks=[], xlabel=label)
            axes.spines["left"].set_visible(False)
            canvas.as_percent(axes.xaxis)
        else:
            title = "The interval, narrowing to its verdict"
            chart, axes = canvas.rate_chart(title, looks, "games", label)
            band = axes.axhspan(-tolerance, tolerance, color=canvas.TOLERANCE_BAND)
            axes.axhline(0, color=canvas.GREY, linewidth=1)
            axes.fill_between(games, low, high, color=canvas.BLUE, alpha=0.25, linewidth=0)
            (line,) = axes.plot(games, value, color=canvas.BLUE)
            axes.vlines(games[-1], low[-1], high[-1], color=canvas.BLUE, linewidth=2)
            axes.plot(games[-1], value[-1], "o", color=canvas.BLUE)
            axes.set_xlim(0, 1.05 * games[-1])
        canvas.legend_above(chart, [line, band], ["difference in win rate", "tolerance"])
        return chart


class DuelResult(Result[DuelPlan, Progress]):
    """A duel's result has a tournament's tables and `looks`.

    `difference` is the first bot's win rate minus the second's, with an interval from `low` to
    `high`. `tolerance` is the largest difference that counts as none. By the `verdict`, the first
    bot's win rate is "higher", "lower", "equivalent" or "inconclusive".
    """

    def __init__(self, *run: Any) -> None:
        super().__init__(*run)
        self.difference, self.low, self.high = self._estimate
        self.tolerance = self._plan.options.rate_tolerance
        self.verdict: str = differences.verdict(self._estimate, self.tolerance)

    def _make_sections(self) -> list[Section]:
        standings = self._standings
        return [
            Section(keys=self._keys, text=self._standings_text),
            entrants.faults(self._plan, self._progress, self.folder, self.command),
            standings.tables(),
            standings.point_sources(),
            Section(tables={"looks": self._looks}, charts=self._charts),
            standings.charts(),
            standings.glossary(),
        ]

    def _estimate_from(self, pair: Sums) -> Estimate:
        tolerance = self._plan.options.rate_tolerance
        return confidence_sequence(duel_difference(pair), self._confidence, tolerance)

    @functools.cached_property
    def _estimate(self) -> Estimate:
        return self._estimate_from(self._base.together(0, 1))

    @property
    def passed(self) -> bool | None:
        requirement = self._plan.options.require
        return None if requirement is None else meets(requirement, self._estimate, self.tolerance)

    @functools.cached_property
    def _standings(self) -> Standings:
        standings = Standings(self._plan, self._progress)
        # Only the confidence sequence may call the two apart, after so many looks.
        is_apart = (self._estimate.low or 0) > 0 or (self._estimate.high or 0) < 0
        first, *rest = standings.rows.standings
        first = dataclasses.replace(first, ahead_of_next=is_apart)
        standings.rows = standings.rows._replace(standings=Table(RatedStanding, [first, *rest]))
        return standings

    @functools.cached_property
    def _looks(self) -> Table[Look]:
        looks = self._base.sums("looks")
        estimates = {deals: self._estimate_from(pair) for deals, pair in looks.items()}
        if self.games:
            estimates[self._base.games.count] = self._estimate
        games = self._plan.rules.sides * self._base.blocks_per_deal
        return Table(Look, (Look(deals * games, *ends) for deals, ends in estimates.items()))

    def _keys(self) -> dict[str, object]:
        names = ("verdict", "difference", "low", "high", "tolerance", "passed")
        keys = {"bots": self._labels[:2], "against": self._opponent, "partner": self._partner}
        return keys | {"require": self._plan.options.require} | {x: getattr(self, x) for x in names}

    def _on_requirement(self) -> list[str]:
        if self.passed is None:
            return []
        first, second = self._labels[:2]
        claim = "better than" if self._plan.options.require == "better" else "not worse than"
        outcome = "Passed: it is" if self.passed else "Failed: it is not"
        advice = "" if self.passed or self._progress.stopped else " More --games may show it."
        return [f"{outcome} shown that {first} is {claim} {second}.{advice}"]

    def _findings(self) -> list[str]:
        first, second = self._labels[:2]
        headline = {
            "higher": f"{first} is better than {second}.",
            "lower": f"{second} is better than {first}.",
            "equivalent": f"{first} and {second} are equivalent, within the tolerance.",
            "inconclusive": f"It is not known yet whether {first} or {second} is better: "
            "the duel is inconclusive.",
        }[self.verdict]
        if self._opponent:
            headline += f" Each sat {self._terms.among} {self._opponent}, on the same deals."
        if self.difference is None:
            return [headline, *self._on_requirement()]
        if self.unfinished == self.games:
            headline = f"No game ended, so neither {first} nor {second} won any."
        interval = layout.span(self.low, self.high, 100, sign="+")
        own, rival = map(layout.percent, duel_difference(self._base.together(0, 1)).sides)
        return [
            headline,
            f"After {self.games:,} games, the win rate of a {self._terms.seat} is {own} for "
            f"{first} and {rival} for {second}. The difference is {100 * self.difference:+z.2f} "
            f"percentage points. Its {layout.level(self._confidence)} interval, which holds "
            f"despite the repeated looks, is {interval}. The tolerance is "
            f"{100 * self.tolerance:g} in percentage points (--tolerance).",
            *standings.on_several_seats(self._standings.rows.standings[:2], self._terms),
            *self._on_partner(),
            *self._on_requirement(),
        ]

    def _title(self) -> str:
        among = f", among {self._opponent}" if self._opponent else ""
        return f"An Omi duel: {self._labels[0]} against {self._labels[1]}{among}"

    def _charts(self) -> "dict[str, Chart]":
        if not self.games:
            return {}
        return {"looks": _looks_chart(self._looks, self._labels[:2], self.tolerance)}

    def _standings_text(self) -> list[Block]:
        standings = self._standings.rows.standings
        lines = [
            {
                "bot": row.bot,
                "win rate": layout.percent(row.win_rate),
                "Elo": layout.number(row.elo, 0, "+"),
                f"{self._terms.seat}s": f"{row.seats:,}",
            }
            for row in standings
        ]
        return [TextTable.of(f"Standings (par is {standings[0].par:.1%})", lines, "<>")]
