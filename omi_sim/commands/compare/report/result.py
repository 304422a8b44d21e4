"""The result of a comparison of rules."""

import functools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from omi_sim.commands.compare.effects import metrics_of
from omi_sim.commands.compare.report import detail_text, phrases
from omi_sim.commands.compare.report.answer_text import answer_table
from omi_sim.commands.compare.report.answers import Answers
from omi_sim.commands.compare.report.effect_rows import Effects
from omi_sim.commands.compare.report.findings import findings_on
from omi_sim.commands.compare.report.tables import Compared, comparison_tables
from omi_sim.render import layout, match_text
from omi_sim.render.layout import Section, TextTable
from omi_sim.render.result import Result
from omi_sim.render.tables import Table
from omi_sim.runs.plan import BASE, PURPOSES, Training
from omi_sim.stats.matches import all_match_sums

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart


_MOST_NAMED = 4


class ComparisonResult(Result):
    """Its tables: answers, panel, effects, variants, curves, standings and the distributions'."""

    @functools.cached_property
    def _compared(self) -> Compared:
        tables = comparison_tables(self._plan, self._progress)
        effects = Effects(tables.effects, metrics_of(self._plan, self._progress))
        return Compared(self._plan, tables, effects, Answers(tables.panel))

    def _make_tables(self) -> Mapping[str, Table[object]]:
        return self._compared.tables._asdict()

    @property
    def _base_trainings(self) -> list[Training]:
        """Every set of rules has as many, with the same budget."""
        return [training for training in self._plan.trainings if training.match == BASE]

    @property
    def _findings(self) -> list[str]:
        return findings_on(self._compared)

    def _on_unfinished_games(self) -> Iterator[str]:
        for match in self._plan.matches:
            played = [
                sums.games
                for purpose in PURPOSES
                for sums in all_match_sums(self._plan, self._progress, purpose, match)
            ]
            games, unfinished = (
                sum(sums.total(name) for sums in played) for name in ("games", "unfinished")
            )
            if unfinished:
                yield (
                    f"{match.title}: {unfinished:,} of {games:,} games are unfinished, with no "
                    f"winner after max_hands={match.rules.max_hands}. They lower every win rate "
                    "and cap the length, and margin and comebacks leave them out. This counts the "
                    "panel's games too."
                )

    @property
    def warnings(self) -> list[str]:
        plan = self._plan
        warnings = [*self._on_the_plan(), *self._on_unfinished_games()]
        warnings += [
            f"the panel has no slipping copies, since one broke when a card that it had not chosen "
            f"was played: {dropped.reason.splitlines()[0]}"
            for dropped in plan.disqualified
        ]
        hands = plan.options.match_length
        if hands and self.games and not plan.base_target and plan.rules.hands != hands:
            warnings.append(
                f"no target makes the base's games last {hands:g} hands, so "
                "the rows at equal length are compared with the base as given."
            )
        return warnings

    def _json_keys(self) -> dict[str, object]:
        options, trainings = self._plan.options, self._base_trainings
        return {
            "bots": self._labels,
            "skill_bots": phrases.skill_bots(self._plan),
            "tolerance": {"rates": options.rate_tolerance, "relative": options.relative_tolerance},
            "comparisons": len(self._compared.tables.effects),
            "panel_comparisons": len(self._compared.tables.panel),
            "match_length": options.match_length,
            "trainings": len(trainings),
            "budget": trainings[0].budget if trainings else None,
            "findings": self.findings,
        }

    def _run_keys(self) -> dict[str, object]:
        trainings = self._progress.trainings.values()
        return super()._run_keys() | {
            "training_seconds": sum(each.seconds for each in trainings),
            "reused_players": sum(each.is_reused for each in trainings),
        }

    @property
    def method(self) -> str:
        """How to read the intervals."""
        options, tables, trained = self._plan.options, self._compared.tables, ""
        if trainings := self._base_trainings:
            trained = (
                f" Each also had {len(trainings)} trainings of {trainings[0].budget:,} hands, "
                "whose players shared out those games. Their intervals include their spread."
            )
        return (
            f"Each set of rules played {self.games:,} games with each line-up.{trained} The "
            f"{len(tables.panel):,} intervals of the panel's changes, on which the answer rests, "
            f"hold together at {layout.level(self._confidence)}. So do, apart from those, the "
            f"{len(tables.effects):,} of the {phrases.MIXED} (`effects`). The tolerance "
            f"(--tolerance) is {100 * options.rate_tolerance:g} in percentage points for rates, "
            f"and {layout.level(options.relative_tolerance)} of the base value for the rest."
        )

    @property
    def _title(self) -> str:
        variants = self._plan.variants
        names = [variant.name for variant in variants if not variant.varied]
        names += dict.fromkeys(switch for variant in variants for switch in variant.varied)
        hands = self._plan.options.match_length
        return (
            f"Omi's rules: the effect of {layout.listed(names, _MOST_NAMED)}"
            + (f" at {hands:g} hands" if hands else "")
            + ", with trained players" * bool(self._plan.trainings)
        )

    def _charts(self) -> "dict[str, Chart]":
        from omi_sim.commands.compare.report.charts import comparison_charts

        return comparison_charts(self._compared)

    def _answer(self) -> list[Section]:
        return [answer_table(self._compared), *self._findings] if self.games else [*self._findings]

    def _body(self, detail: bool) -> list[Section]:
        if detail:
            return [*self._answer(), *self._sections(), *self._meanings()]
        return [*self._answer(), "--detail shows every interval, and what the words mean."]

    def _sections(self) -> list[Section]:
        base = [row for row in self._compared.tables.standings if row.title == BASE]
        return [
            self.method,
            *detail_text.sections(self._compared),
            *match_text.on_several_seats(base, " under the base rules"),
        ]

    def _meanings(self) -> list[TextTable]:
        return [
            detail_text.variant_meanings(self._plan),
            *detail_text.comparison_words(self._compared),
        ]

    def _whereabouts(self) -> list[str]:
        trainings = self._progress.trainings.values()
        reused = sum(each.is_reused for each in trainings)
        made = sum(each.player is not None for each in trainings) - reused
        players = f"Trained {made} players, and reused {reused} from earlier runs"
        return [players] * bool(trainings) + super()._whereabouts()
