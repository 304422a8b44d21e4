"""A comparison's result opens with its answers, and has every interval behind them."""

import functools
from typing import TYPE_CHECKING

from omi_sim.commands.compare.plan import ComparePlan, CompareProgress
from omi_sim.commands.compare.report import phrases, text
from omi_sim.commands.compare.report.findings import details_on, findings_on
from omi_sim.commands.compare.report.tables import Comparison
from omi_sim.render import layout
from omi_sim.render.layout import Block
from omi_sim.render.result import NOTHING_PLAYED, Result, Section
from omi_sim.stats.matches import in_all_line_ups

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart


class ComparisonResult(Result[ComparePlan, CompareProgress]):
    """A comparison has the tables answers, panel, effects, variants, curves and standings."""

    def _make_sections(self) -> list[Section]:
        comparison, trainings = self._comparison, self._progress.trainings.values()
        run_keys = {
            "training_seconds": sum(each.seconds for each in trainings),
            "reused_players": sum(each.is_reused for each in trainings),
        }
        return [
            Section(keys=self._keys, run_keys=run_keys, warnings=self._on_the_panel()),
            Section(
                comparison.tables(),
                text=lambda: [*details_on(comparison), self.method, *text.sections(comparison)],
            ),
            Section(charts=self._charts, glossary=lambda: text.glossaries(comparison)),
        ]

    @functools.cached_property
    def _comparison(self) -> Comparison:
        return Comparison(self._plan, self._progress)

    def _findings(self) -> list[str]:
        return findings_on(self._comparison) if self.games else [NOTHING_PLAYED]

    def _on_unfinished_games(self) -> list[str]:
        warnings = []
        for match in self._plan.matches:
            played = [sums.games for sums in in_all_line_ups(self._plan, self._progress, match)]
            if unfinished := sum(sums.total("unfinished") for sums in played):
                games = sum(sums.total("games") for sums in played)
                warnings.append(
                    f"{match.title}: {unfinished:,} of {games:,} games are unfinished, with no "
                    f"winner after max_hands={match.rules.max_hands}. They lower every win rate "
                    "and cap the length, and margin and comebacks leave them out. This counts the "
                    "panel's games too."
                )
        return warnings

    def _on_the_panel(self) -> list[str]:
        plan = self._plan
        warnings = [
            f"the panel has no slipping copies, since one broke when a card that it had not chosen "
            f"was played: {dropped.reason.splitlines()[0]}"
            for dropped in plan.disqualified
        ]
        is_fixed_so = plan.wanted_length == f"{plan.rules.hands:,} hands"
        if plan.wanted_length and self.games and not (plan.base_target or is_fixed_so):
            warnings.append(
                f"no target makes the base's games last {plan.wanted_length}, so "
                "the rows at equal length are compared with the base as given."
            )
        return warnings

    def _keys(self) -> dict[str, object]:
        options, trainings = self._plan.options, self._plan.base_trainings
        return {
            "bots": self._labels,
            "skill_bots": phrases.skill_bots(self._plan),
            "tolerance": {"rates": options.rate_tolerance, "relative": options.relative_tolerance},
            "comparisons": len(self._comparison.effects.rows),
            "panel_comparisons": len(self._comparison.panel.rows),
            "match_length": options.match_length,
            "length_unit": options.length_unit,
            "trainings": len(trainings),
            "budget": trainings[0].budget if trainings else None,
            "findings": self.findings,
        }

    @property
    def method(self) -> str:
        """This paragraph says how to read the intervals."""
        options, trained = self._plan.options, ""
        panel, effects = self._comparison.panel.rows, self._comparison.effects.rows
        if trainings := self._plan.base_trainings:
            trained = (
                f" Each also had {len(trainings)} trainings of {trainings[0].budget:,} hands, "
                "whose players shared out those games. Their intervals include their spread."
            )
        return (
            f"Each set of rules played {self.games:,} games with each line-up.{trained} The "
            f"{len(panel):,} intervals of the panel's changes, on which the answer "
            f"rests, hold together at {layout.level(self._confidence)}. So do, apart from those, "
            f"the {len(effects):,} of the {phrases.MIXED} (`effects`). The tolerance "
            f"(--tolerance) is {100 * options.rate_tolerance:g} in percentage points for rates, "
            f"and {layout.level(options.relative_tolerance)} of the base value for the rest. "
            "Where a figure is shown in percent, its change is in percentage points."
        )

    def _title(self) -> str:
        variants = self._plan.variants
        names = [variant.name for variant in variants if not variant.varied]
        names += dict.fromkeys(switch for variant in variants for switch in variant.varied)
        title = f"Omi's rules: the effect of {layout.listed(names, layout.MOST_NAMED)}"
        if length := self._plan.wanted_length:
            title += f" at {length}"
        return f"{title}, with trained players" if self._plan.trainings else title

    def _charts(self) -> "dict[str, Chart]":
        if not self.games:
            return {}
        from omi_sim.commands.compare.report.charts import comparison_charts

        return comparison_charts(self._comparison)

    def _answer(self) -> list[Block]:
        table = [text.answer_table(self._comparison)] if self.games else []
        return [*table, *self._findings()]

    def _terminal_text(self, detail: bool) -> list[Block]:
        if detail:
            return [*self._answer(), *self._text(), *self._glossary()]
        return [*self._answer(), "--detail shows every interval, and what the words mean."]

    def _run_notes(self) -> list[str]:
        trainings = self._progress.trainings.values()
        reused = sum(each.is_reused for each in trainings)
        made = sum(each.player is not None for each in trainings) - reused
        players = f"Trained {made} players, and reused {reused} from earlier runs"
        return [players, *super()._run_notes()] if trainings else super()._run_notes()
