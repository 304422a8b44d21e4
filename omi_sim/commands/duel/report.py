"""The tables of a tournament, a duel's looks and a training's curve."""

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from omi_sim.commands.tournament.report import TournamentResult
from omi_sim.render import layout, match_text
from omi_sim.render.layout import Section, TextTable
from omi_sim.render.match_tables import (
    RatedStanding,
    TournamentTables,
    tournament_tables,
)
from omi_sim.render.tables import Table
from omi_sim.runs.tallies.sums import Sums
from omi_sim.stats import differences
from omi_sim.stats.intervals import Estimate
from omi_sim.stats.sequential import confidence_sequence, duel_difference, meets

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart


@dataclass(frozen=True)
class Look:
    """A duel's difference in win rate, at one of the points where it could have stopped."""

    games: int
    difference: float | None
    low: float | None
    high: float | None


class DuelResult(TournamentResult):
    """A tournament's tables and `looks`, with `verdict`, `difference`, `low` and `high`."""

    def _estimate_from(self, pair: Sums) -> Estimate:
        return confidence_sequence(duel_difference(pair), self._confidence, self.tolerance)

    @functools.cached_property
    def _estimate(self) -> Estimate:
        return self._estimate_from(self._base.together(0, 1))

    @property
    def tolerance(self) -> float:
        """The largest difference in win rate that counts as none."""
        return self._plan.options.rate_tolerance

    @property
    def verdict(self) -> str:
        """Of the first bot's win rate against the second's."""
        return differences.verdict(self._estimate, self.tolerance)

    @property
    def difference(self) -> float | None:
        """The first bot's win rate minus the second's."""
        return self._estimate.value

    @property
    def low(self) -> float | None:
        """The low end of its interval."""
        return self._estimate.low

    @property
    def high(self) -> float | None:
        """The high end of its interval."""
        return self._estimate.high

    @property
    def passed(self) -> bool | None:
        requirement = self._plan.options.require
        return None if requirement is None else meets(requirement, self._estimate, self.tolerance)

    @functools.cached_property
    def _rows(self) -> TournamentTables:
        tables = tournament_tables(self._plan, self._base)
        # Only the confidence sequence may call the two apart, after so many looks.
        is_apart = (self.low or 0) > 0 or (self.high or 0) < 0
        first, *rest = tables.standings
        first = dataclasses.replace(first, ahead_of_next=is_apart)
        return tables._replace(standings=Table(RatedStanding, [first, *rest]))

    @functools.cached_property
    def _looks(self) -> Table[Look]:
        estimates = {
            blocks: self._estimate_from(pair) for blocks, pair in self._base.sums("looks").items()
        }
        if self.games:
            estimates[self._base.games.count] = self._estimate
        games = self._plan.rules.players * self._base.blocks_per_deal
        return Table(Look, (Look(deals * games, *ends) for deals, ends in estimates.items()))

    def _make_tables(self) -> Mapping[str, Table[object]]:
        return {**super()._make_tables(), "looks": self._looks}

    def _json_keys(self) -> dict[str, object]:
        names = ("verdict", "difference", "low", "high", "tolerance", "passed")
        keys = {"bots": self._labels[:2], "against": self._opponent}
        return keys | {"require": self._plan.options.require} | {x: getattr(self, x) for x in names}

    def _on_requirement(self) -> list[str]:
        if self.passed is None:
            return []
        first, second = self._labels[:2]
        claim = "better than" if self._plan.options.require == "better" else "not worse than"
        outcome = "Passed: it is" if self.passed else "Failed: it is not"
        is_open = not (self.passed or self._progress.stopped)
        return [
            f"{outcome} shown that {first} is {claim} {second}."
            + " More --games may show it." * is_open
        ]

    @property
    def _findings(self) -> list[str]:
        first, second = self._labels[:2]
        tolerance = layout.level(self.tolerance)
        headline = {
            "higher": f"{first} is better than {second}.",
            "lower": f"{second} is better than {first}.",
            "equivalent": f"{first} and {second} are equivalent, within the tolerance.",
            "inconclusive": f"It is not known yet whether {first} or {second} is better: "
            "the duel is inconclusive.",
        }[self.verdict]
        if self._opponent:
            headline += f" Each sat alone among copies of {self._opponent}, on the same deals."
        if self.difference is None:
            return [headline, *self._on_requirement()]
        if self.unfinished == self.games:
            headline = f"No game ended, so neither {first} nor {second} won any."
        interval = layout.span(self.low, self.high, 100, sign="+")
        return [
            headline,
            f"The win rate of {first} minus that of {second} is {100 * self.difference:+z.2f} "
            f"percentage points after {self.games:,} games. The {layout.level(self._confidence)} "
            f"interval, which holds despite the repeated looks, is {interval}. The tolerance is "
            f"{tolerance} (--tolerance).",
            *match_text.on_several_seats(self._rows.standings[:2]),
            *self._on_requirement(),
        ]

    @property
    def _title(self) -> str:
        return (
            "An Omi duel: "
            + " against ".join(self._labels[:2])
            + (f", among {self._opponent}" if self._opponent else "")
        )

    def _charts(self) -> "dict[str, Chart]":
        from omi_sim.commands.duel.charts import looks_chart

        return {
            "looks": looks_chart(self._looks, self._labels[:2], self.tolerance),
            **super()._charts(),
        }

    def _body(self, detail: bool) -> list[Section]:
        return [*self._answer(), *self._sections()]

    def _sections(self) -> list[Section]:
        standings = self._rows.standings
        lines = [
            [
                row.bot,
                layout.percent(row.win_rate),
                layout.number(row.elo, 0, "+"),
                f"{row.seats:,}",
            ]
            for row in standings
        ]
        title = f"Standings (par is {standings[0].par:.1%})"
        header = ["bot", "win rate", "Elo", "seats"]
        return [
            TextTable(title, header, lines, "<>"),
            *match_text.own_metrics(self._own, self._confidence),
            match_text.point_sources(standings),
        ]
