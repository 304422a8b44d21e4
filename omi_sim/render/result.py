"""A result is put together from sections. Its tables, JSON, text and page all follow from them."""

import abc
import functools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self

from omi_sim.errors import InputError
from omi_sim.plugins.faults import Thinking
from omi_sim.plugins.learners import unlearned_rules
from omi_sim.plugins.naming import short_labels
from omi_sim.plugins.origins import short_path
from omi_sim.render import page
from omi_sim.render.console import where_to_run
from omi_sim.render.layout import (
    MOST_NAMED,
    Block,
    Code,
    TextTable,
    listed,
    paragraph,
    rules_line,
    short_time,
)
from omi_sim.render.tables import Table
from omi_sim.render.terms import Terms
from omi_sim.runs.files import write_atomically
from omi_sim.runs.runner import PlanT, ProgressT
from omi_sim.stats.matches import MatchSums
from omi_sim.stats.rankings import find_cycle

if TYPE_CHECKING:
    import pandas as pd

    from omi_sim.render.canvas import Chart

_JSON_FORMAT = 1
_LEAST_THINKING = 1e-9  # less the time of the clock itself, a quick bot's can come out below zero
_NOT_FINISHED = "Results so far: the run is not finished."
NOTHING_PLAYED = "No game has been played yet."


@dataclass(frozen=True)
class Section:
    """A section is one topic of a result, in any of the forms that a result takes.

    The last four are functions, because they can be slow to make and are often not wanted.
    """

    tables: Mapping[str, Table[object]] = field(default_factory=dict)
    run_keys: Mapping[str, object] = field(default_factory=dict)  # for the JSON's "run"
    warnings: Sequence[str] = ()
    keys: Callable[[], Mapping[str, object]] = dict  # for the JSON
    text: Callable[[], Sequence[Block]] = tuple
    charts: "Callable[[], dict[str, Chart]]" = dict
    glossary: Callable[[], Sequence[TextTable]] = tuple


