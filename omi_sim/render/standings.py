"""The sections on who won a run's main match. Several commands build their results from these."""

import dataclasses
import functools
from typing import TYPE_CHECKING

from omi_sim.metrics.standard import POINTS_PER_HAND, WIN_RATE
from omi_sim.render import layout, match_text
from omi_sim.render.match_tables import own_figures, tournament_tables
from omi_sim.render.result import Section
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.tallies.measures import GROUPS
from omi_sim.stats.matches import MatchSums
from omi_sim.stats.rating_fit import worst_misfit

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart


class Standings:
    """These are the figures of the first match of a plan's first line-up."""

    def __init__(self, plan: Plan, progress: Progress) -> None:
        line_up = plan.line_ups[0]
        self._confidence, self._labels = plan.options.confidence, plan.labels(line_up)
        self._match = MatchSums(progress.line_ups[0].tally, 0, len(line_up.bots))
        self._own_figures = own_figures(plan, progress, self._match)
        self.rows = tournament_tables(plan, self._match)

    def tables(self) -> Section:
        """Returns a section with the tables and their warning, and no text."""
        return Section(tables=self.rows._asdict(), warnings=self._on_misfit())

    def own_metrics(self, is_shown: bool = True) -> Section:
        """Returns the section on the user's own metrics, which is empty if there are none."""
        section = Section(tables={"metrics": self._own_figures} if self._own_figures else {})
        text = functools.partial(match_text.own_metrics, self._own_figures, self._confidence)
        return dataclasses.replace(section, text=text) if is_shown else section

    def point_sources(self) -> Section:
        return Section(text=lambda: [match_text.point_sources(self.rows.standings)])

    def charts(self) -> Section:

        def draw() -> "dict[str, Chart]":
            if not self._match.games.count:
                return {}
            from omi_sim.render.match_charts import tournament_charts

            return tournament_charts(self.rows, self._confidence)

        return Section(charts=draw)

    def glossary(self) -> Section:
        meanings = {x.wording.label: x.wording.meaning for x in (WIN_RATE, POINTS_PER_HAND)}
        meanings["Elo"] = (
            "400 more means ten times the chance to win at one table. It holds for this field only"
        )
        table = layout.glossary_table("What each metric means", "metric", meanings)
        return Section(glossary=lambda: [table])

    def _on_misfit(self) -> list[str]:
        elo = {row.bot: row.elo for row in self.rows.standings if row.elo_low is not None}
        ratings = [*map(elo.get, self._labels)]
        misfit = worst_misfit(self._match.sums(GROUPS), ratings, self._confidence)
        if misfit is None:
            return []
        first, second, company = (self._labels[entrant] for entrant in misfit[:3])
        seats = "one seat" if misfit.seats == 1 else f"{misfit.seats} seats"
        return [
            f"one Elo scale does not fit these tables. It puts {first} {misfit.rated_gap:.0f} "
            f"above {second}, but the gap is {misfit.gap:.0f} where {company} holds {seats}. "
            "The intervals of Elo cover luck only, and another field would give other gaps."
        ]
