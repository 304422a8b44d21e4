"""What every kind of result has: its tables, its JSON, its text and its files."""

import abc
import functools
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from omi_sim.errors import InputError
from omi_sim.plugins.learners import unlearned_rules
from omi_sim.plugins.naming import short_labels
from omi_sim.plugins.origins import short_path
from omi_sim.render import page as markup
from omi_sim.render.layout import Section, TextTable, paragraph, rules_line
from omi_sim.render.tables import Table, csv_bytes
from omi_sim.runs.files import write_atomically
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.stats.matches import MatchSums

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart


JSON_FORMAT = 1


class Result(abc.ABC):
    """The outcome of a run. `print` it for the terminal report.

    `command` is the command line that gives these results again, once every bot is in a file.
    """

    def __init__(self, plan: Plan, progress: Progress, folder: Path | None, command: str) -> None:
        self._plan = plan
        self._progress = progress
        self._confidence = plan.options.confidence
        self._base = MatchSums(progress.line_ups[0].tally, 0, len(plan.line_ups[0].bots))
        self._labels = plan.labels(plan.line_ups[0])
        self._page: Path | None = None
        self.folder = folder
        self.command = command
        self.seed = plan.seed
        self.rules = plan.rules.as_dict()
        self.games = self._base.games.total("games")
        self.hands = self._base.games.total("hands")
        self.unfinished = self._base.games.total("unfinished")
        self.complete = progress.is_complete(plan)
        self._tables = self._make_tables()
        self.tables: dict[str, pd.DataFrame] = {
            name: table.frame() for name, table in self._tables.items()
        }

    def __getattr__(self, name: str) -> pd.DataFrame:
        """Each table is an attribute too: `result.standings`."""
        tables: dict[str, pd.DataFrame] = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"this result has no {name!r}. Its tables: {', '.join(tables)}")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    @abc.abstractmethod
    def _make_tables(self) -> Mapping[str, Table[object]]:
        """Every table, by name."""

    @abc.abstractmethod
    def _sections(self) -> list[Section]:
        """The tables and remarks that follow the answer."""

    @abc.abstractmethod
    def _meanings(self) -> list[TextTable]:
        """What its words mean."""

    @abc.abstractmethod
    def _charts(self) -> "dict[str, Chart]":
        """The figures, once some games have been played."""

    @property
    @abc.abstractmethod
    def _title(self) -> str:
        """The page's heading."""

    def _json_keys(self) -> dict[str, object]:
        """Keys of the JSON that only this kind of result has."""
        return {}

    @property
    @abc.abstractmethod
    def _findings(self) -> list[str]:
        """What the run shows, in plain sentences."""

    @property
    def findings(self) -> list[str]:
        """What the run shows, in plain sentences."""
        return self._shown._findings

    @property
    def passed(self) -> bool | None:
        """Whether it shows what was required of it; None if nothing was."""
        return None

    @functools.cached_property
    def _short_labels(self) -> dict[str, str]:
        """By the label in the data, where reports show another."""
        return short_labels(self._plan.bots)

    @functools.cached_property
    def _shown(self) -> "Result":
        """The same result under the labels that people get to read."""
        if not self._short_labels:
            return self
        bots = (replace(x, label=self._short_labels.get(x.label, x.label)) for x in self._plan.bots)
        plan = replace(self._plan, bots=tuple(bots))
        return type(self)(plan, self._progress, self.folder, self.command)

    def _key_to_labels(self) -> list[str]:
        playing = {label for each in self._plan.line_ups[:2] for label in self._plan.labels(each)}
        shown = {label: short for label, short in self._short_labels.items() if label in playing}
        renamed = [f"{short} is {label}" for label, short in shown.items() if "…" not in short]
        cut = ["A label that ends in … has all its parameters in the data."]
        return [f"In the data, {', '.join(renamed)}."] * bool(renamed) + cut * (
            len(renamed) < len(shown)
        )

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        if not self.unfinished:
            return self._on_the_plan()
        return [
            *self._on_the_plan(),
            f"{self.unfinished:,} of {self.games:,} games are unfinished: they had no winner after "
            f"max_hands={self._plan.rules.max_hands}. Nobody wins those, so win rates are lower.",
        ]

    def _on_the_plan(self) -> list[str]:
        base = self._plan.rules
        idle = base.idle_settings()
        for variant in self._plan.variants:
            idle += variant.rules.idle_settings(base)
        played = [base, *(variant.rules for variant in self._plan.variants)]
        unlearned = unlearned_rules(self._plan.bots, played)
        return [
            *self._on_unrepeatable_bots(),
            *self._progress.on_cut_floats(),
            *unlearned,
            *dict.fromkeys(idle),
        ]

    def _on_unrepeatable_bots(self) -> list[str]:
        side_by_side = (
            " With a batch bot many games go on at once, so what a bot remembers of a game must be "
            "in view.memory or a class, and not in a global."
        )
        return [
            f"bot {label!r} played the same game in two ways, so these results depend on the "
            "workers and cannot be repeated. It must keep nothing between games, read no clock, "
            "and use no generator of its own." + side_by_side * self._plan.has_batch_bot()
            for label in self._progress.unrepeatable
        ]

    @property
    def hands_per_second(self) -> float | None:
        """Over all workers, without starting them or compiling."""
        return self._progress.hands / self._progress.seconds if self._progress.seconds else None

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. Only "run" differs between identical runs."""
        return {
            "format": JSON_FORMAT,
            "kind": self._plan.kind,
            "seed": self.seed,
            "rules": self.rules,
            "games": self.games,
            "hands": self.hands,
            "unfinished": self.unfinished,
            "complete": self.complete,
            "confidence": self._confidence,
            **self._json_keys(),
            **{name: table.dicts() for name, table in self._tables.items()},
            "warnings": self.warnings,
            "run": self._run_keys(),
        }

    def _run_keys(self) -> dict[str, object]:
        return {
            "folder": self.folder and str(self.folder),
            "page": self._page and str(self._page),
            "jobs": self._progress.workers,
            "seconds": self._progress.seconds,
            "hands_per_second": self.hands_per_second,
        }

    def to_json(self) -> str:
        """`to_dict` as strict JSON."""
        return json.dumps(self.to_dict(), allow_nan=False)

    def to_text(self, detail: bool = False) -> str:
        """The terminal report. A comparison gives only its answer, unless asked for `detail`."""
        partial = ["Results so far: the run is not finished."] * (not self.complete)
        body = (
            paragraph(part) if type(part) is str and "\n" not in part else str(part)
            for part in (*partial, *self._shown._body(detail))
        )
        closing = [*self._key_to_labels(), *self._closing()]
        return "\n\n".join([*body, "\n".join([*map(paragraph, closing), *self._whereabouts()])])

    def __repr__(self) -> str:
        return self.to_text()

    def _answer(self) -> list[Section]:
        """What comes first."""
        return [*self._findings]

    def _body(self, detail: bool) -> list[Section]:
        """What the terminal shows."""
        return [*self._answer(), *self._sections()]

    def _closing(self) -> list[str]:
        played, _ = self._progress.games(self._plan)
        totals = f"{played:,} games, {self._progress.hands:,} hands"
        if not self._plan.variants:
            totals += f", {self.unfinished:,} unfinished games"
        partial = ["The run is not finished: these are the results so far."] * (not self.complete)
        main = self._plan.line_ups[0]
        is_dealt_otherwise = main.against and self._plan.blocks_per_deal(main) < len(main.bots) - 1
        dealing = ["It has deal version 1. A new run gives all entrants the same deals."]
        lines = [rules_line(self._plan.rules), f"Seed {self.seed}: {totals}"]
        return [*lines, *dealing * is_dealt_otherwise, *partial]

    def _whereabouts(self) -> list[str]:
        """What differs between identical runs."""
        lines = []
        if speed := self.hands_per_second:
            workers = f"{self._progress.workers} worker" + "s" * (self._progress.workers != 1)
            lines.append(f"{speed:,.0f} hands per second on {workers}")
        return lines + self._saved_files()

    def _saved_files(self) -> list[str]:
        files = {"Saved in": self.folder, "Report:": self._page}
        return [f"{words} {short_path(path)}" for words, path in files.items() if path]

    def figures(self) -> "dict[str, Chart]":
        """The page's charts by name, as matplotlib figures."""
        charts = self._shown._charts() if self._has_charts else {}
        in_data = {short: label for label, short in self._short_labels.items()}
        for chart in charts.values():
            chart.data = chart.data.replace(dict.fromkeys(("bot", "opponent", "of"), in_data))
        names = {f"hand_points:{short}": f"hand_points:{label}" for short, label in in_data.items()}
        return {names.get(name, name): chart for name, chart in charts.items()}

    @property
    def _has_charts(self) -> bool:
        return bool(self.games)

    def _repr_html_(self) -> str:
        shown = self._shown
        return markup.fragment(
            markup.Page(
                shown._title,
                shown._answer(),
                self.warnings,
                self.figures(),
                shown._sections(),
                shown._meanings(),
                [*self._key_to_labels(), *self._closing()],
                f"{self.command} --html",
            )
        )

    def to_html(self) -> str:
        """One page that needs nothing else."""
        rules = self._plan.rules.as_text()
        return markup.document(
            f"{self._shown._title} ({rules}, seed {self.seed})", self._repr_html_()
        )

    def save_page(self) -> None:
        """Writes report.html in the run folder."""
        if self.folder is None:
            raise InputError("this run was not saved, so it has no folder: use to_html")
        write_atomically(self.folder / "report.html", self.to_html().encode())
        self._page = self.folder / "report.html"

    def save_tables(self, folder: Path) -> None:
        """Writes results.json, and a CSV file for each table."""
        write_atomically(folder / "results.json", self.to_json().encode() + b"\n")
        for name, frame in self.tables.items():
            write_atomically(folder / f"{name}.csv", csv_bytes(frame))