class Result(abc.ABC, Generic[PlanT, ProgressT]):
    """A result is the outcome of a run. `print` it for the terminal report.

    `command` is the command line that gives these results again, once every bot is in a file.
    """

    def __init__(self, plan: PlanT, progress: ProgressT, folder: Path | None, command: str) -> None:
        self._plan = plan
        self._progress = progress
        self._confidence = plan.options.confidence
        self._base = MatchSums(progress.line_ups[0].tally, 0, len(plan.line_ups[0].bots))
        self._labels = plan.labels(plan.line_ups[0])
        self._opponent = self._labels[-1] if plan.line_ups[0].against else None
        self._terms = Terms.of(*plan.given_rules)
        partner = plan.line_ups[0].partner
        self._partner = None if partner is None else plan.bots[partner].label
        self._page: Path | None = None
        self.folder = folder
        self.command = command
        self.seed = plan.seed
        self.rules = plan.rules.as_dict()
        self.games = self._base.games.total("games")
        self.hands = self._base.games.total("hands")
        self.unfinished = self._base.games.total("unfinished")
        self.complete = progress.is_complete(plan)

    def _tables(self) -> dict[str, Table[object]]:
        return {name: table for each in self._sections for name, table in each.tables.items()}

    @functools.cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """This maps each table's name to its DataFrame."""
        return {name: table.frame() for name, table in self._tables().items()}

    def __getattr__(self, name: str) -> "pd.DataFrame":
        """Each table is an attribute too, as in `result.standings`."""
        tables = {} if name.startswith("_") or name == "tables" else self.tables
        if name not in tables:
            raise AttributeError(f"this result has no {name!r}. Its tables: {', '.join(tables)}")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __getstate__(self) -> dict[str, object]:
        """Leaves out privately cached values, which may hold functions. A copy makes its own."""
        return {
            name: value
            for name, value in vars(self).items()
            if not (name.startswith("_") and hasattr(type(self), name))
        }

    # Each command's result must have these three.

    @abc.abstractmethod
    def _title(self) -> str:
        """Returns the page's heading."""

    @abc.abstractmethod
    def _findings(self) -> list[str]:
        """Returns what the run shows, in plain sentences."""

    @abc.abstractmethod
    def _make_sections(self) -> list[Section]:
        """Returns all that follows the findings, in order."""

    # A command's result may also override these.

    @property
    def passed(self) -> bool | None:
        """This says whether the run shows what was required of it, and is None if nothing was."""
        return None

    def _answer(self) -> list[Block]:
        """Returns what comes first in the terminal and on the page."""
        return [*self._findings()]

    def _terminal_text(self, detail: bool) -> list[Block]:
        return [*self._answer(), *self._text()]

    def _command_again(self) -> str:
        """Returns a command that repeats the run while its files are still there."""
        return self.command

    def _first_on_page(self) -> Mapping[str, Sequence[Block]]:
        """Returns parts that a page has between the answer and the charts, by their headings."""
        return {}

    def _extras_on_page(self) -> Mapping[str, Sequence[Block]]:
        """Returns parts that follow the tables on a whole page, but not in a notebook."""
        return {}

    def _on_unfinished_games(self) -> list[str]:
        if not self.unfinished:
            return []
        return [
            f"{self.unfinished:,} of {self.games:,} games are unfinished: they had no winner after "
            f"max_hands={self._plan.rules.max_hands}. Nobody wins those, so win rates are lower."
        ]

    def _totals(self) -> str:
        """Returns what was played in all, for the line that gives the seed."""
        played, _ = self._progress.games(self._plan)
        totals = f"{played:,} games, {self._progress.hands:,} hands"
        if len(self._plan.given_rules) > 1:
            return totals
        return f"{totals}, {self.unfinished:,} unfinished games"

    def _run_notes(self) -> list[str]:
        """Returns the terminal's last lines, which differ between identical runs."""
        if not (speed := self.hands_per_second):
            return self._saved_files()
        workers = "1 worker" if self._progress.workers == 1 else f"{self._progress.workers} workers"
        times = ", ".join(map(" ".join, self._thinking_table().rows))
        thinking = [paragraph(f"Thinking time for a decision: {times}")] if times else []
        return [*thinking, f"{speed:,.0f} hands per second on {workers}", *self._saved_files()]

    def _thinking_table(self) -> TextTable:
        lines = [[label, short_time(x)] for label, x in self._shown.thinking.items() if x]
        return TextTable("Thinking time", ["bot", "CPU time for a decision"], lines, "<>")

    # The rest is derived from the above.

    @functools.cached_property
    def _sections(self) -> list[Section]:
        return self._make_sections()

    @property
    def findings(self) -> list[str]:
        """The findings say what the run shows, in plain sentences."""
        return self._shown._findings()

    @property
    def warnings(self) -> list[str]:
        """The warnings say what a reader must know before trusting the figures."""
        base, *variants = self._plan.given_rules
        idle = base.idle_settings() + [x for rules in variants for x in rules.idle_settings(base)]
        return [
            *self._progress.differences.values(),
            *map(self._on_unrepeatable_bot, self._progress.unrepeatable),
            *self._progress.cut_float_warnings(),
            *unlearned_rules(self._plan.bots, self._plan.given_rules),
            *dict.fromkeys(idle),
            *self._on_unfinished_games(),
            *(warning for section in self._sections for warning in section.warnings),
        ]

    def _on_unrepeatable_bot(self, label: str) -> str:
        bot = next((bot for bot in self._plan.bots if bot.label == label), None)
        name = bot.shown if bot else label
        warning = (
            f"bot {name!r} played the same game in two ways, so these results depend on the "
            "workers and cannot be repeated. It must keep nothing between games, read no clock, "
            "and use no generator of its own."
        )
        if bot and bot.command:
            warning += (
                " A program must take its chance from each request's seed, and keep its memories "
                "by slot."
            )
        elif self._plan.has_batch_bot():
            warning += (
                " With a batch bot many games go on at once, so what a bot remembers of a game "
                "must be in view.memory or a class, and not in a global."
            )
        return warning

    @functools.cached_property
    def cycle(self) -> list[str]:
        """This lists any bots that each clearly beat the next, with the last beating the first."""
        return [self._labels[entrant] for entrant in find_cycle(self._base, self._confidence)]

    @property
    def disqualified(self) -> list[dict[str, str]]:
        """This lists each entrant that was dropped, with a `command` that shows why."""
        keys = "bot", "reason", "source", "command"
        return [{key: getattr(each, key) for key in keys} for each in self._plan.disqualified]

    @property
    def thinking(self) -> dict[str, float | None]:
        """This maps each bot's label to its mean CPU seconds for a decision, if any were timed."""
        means: dict[str, float | None] = {}
        for bot in self._plan.line_ups[0].seated:
            seconds, decisions = self._progress.thinking.get(str(bot), Thinking())
            mean = max(seconds / decisions, _LEAST_THINKING) if decisions else None
            means[self._plan.bots[bot].label] = mean
        return means

    @property
    def engine_calls_for(self) -> list[str]:
        """This lists the bots that make no calls, under rules that have them."""
        has_calls = any(rules.has_calls for rules in self._plan.given_rules)
        bots = (bot for bot in self._plan.bots if has_calls and not (bot.calls or bot.weights))
        return list(dict.fromkeys(bot.label for bot in bots if not bot.slips))

    @property
    def hands_per_second(self) -> float | None:
        """This is the speed of all workers together, without starting them or compiling."""
        return self._progress.hands / self._progress.seconds if self._progress.seconds else None

    # Labels

    @functools.cached_property
    def _short_labels(self) -> dict[str, str]:
        """This maps a label in the data to the shorter one that reports show."""
        return short_labels(self._plan.bots)

    @functools.cached_property
    def _shown(self) -> Self:
        """This is the same result under the labels that reports show."""
        if not self._short_labels:
            return self
        bots = (replace(x, label=self._short_labels.get(x.label, x.label)) for x in self._plan.bots)
        plan = replace(self._plan, bots=tuple(bots))
        return type(self)(plan, self._progress, self.folder, self.command)

    def _key_to_labels(self) -> list[str]:
        playing = {
            label for each in self._plan.line_ups[:2] for label in self._plan.seated_labels(each)
        }
        shown = {label: short for label, short in self._short_labels.items() if label in playing}
        renamed = [f"{short} is {label}" for label, short in shown.items() if "…" not in short]
        lines = [f"In the data, {', '.join(renamed)}."] if renamed else []
        if len(renamed) < len(shown):
            lines.append("A label that ends in … has all its parameters in the data.")
        return lines

    # JSON

    def to_dict(self) -> dict[str, Any]:
        """Returns what `--json` prints. Only "run" differs between identical runs."""
        sections = self._sections
        return {
            "format": _JSON_FORMAT,
            "kind": self._plan.kind,
            "seed": self.seed,
            "rules": self.rules,
            "games": self.games,
            "hands": self.hands,
            "unfinished": self.unfinished,
            "complete": self.complete,
            "confidence": self._confidence,
            "engine_calls_for": self.engine_calls_for,
            **{key: value for each in sections for key, value in each.keys().items()},
            **{name: table.dicts() for name, table in self._tables().items()},
            "warnings": self.warnings,
            "run": {
                "folder": self.folder and str(self.folder),
                "page": self._page and str(self._page),
                "jobs": self._progress.workers,
                "seconds": self._progress.seconds,
                "hands_per_second": self.hands_per_second,
                "thinking": self.thinking,
                **{key: value for each in sections for key, value in each.run_keys.items()},
            },
        }

    def to_json(self) -> str:
        """Returns `to_dict` as strict JSON."""
        return json.dumps(self.to_dict(), allow_nan=False)

    # Text

    def to_text(self, detail: bool = False) -> str:
        """Returns the terminal report. A comparison gives only its answer, unless with `detail`."""
        blocks = self._shown._terminal_text(detail)
        if not self.complete:
            blocks.insert(0, _NOT_FINISHED)
        body = (paragraph(x) if type(x) is str and "\n" not in x else str(x) for x in blocks)
        last_lines = [*map(paragraph, self._closing()), *self._run_notes()]
        return "\n\n".join([*body, "\n".join(last_lines)])

    def __repr__(self) -> str:
        return self.to_text()

    def _text(self) -> list[Block]:
        return [block for section in self._sections for block in section.text()]

    def _glossary(self) -> list[TextTable]:
        return [table for section in self._sections for table in section.glossary()]

    def _on_partner(self) -> list[str]:
        if not self._partner:
            return []
        return [f"Each entrant played with {self._partner} as its partner."]

    def _on_engines_calls(self, silent: str) -> str:
        several, calls = self._plan.given_rules, []
        if any(rules.trumps == "called" for rules in several):
            calls.append("the longest suit as trumps")
        if any(rules.has_tokens and rules.kapothi == "announced" for rules in several):
            calls.append("no announcements")
        return (
            f"The engine made the calls for {silent}: {', and '.join(calls)}. A bot with "
            "@strategy(calls=True) makes its own."
        )

    def _closing(self) -> list[str]:
        plan, main, totals = self._plan, self._plan.line_ups[0], self._totals()
        seed = f"Seed {self.seed}: {totals}" if totals else f"Seed {self.seed}"
        lines = [*self._key_to_labels(), rules_line(plan.rules), seed]
        if silent := listed(self._shown.engine_calls_for, MOST_NAMED):
            lines.insert(0, self._on_engines_calls(silent))
        if main.against and plan.blocks_per_deal(main) < len(main.bots) - 1:
            lines.append("It has deal version 1. A new run gives all entrants the same deals.")
        if totals and not self.complete:
            lines.append("The run is not finished: these are the results so far.")
        return lines

    def _saved_files(self) -> list[str]:
        files = {"Saved in": self.folder, "Report:": self._page}
        return [f"{words} {short_path(path)}" for words, path in files.items() if path]

    # The page

    def figures(self) -> "dict[str, Chart]":
        """Returns the page's charts by name, as matplotlib figures."""
        charts = {name: x for each in self._shown._sections for name, x in each.charts().items()}
        in_data = {short: label for label, short in self._short_labels.items()}
        for chart in charts.values():
            chart.data = chart.data.replace(dict.fromkeys(("bot", "opponent", "of"), in_data))
        names = {f"hand_points:{short}": f"hand_points:{label}" for short, label in in_data.items()}
        return {names.get(name, name): chart for name, chart in charts.items()}

    def _how_to_repeat(self) -> list[Block]:
        plugins = [x for x in self._plan.plugins if not x.weights]
        if unnamed := listed(x.title for x in plugins if not (x.argument or x.from_file)):
            return [
                f"No command can name {unnamed}, since that was given from Python. Make the same "
                f"call again, with seed={self.seed}."
            ]
        where = where_to_run(plugins)
        return [f"Run this {where}:", Code(f"{self._command_again()} --html")]

    def _repr_html_(self) -> str:
        return self._html({})

    def _html(self, extras: Mapping[str, Sequence[Block]]) -> str:
        shown, charts, times = self._shown, self.figures(), self._thinking_table()
        # Times differ between runs, so a page about the bundled bots alone does without them.
        has_times = times.rows and not all(bot.is_bundled for bot in self._plan.bots)
        details: dict[str, Sequence[Block]] = {
            "Tables": [*shown._text(), *([times] if has_times else [])],
            **extras,
            "What the words mean": shown._glossary(),
            "To make this page again": [*self._closing(), *self._how_to_repeat()],
        }
        answer = shown._answer() if self.complete else [_NOT_FINISHED, *shown._answer()]
        first = shown._first_on_page()
        return page.fragment(shown._title(), answer, self.warnings, first, charts, details)

    def to_html(self) -> str:
        """Returns one page that needs no other file."""
        title = f"{self._shown._title()} ({self._plan.rules.as_text()}, seed {self.seed})"
        return page.document(title, self._html(self._shown._extras_on_page()))

    def save_page(self) -> None:
        """Writes report.html in the run folder."""
        if self.folder is None:
            raise InputError("this run was not saved, so it has no folder: use to_html")
        write_atomically(self.folder / "report.html", self.to_html().encode())
        self._page = self.folder / "report.html"

    def save_tables(self, folder: Path) -> None:
        """Writes results.json, and a CSV file for each table."""
        write_atomically(folder / "results.json", self.to_json().encode() + b"\n")
        for name, table in self._tables().items():
            write_atomically(folder / f"{name}.csv", table.to_csv())
