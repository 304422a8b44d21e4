"""The result of a tournament."""

from typing import Any

from omi_sim.report import match_tables, match_text
from omi_sim.report.result import Result
from omi_sim.report.rows import Rows


class TournamentResult(Result):
    """Its tables: standings, distributions, histograms, head_to_head and seats."""

    def _make_rows(self) -> dict[str, Rows]:
        match, labels, confidence = self._base, self._labels, self._confidence
        players = self._plan.rules.players
        order = match_tables.ranking(match, self._plan.parts[0].against)
        standings = (
            match_tables.standing(match, entrant, confidence)
            | {"bot": labels[entrant], "par": 1 / players}
            for entrant in order
        )
        distributions, histograms = match_tables.distributions(match, labels, order)
        return {
            "standings": Rows(match_tables.STANDINGS, standings),
            "distributions": distributions,
            "histograms": histograms,
            "head_to_head": match_tables.head_to_head(match, labels, order, confidence),
            "seats": match_tables.wins_by_seat(match, players, confidence),
        }

    def _figures(self) -> dict[str, Any]:
        return {"against": self._labels[-1] if self._plan.parts[0].against else None}

    def _sections(self) -> list[str]:
        rows = self._rows
        ranked = [row["bot"] for row in rows["standings"]]
        standings = match_text.standings(rows["standings"], self._confidence)
        if self._plan.parts[0].against:
            standings += f"\nEach entrant sat alone among copies of {self._labels[-1]}."
        return [
            standings,
            match_text.point_sources(rows["standings"]),
            *match_text.distributions(rows["distributions"], rows["histograms"]),
            *([match_text.head_to_head(rows["head_to_head"], ranked)] if len(ranked) > 1 else []),
            match_text.wins_by_seat(rows["seats"], self._confidence),
        ]
