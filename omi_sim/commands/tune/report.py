"""A tuning's result has the parameters that it found, and what each of them is worth."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from omi_sim.commands.tune.plan import TunePlan
from omi_sim.commands.tune.search import TuneProgress
from omi_sim.game.rules import setting_text, settings_text
from omi_sim.plugins.naming import source_of
from omi_sim.render import layout
from omi_sim.render.console import quoted
from omi_sim.render.layout import MOST_NAMED, Block, Code, TextTable, percent, span
from omi_sim.render.result import Result, Section
from omi_sim.render.standings import Standings
from omi_sim.render.tables import Table
from omi_sim.stats.differences import adjusted
from omi_sim.stats.intervals import Estimate
from omi_sim.stats.matches import all_match_sums
from omi_sim.stats.rankings import gap_between

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart

_NEAR_AN_END = 0.05  # of a range


@dataclass(frozen=True)
class Importance:
    """A parameter's worth is the win rate that the tuned bot loses if it alone is put back."""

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
    """A row says how the candidates of one generation did, taken together."""

    generation: int
    games: int  # counted from the start of the search
    win_rate: float
    failed: int


def _importance_rows(plan: TunePlan, progress: TuneProgress) -> Table[Importance]:
    """Returns the parameters, the most important first. Their intervals hold together."""
    defaults = plan.bots[0].parameters
    tuned = plan.tuned.parameters if plan.tuned else {}
    changed = [x.name for x in plan.tuning.ranges if tuned and tuned[x.name] != defaults[x.name]]
    together = adjusted(plan.options.confidence, len(changed))
    purpose = "importance" if len(changed) > 1 else "main"  # a single change is the whole gain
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


def _generation_rows(progress: TuneProgress) -> Iterator[GenerationRow]:
    games = 0
    for number, (_, each_games, fitness, _) in enumerate(progress.generations):
        games += each_games * len(fitness)
        wins = [each.wins for each in fitness if each]
        win_rate = sum(wins) / (len(wins) * each_games)
        yield GenerationRow(number, games, win_rate, fitness.count(None))


def _search_chart(rows: Sequence[GenerationRow], given: float | None) -> "Chart":
    """Draws the search's progress, against the win rate of the bot as it was `given`."""
    from omi_sim.render import canvas

    with canvas.styled():
        chart, axes = canvas.rate_chart("The search's progress", rows, "games searched")
        lines = axes.plot(chart.data["games"], chart.data["win_rate"], ".-", color=canvas.BLUE)
        if given is not None:
            lines.append(axes.axhline(given, color=canvas.GREY, linewidth=1, linestyle="dashed"))
        canvas.legend_above(chart, lines, ["mean of the candidates", "as given"][: len(lines)])
        return chart


