"""The result of a tuning."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from omi_sim.commands.tournament.report import TournamentResult
from omi_sim.game.rules import setting_text, settings_text
from omi_sim.game.values import Parameter
from omi_sim.plugins.naming import source_of
from omi_sim.render import layout, match_text
from omi_sim.render.console import quoted
from omi_sim.render.layout import Code, Section, TextTable, percent, span
from omi_sim.render.tables import Table
from omi_sim.runs.plan import Plan, Tuning
from omi_sim.runs.progress import Progress
from omi_sim.stats.differences import adjusted
from omi_sim.stats.intervals import Estimate
from omi_sim.stats.matches import all_match_sums
from omi_sim.stats.rankings import gap_between

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart


@dataclass(frozen=True)
class Importance:
    """One parameter, and the win rate that the tuned bot loses if it alone is put back."""

    parameter: str
    default: float
    value: float | None
    range_low: float
    range_high: float
    worth: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class GenerationRow:
    """How the candidates of one generation did, together."""

    generation: int
    games: int
    win_rate: float
    failed: int


def importance_rows(plan: Plan, progress: Progress) -> Table[Importance]:
    """The most important first. Their intervals hold together."""
    assert plan.tuning is not None
    defaults = plan.bots[0].parameters
    tuned = plan.tuned.parameters if plan.tuned else {}
    changed = [x.name for x in plan.tuning.ranges if tuned and tuned[x.name] != defaults[x.name]]
    together = adjusted(plan.options.confidence, len(changed))
    purpose = "importance" if len(changed) > 1 else "main"  # where the one is all of the gain
    worths = {
        name: gap_between(sums, 0, entrant, together)
        for sums in all_match_sums(plan, progress, purpose, plan.matches[0])
        for entrant, name in enumerate(changed, 1)
    }
    rows = (
        Importance(
            name,
            float(defaults[name]),
            float(tuned[name]) if tuned else None,
            float(low),
            float(high),
            *worths.get(name, Estimate(0.0 if tuned and name not in changed else None)),
        )
        for name, low, high in plan.tuning.ranges
    )
    return Table(Importance, sorted(rows, key=lambda row: -(row.worth or 0)))


def _generations(progress: Progress) -> Iterator[GenerationRow]:
    games = 0
    for number, (_, each_games, marks, _) in enumerate(progress.generations):
        games += each_games * len(marks)
        wins = [each.wins for each in marks if each]
        yield GenerationRow(number, games, sum(wins) / (len(wins) * each_games), marks.count(None))


def generation_rows(progress: Progress) -> Table[GenerationRow]:
    """`games` counts from the search's start."""
    return Table(GenerationRow, _generations(progress))


_NEAR_AN_END = 0.05  # of a range
_MOST_NAMED = 4


