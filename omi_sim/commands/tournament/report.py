"""The result of a tournament."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING

from omi_sim.render import layout, match_text
from omi_sim.render.layout import Section, TextTable
from omi_sim.render.match_tables import OwnFigure, TournamentTables, own_figures, tournament_tables
from omi_sim.render.match_text import tournament_words
from omi_sim.render.result import Result
from omi_sim.render.tables import Table
from omi_sim.runs.tallies.measures import GROUPS
from omi_sim.stats import rankings
from omi_sim.stats.rating_fit import worst_misfit
from omi_sim.stats.sequential import PrecisionRule

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart


_MOST_NAMED = 4
_ELO_IS_LOCAL = (
    "Elo holds for this field only: the gap between two bots changes with their company."
)


class TournamentResult(Result):
    """Its tables: standings, distributions, histograms, head_to_head, seats and any metrics."""

    @functools.cached_property
    def _rows(self) -> TournamentTables:
        return tournament_tables(self._plan, self._base)

    @functools.cached_property
    def _own(self) -> Table[OwnFigure]:
        return own_figures(self._plan, self._progress, self._base)

    def _make_tables(self) -> Mapping[str, Table[object]]:
        return self._rows._asdict() | ({"metrics": self._own} if self._own else {})

    @functools.cached_property
    def cycle(self) -> list[str]:
        """Bots that each significantly beat the next, and the last the first; usually empty."""
        return [
            self._labels[entrant] for entrant in rankings.find_cycle(self._base, self._confidence)
        ]

    @property
    def disqualified(self) -> list[dict[str, str]]:
        """Each entrant that was dropped, as `bot` and `reason`."""
        return [dataclasses.asdict(entrant) for entrant in self._plan.disqualified]

    @property
    def _opponent(self) -> str | None:
        return self._labels[-1] if self._plan.line_ups[0].against else None

    @property
    def _rated_games(self) -> int:
        return int(self._base.sums(GROUPS).rows[:, 0].sum()) * self._plan.rules.players

    @property
    def warnings(self) -> list[str]:
        warnings, wanted = super().warnings, self._plan.options.precision
        if wanted and self.complete:
            reached = PrecisionRule(self._confidence, wanted, len(self._labels)).widest(
                self._base.tally
            )
            if reached > wanted:
                warnings.append(
                    f"the games ran out at a precision of {reached:.3%}, short of {wanted:.3%}."
                )
        return warnings + self._on_misfit

    @functools.cached_property
    def _on_misfit(self) -> list[str]:
        elo = {
            row.bot: row.elo if row.elo_low is not None else None for row in self._rows.standings
        }
        misfit = worst_misfit(
            self._base.sums(GROUPS), [*map(elo.get, self._labels)], self._confidence
        )
        if misfit is None:
            return []
        first, second, company = (self._labels[entrant] for entrant in misfit[:3])
        seats = "one seat" if misfit.seats == 1 else f"{misfit.seats} seats"
        return [
            f"one Elo scale does not fit these tables. It puts {first} {misfit.rated_gap:.0f} "
            f"above {second}, but the gap is {misfit.gap:.0f} where {company} holds {seats}. "
            "The intervals of Elo cover luck only, and another field would give other gaps."
        ]

    def _json_keys(self) -> dict[str, object]:
        return {
            "against": self._opponent,
            "precision": self._plan.options.precision,
            "rated_games": self._rated_games,
            "cycle": self.cycle,
            "disqualified": self.disqualified,
        }

    def _remarks(self) -> list[str]:
        """What to know when reading the standings."""
        remarks = match_text.on_several_seats(self._rows.standings)
        if self._opponent:
            same = ", on the same deals" * (self._base.blocks_per_deal > 1)
            remarks.append(f"Each entrant sat alone among copies of {self._opponent}{same}.")
        if self._plan.options.precision and self._progress.stopped:
            precision = layout.level(self._plan.options.precision)
            remarks.append(f"It stopped when every win rate was known to within {precision}.")
        if self._rated_games < self.games:
            remarks.append(
                f"In so large a field, Elo rests on the first {self._rated_games:,} games."
            )
        rated = [row for row in self._rows.standings if row.elo is not None]
        if rated and all(row.elo_low is None for row in rated):
            remarks.append(
                "Elo has no intervals until every bot has both won and lost against the rest."
            )
        if self.cycle:
            circle = " beats ".join([*self.cycle, self.cycle[0]])
            remarks.append(f"There is a significant cycle, which no ranking can show: {circle}.")
        return remarks

    @property
    def _findings(self) -> list[str]:
        best, *others = self._rows.standings
        if best.win_rate is None:
            return ["No game has been played yet."]
        interval = layout.span(best.win_rate_low, best.win_rate_high, 100)
        rate = layout.percent(best.win_rate)
        won = f"{rate} of its games"
        if best.seats > best.games:
            share, seats = layout.percent(best.wins / best.games), match_text.seats_held(best)
            won = f"{share} of its games from {seats}, which is {rate} for each seat"
        sentence = (
            f"{best.bot} won {won} ({layout.level(self._confidence)} interval {interval}), where "
            f"par is {best.par:.1%}."
        )
        if best.ahead_of_next is not None:
            gap = "clearly" if best.ahead_of_next else "not clearly"
            sentence += f" That is {gap} ahead of {others[0].bot}, the next best."
        dropped = ", ".join(entrant.bot for entrant in self._plan.disqualified)
        return [sentence, *self._remarks(), *[f"Disqualified: {dropped}."] * bool(dropped)]

    @property
    def _title(self) -> str:
        bots = layout.listed(self._labels, _MOST_NAMED)
        return f"An Omi tournament: {bots} at tables of {self._plan.rules.players}"

    def _charts(self) -> "dict[str, Chart]":
        from omi_sim.render.match_charts import tournament_charts

        return tournament_charts(self._rows, self._confidence)

    def _body(self, detail: bool) -> list[Section]:
        return self._sections()  # the standings say it all

    def _meanings(self) -> list[TextTable]:
        return tournament_words()

    def _sections(self) -> list[Section]:
        rows = self._rows
        ranked = [row.bot for row in rows.standings]
        standings = match_text.standings(rows.standings, self._confidence)
        return [
            dataclasses.replace(
                standings, notes=[*self._remarks(), *[_ELO_IS_LOCAL] * (len(ranked) > 1)]
            ),
            *(f"Disqualified: {entrant.reason}" for entrant in self._plan.disqualified),
            *match_text.own_metrics(self._own, self._confidence),
            match_text.point_sources(rows.standings),
            *match_text.distributions(rows.distributions, rows.histograms),
            *([match_text.head_to_head(rows.head_to_head, ranked)] if len(ranked) > 1 else []),
            match_text.wins_by_seat(rows.seats, self._confidence),
        ]
