"""The result of a comparison of rules."""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING

from omi_sim.report.findings import findings_on
from omi_sim.report.result import Result
from omi_sim.report.tables.comparison import ComparisonTables, comparison_tables
from omi_sim.report.tables.effects import Effects
from omi_sim.report.tables.rows import Table
from omi_sim.report.terminal import comparison_text, layout, match_text
from omi_sim.report.terminal.layout import TextTable
from omi_sim.runs.plan import BASE
from omi_sim.stats import effects

if TYPE_CHECKING:
    from omi_sim.report.page.canvas import Chart


class ComparisonResult(Result):
    """Its tables: effects, variants, curves, standings, distributions and histograms."""

    @functools.cached_property
    def _rows(self) -> ComparisonTables:
        return comparison_tables(self._plan, self._progress)

    @property
    def _effects(self) -> Effects:
        return Effects(self._rows.effects, effects.metrics_of(self._plan, self._progress))

    def _make_tables(self) -> Mapping[str, Table[object]]:
        return self._rows._asdict()

    @property
    def _skill_bots(self) -> list[str]:
        return self._plan.labels(
            next(each for each in self._plan.line_ups if each.purpose == "skill")
        )

    @property
    def findings(self) -> list[str]:
        return findings_on(self._plan, self._effects, self._rows.variants)

    @property
    def warnings(self) -> list[str]:
        warnings = self._on_the_plan()
        for match in self._plan.matches:
            played = [
                effects.match_sums(self._plan, self._progress, purpose, match).games
                for purpose in {line_up.purpose for line_up in self._plan.line_ups}
            ]
            games, unfinished = (
                sum(sums.total(name) for sums in played) for name in ("games", "unfinished")
            )
            if unfinished:
                warnings.append(
                    f"{match.title}: {unfinished:,} of {games:,} games are unfinished, with no "
                    f"winner after max_hands={match.rules.max_hands}. They lower every win rate "
                    "and cap the length, and margin and comebacks leave them out. This counts the "
                    "games for skill and the first lead too."
                )
        return warnings

    def _json_keys(self) -> dict[str, object]:
        options = self._plan.options
        return {
            "bots": self._labels,
            "skill_bots": self._skill_bots,
            "tolerance": {"rates": options.rate_tolerance, "relative": options.relative_tolerance},
            "comparisons": len(self._rows.effects),
            "findings": self.findings,
        }

    @property
    def method(self) -> str:
        """How to read the effects."""
        options, (stronger, weaker) = self._plan.options, self._skill_bots
        return (
            f"Each set of rules played {self.games:,} games with {', '.join(self._labels)}; as "
            f"many with {stronger} alone among {weaker}, for skill; and as many with {stronger} "
            f"in every seat, for the first lead. All {len(self._rows.effects):,} "
            f"intervals hold together at {layout.level(self._confidence)}. The tolerance "
            f"(--tolerance) is {100 * options.rate_tolerance:g} in percentage points for rates, "
            f"and {layout.level(options.relative_tolerance)} of the base value for the rest."
        )

    @property
    def _title(self) -> str:
        return "What these variants of Omi's rules change"

    def _charts(self) -> "dict[str, Chart]":
        from omi_sim.report.page.comparison_charts import comparison_charts

        return comparison_charts(self._plan, self._effects, self._rows.histograms)

    def _sections(self) -> list[TextTable | str]:
        base = [row for row in self._rows.standings if row.variant == BASE]
        return [
            *comparison_text.sections(self._plan, self._effects, self._rows),
            *match_text.on_several_seats(base, " under the base rules"),
            self.method,
        ]