class TuningResult(TournamentResult):
    """Its `importance` and `generations`, and a tournament's tables of the fresh games."""

    @property
    def _tuning(self) -> Tuning:
        assert self._plan.tuning is not None
        return self._plan.tuning

    @property
    def parameters(self) -> dict[str, Parameter] | None:
        """All of the tuned bot's, once the search has ended."""
        return dict(self._plan.tuned.parameters) if self._plan.tuned else None

    @property
    def bot(self) -> str | None:
        """A BOT that plays them."""
        if (tuned := self._plan.tuned) is None:
            return None
        return tuned.argument or f"{source_of(tuned)},{settings_text(tuned.parameters)}"

    @functools.cached_property
    def _gain(self) -> Estimate:
        return gap_between(self._base, 0, 1, self._confidence) if self.games else Estimate(None)

    @property
    def win_rate(self) -> float | None:
        """The tuned bot's, on fresh shuffles."""
        return float(self._base.win_rate(0).exact) if self.games else None

    @property
    def gain(self) -> float | None:
        """That, less the win rate of the bot as it was given, on the same deals."""
        return self._gain.value

    @property
    def gain_low(self) -> float | None:
        """The low end of its interval."""
        return self._gain.low

    @property
    def gain_high(self) -> float | None:
        """The high end of its interval."""
        return self._gain.high

    @functools.cached_property
    def _importance(self) -> Table[Importance]:
        return importance_rows(self._plan, self._progress)

    @functools.cached_property
    def _generations(self) -> Table[GenerationRow]:
        return generation_rows(self._progress)

    @property
    def _searched(self) -> int:
        return self._generations[-1].games if self._generations else 0

    def _make_tables(self) -> Mapping[str, Table[object]]:
        own = {"importance": self._importance, "generations": self._generations}
        return {**own, **super()._make_tables()}

    def _json_keys(self) -> dict[str, object]:
        names = ("parameters", "bot", "win_rate", "gain", "gain_low", "gain_high")
        keys = {
            "against": self._opponent,
            "budget": self._tuning.budget,
            "searched": self._searched,
        }
        return keys | {name: getattr(self, name) for name in names}

    @property
    def warnings(self) -> list[str]:
        faults = [each.fault for each in self._progress.generations if each.fault]
        failed = sum(row.failed for row in self._generations)
        return [
            *super().warnings,
            *(
                f"{failed:,} candidates broke, and were ranked last. For one, {fault}. --param "
                "sets narrower ranges."
                for fault in faults[:1]
            ),
            *(
                f"which parameters mattered is unknown, since {each.reason.splitlines()[0]}"
                for each in self._plan.disqualified
            ),
        ]

    def _at_an_end(self) -> list[str]:
        """Those that matter, and might do better still in a wider range."""
        return [
            row.parameter
            for row in self._importance
            if row.value is not None and (row.low or 0) > 0
            if not isinstance(self._plan.bots[0].parameters[row.parameter], bool)
            if min(row.value - row.range_low, row.range_high - row.value)
            <= _NEAR_AN_END * (row.range_high - row.range_low)
        ]

    @property
    def _findings(self) -> list[str]:
        (gain, low, high), name = self._gain, self._plan.bots[0].label
        if gain is None or self.win_rate is None:
            games = f"{self._searched:,} of {self._tuning.budget:,}"
            return [f"The search has played {games} games. Nothing is measured yet."]
        figures = (
            f"Alone among copies of {self._opponent}, it wins {percent(self.win_rate)} of fresh "
            f"games, against {percent(self.win_rate - gain)} as it was given: {100 * gain:+z.2f} "
            f"percentage points ({layout.level(self._confidence)} interval "
            f"{span(low, high, 100, sign='+')})."
        )
        if (low or 0) <= 0:
            return [
                f"No gain is shown for {name}, so keep it as it is, or try wider --param ranges. "
                + figures
            ]
        mattered = [row.parameter for row in self._importance if (row.low or 0) > 0]
        remarks = [f"What mattered: {layout.listed(mattered, _MOST_NAMED)}."] * bool(mattered)
        if ends := self._at_an_end():
            remarks.append(
                f"A wider --param range may gain more for {layout.listed(ends, _MOST_NAMED)}."
            )
        return [" ".join([f"Tuning improves {name}.", figures, *remarks])]

    @property
    def _title(self) -> str:
        return f"Tuning an Omi bot: {self._plan.bots[0].label} among {self._opponent}"

    @property
    def _has_charts(self) -> bool:
        return bool(self._generations)

    def _charts(self) -> "dict[str, Chart]":
        from omi_sim.commands.tune.charts import importance_chart, search_chart

        given = float(self._base.win_rate(1).exact) if self.games else None
        charts = {"generations": search_chart(self._generations, given)}
        return charts | ({"importance": importance_chart(self._importance)} if self.games else {})

    def _answer(self) -> list[Section]:
        lead = "To play it" if (self.gain_low or 0) > 0 else "The search ended at"
        return [*self._findings, *([Code(f"{lead}:\n  {quoted(self.bot)}")] if self.bot else [])]

    def _body(self, detail: bool) -> list[Section]:
        return [*self._answer(), *self._sections()]

    def _sections(self) -> list[Section]:
        defaults, tuned = self._plan.bots[0].parameters, self.parameters or {}
        ranges = {name: (low, high) for name, low, high in self._tuning.ranges}
        lines = [
            [
                row.parameter,
                setting_text(tuned.get(row.parameter, layout.UNDEFINED)),
                layout.number(row.worth and 100 * row.worth, 2, "+"),
                span(row.low, row.high, 100, sign="+"),
                setting_text(defaults[row.parameter]),
                ":".join(map(setting_text, ranges[row.parameter])),
            ]
            for row in self._importance
        ]
        header = ["parameter", "tuned", "worth", "interval", "given", "range"]
        note = (
            "A parameter's worth is the win rate, in percentage points, that the tuned bot loses "
            "if it alone is put back. The intervals hold together at "
            f"{layout.level(self._confidence)}."
        )
        table = TextTable("Parameters", header, lines, "<>", [note])
        return [table, *match_text.own_metrics(self._own, self._confidence)]

    def _closing(self) -> list[str]:
        played, _ = self._progress.games(self._plan)
        games = f"{self._searched:,} games to search, and {played:,} fresh ones to measure"
        partial = ["The run is not finished: these are the results so far."] * (not self.complete)
        return [layout.rules_line(self._plan.rules), f"Seed {self.seed}: {games}", *partial]
