"""A tournament's result has the standings, and what lies behind them."""

import dataclasses
import functools

from omi_sim.commands.tournament.plan import TournamentPlan
from omi_sim.render import entrants, layout, standings
from omi_sim.render.layout import Block
from omi_sim.render.result import NOTHING_PLAYED, Result, Section
from omi_sim.render.standings import Standings
from omi_sim.runs.progress import Progress
from omi_sim.runs.tallies import GROUPS
from omi_sim.stats.sequential import PrecisionRule

_ELO_LOCAL = "Elo holds for this field only: the gap between two bots changes with their company."
_NO_ELO_INTERVALS = "Elo has no intervals until more bots have both won and lost against the rest."


class TournamentResult(Result[TournamentPlan, Progress]):
    """A tournament's tables are standings, distributions, histograms, head_to_head and seats."""

    @functools.cached_property
    def _standings(self) -> Standings:
        return Standings(self._plan, self._progress)

    def _make_sections(self) -> list[Section]:
        standings = self._standings
        return [
            Section(keys=self._keys, warnings=self._on_precision(), text=self._standings_text),
            entrants.absentees(self._plan),
            entrants.faults(self._plan, self._progress, self.folder, self.command),
            standings.tables(),
            standings.point_sources(),
            Section(text=self._details_text),
            standings.charts(),
            standings.glossary(),
        ]

    @property
    def _rated_games(self) -> int:
        return int(self._base.sums(GROUPS).rows[:, 0].sum()) * self._plan.rules.sides

    def _on_precision(self) -> list[str]:
        wanted = self._plan.options.precision
        if not (wanted and self.complete):
            return []
        rule = PrecisionRule(self._confidence, wanted, len(self._labels))
        if (reached := rule.widest(self._base.tally)) <= wanted:
            return []
        return [f"the games ran out at a precision of {reached:.3%}, short of {wanted:.3%}."]

    def _keys(self) -> dict[str, object]:
        return {
            "against": self._opponent,
            "partner": self._partner,
            "precision": self._plan.options.precision,
            "rated_games": self._rated_games,
            "cycle": self.cycle,
            "disqualified": self.disqualified,
        }

    def _remarks(self) -> list[str]:
        remarks = standings.on_several_seats(self._standings.rows.standings, self._terms)
        remarks += self._on_partner()
        if self._opponent:
            same = ", on the same deals" if self._base.blocks_per_deal > 1 else ""
            remarks.append(f"Each entrant sat {self._terms.among} {self._opponent}{same}.")
        if self._plan.options.precision and self._progress.stopped:
            precision = layout.level(self._plan.options.precision)
            remarks.append(f"It stopped when every win rate was known to within {precision}.")
        if (games := self._rated_games) < self.games:
            remarks.append(f"In so large a field, Elo rests on the first {games:,} games.")
        rated = [row for row in self._standings.rows.standings if row.elo is not None]
        if rated and all(row.elo_low is None for row in rated):
            remarks.append(_NO_ELO_INTERVALS)
        elif apart := [row.bot for row in rated if row.elo_low is None]:
            remarks.append(
                f"The Elo of {layout.listed(apart, layout.MOST_NAMED)} is only rough. An interval "
                "needs both wins and losses against the rest, whose ratings average 0."
            )
        if self.cycle:
            circle = " beats ".join([*self.cycle, self.cycle[0]])
            remarks.append(f"There is a significant cycle, which no ranking can show: {circle}.")
        return remarks

    def _findings(self) -> list[str]:
        best, *others = self._standings.rows.standings
        if best.win_rate is None:
            return [NOTHING_PLAYED]
        interval = layout.span(best.win_rate_low, best.win_rate_high, 100)
        rate = layout.percent(best.win_rate)
        won = f"{rate} of its games"
        if best.seats > best.games:
            share = layout.percent(best.wins / best.games)
            seats = standings.seats_held(best, self._terms)
            won = f"{share} of its games from {seats}, which is {rate} for each {self._terms.seat}"
        sentence = (
            f"{best.bot} won {won} ({layout.level(self._confidence)} interval {interval}), where "
            f"par is {best.par:.1%}."
        )
        if best.ahead_of_next is not None:
            gap = "clearly" if best.ahead_of_next else "not clearly"
            sentence += f" That is {gap} ahead of {others[0].bot}, the next best."
        findings = [sentence, *self._remarks()]
        if dropped := ", ".join(each.known_as or each.bot for each in self._plan.disqualified):
            findings.append(f"Disqualified: {dropped}.")
        return findings

    def _title(self) -> str:
        bots = layout.listed(self._labels, layout.MOST_NAMED)
        rules = self._plan.rules
        teams = f", in {rules.teams} teams" if rules.teams else ""
        return f"An Omi tournament: {bots} at tables of {rules.players}{teams}"

    def _terminal_text(self, detail: bool) -> list[Block]:
        return self._text()  # the standings say all that the findings would

    def _extras_on_page(self) -> dict[str, list[Block]]:
        from omi_sim.commands.tournament.highlights import games_to_watch

        rates = {row.bot: row.win_rate or 0.0 for row in self._standings.rows.standings}
        games = games_to_watch(self._plan, self._progress, rates, bool(self.folder))
        return {"Games worth watching": games} if self.games else {}

    def _standings_text(self) -> list[Block]:
        table = standings.standings(self._standings.rows.standings, self._terms, self._confidence)
        notes = [*self._remarks(), _ELO_LOCAL] if len(self._labels) > 1 else self._remarks()
        return [dataclasses.replace(table, notes=notes)]

    def _details_text(self) -> list[Block]:
        rows = self._standings.rows
        blocks: list[Block] = [
            *standings.distributions(rows.distributions, rows.histograms, self._terms)
        ]
        if len(self._labels) > 1:
            ranked = [row.bot for row in rows.standings]
            blocks.append(standings.head_to_head(rows.head_to_head, ranked, self._terms))
        return [*blocks, standings.wins_by_seat(rows.seats, self._terms, self._confidence)]