class TuningResult(Result[TunePlan, TuneProgress]):
    """A tuning's result has `importance`, `generations` and a tournament's tables of fresh games.

    Once the search has ended, `parameters` has all those of the tuned bot. `win_rate` is its win
    rate on fresh shuffles. `gain` is that less the win rate of the bot as given, on the same deals,
    with an interval from `gain_low` to `gain_high`.
    """

    def __init__(self, *run: Any) -> None:
        super().__init__(*run)
        self.parameters = dict(self._plan.tuned.parameters) if self._plan.tuned else None
        self.win_rate = float(self._base.win_rate(0).exact) if self.games else None
        gain = gap_between(self._base, 0, 1, self._confidence) if self.games else Estimate(None)
        self.gain, self.gain_low, self.gain_high = gain

    def _make_sections(self) -> list[Section]:
        standings = Standings(self._plan, self._progress)
        tables = {"importance": self._importance, "generations": self._generations}
        return [
            Section(tables, keys=self._keys, text=self._parameters_text, charts=self._charts),
            standings.tables(),
            Section(warnings=self._on_faults()),
            standings.glossary(),
        ]

    @property
    def bot(self) -> str | None:
        """This BOT argument enters the tuned bot."""
        if (tuned := self._plan.tuned) is None:
            return None
        return tuned.argument or f"{source_of(tuned)},{settings_text(tuned.parameters)}"

    @functools.cached_property
    def _importance(self) -> Table[Importance]:
        return _importance_rows(self._plan, self._progress)

    @functools.cached_property
    def _generations(self) -> Table[GenerationRow]:
        return Table(GenerationRow, _generation_rows(self._progress))

    @property
    def _searched(self) -> int:
        return self._generations[-1].games if self._generations else 0

    def _keys(self) -> dict[str, object]:
        names = ("parameters", "bot", "win_rate", "gain", "gain_low", "gain_high")
        search = {"budget": self._plan.tuning.budget, "searched": self._searched}
        return {"against": self._opponent, **search} | {name: getattr(self, name) for name in names}

    def _on_faults(self) -> list[str]:
        faults = [each.fault for each in self._progress.generations if each.fault]
        failed = sum(row.failed for row in self._generations)
        warnings = []
        if faults:
            warnings.append(
                f"{failed:,} candidates broke, and were ranked last. For one, {faults[0]}. --param "
                "sets narrower ranges."
            )
        reasons = (each.reason.splitlines()[0] for each in self._plan.disqualified)
        return warnings + [f"which parameters mattered is unknown, since {x}" for x in reasons]

    def _at_an_end(self) -> list[str]:
        """Returns the parameters that matter, and that might do better still in a wider range."""
        return [
            row.parameter
            for row in self._importance
            if row.value is not None and (row.low or 0) > 0
            if not isinstance(self._plan.bots[0].parameters[row.parameter], bool)
            if min(row.value - row.range_low, row.range_high - row.value)
            <= _NEAR_AN_END * (row.range_high - row.range_low)
        ]

    def _findings(self) -> list[str]:
        gain, low, high, name = self.gain, self.gain_low, self.gain_high, self._plan.bots[0].label
        if gain is None or self.win_rate is None:
            games = f"{self._searched:,} of {self._plan.tuning.budget:,}"
            return [f"The search has played {games} games. Nothing is measured yet."]
        figures = (
            f"{self._terms.among.capitalize()} {self._opponent}, it wins "
            f"{percent(self.win_rate)} of fresh games, against {percent(self.win_rate - gain)} as "
            f"it was given: {100 * gain:+z.2f} "
            f"percentage points ({layout.level(self._confidence)} interval "
            f"{span(low, high, 100, sign='+')})."
        )
        if (low or 0) <= 0:
            advice = "keep it as it is, or try wider --param ranges"
            return [f"No gain is shown for {name}, so {advice}. {figures}"]
        mattered = [row.parameter for row in self._importance if (row.low or 0) > 0]
        remarks = [f"What mattered: {layout.listed(mattered, MOST_NAMED)}."] if mattered else []
        if at_an_end := layout.listed(self._at_an_end(), MOST_NAMED):
            remarks.append(f"A wider --param range may gain more for {at_an_end}.")
        return [" ".join([f"Tuning improves {name}.", figures, *remarks])]

    def _title(self) -> str:
        return f"Tuning an Omi bot: {self._plan.bots[0].label} among {self._opponent}"

    def _charts(self) -> "dict[str, Chart]":
        if not self._generations:
            return {}
        if not self.games:
            return {"generations": _search_chart(self._generations, None)}
        from omi_sim.render.canvas import against_zero_chart

        rows, given = self._importance, float(self._base.win_rate(1).exact)
        ends = {x.parameter: Estimate(x.worth, x.low, x.high).scaled(100) for x in rows}
        unit = "win rate lost if put back, points"
        return {
            "generations": _search_chart(self._generations, given),
            "importance": against_zero_chart("Which parameters mattered", unit, rows, ends),
        }

    def _answer(self) -> list[Block]:
        lead = "To play it" if (self.gain_low or 0) > 0 else "The search ended at"
        return [*self._findings(), *([Code(f"{lead}:\n  {quoted(self.bot)}")] if self.bot else [])]

    def _parameters_text(self) -> list[Block]:
        defaults, tuned = self._plan.bots[0].parameters, self.parameters or {}
        ranges = {each.name: each for each in self._plan.tuning.ranges}
        lines = [
            [
                row.parameter,
                setting_text(tuned.get(row.parameter, layout.UNDEFINED)),
                layout.number(row.worth and 100 * row.worth, 2, "+"),
                span(row.low, row.high, 100, sign="+"),
                setting_text(defaults[row.parameter]),
                ranges[row.parameter].ends_text(),
            ]
            for row in self._importance
        ]
        header = ["parameter", "tuned", "worth", "interval", "given", "range"]
        note = (
            "A parameter's worth is the win rate, in percentage points, that the tuned bot loses "
            "if it alone is put back. The intervals hold together at "
            f"{layout.level(self._confidence)}."
        )
        return [TextTable("Parameters", header, lines, "<>", [note])]

    def _totals(self) -> str:
        played, _ = self._progress.games(self._plan)
        return f"{self._searched:,} games to search, and {played:,} fresh ones to measure"
