"""What every kind of result has: its tables, its JSON, its text and its files."""

import abc
import json
from pathlib import Path
from typing import Any

import pandas as pd

from omi_sim.plugins.origins import short_path
from omi_sim.report.layout import rules_line
from omi_sim.report.rows import Rows
from omi_sim.runs.folder import write_atomically
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.stats.matches import MatchSums

JSON_FORMAT = 1
_FORMULA_STARTS = ("=", "+", "-", "@")


class Result(abc.ABC):
    """The outcome of a run. `print` it for the terminal report."""

    def __init__(self, plan: Plan, progress: Progress, folder: Path | None) -> None:
        self._plan = plan
        self._progress = progress
        self._confidence = plan.options.confidence
        self._base = MatchSums(progress.parts[0].tally, 0, len(plan.parts[0].bots))
        self._labels = plan.labels(plan.parts[0])
        self.folder = folder
        self.seed = plan.seed
        self.rules = plan.rules.as_dict()
        self.games = self._base.games.total("games")
        self.hands = self._base.games.total("hands")
        self.unfinished = self._base.games.total("unfinished")
        self.complete = progress.is_complete(plan)
        self._rows = self._make_rows()
        self.tables: dict[str, pd.DataFrame] = {
            name: rows.frame() for name, rows in self._rows.items()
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
    def _make_rows(self) -> dict[str, Rows]:
        """Every table, by name."""

    @abc.abstractmethod
    def _sections(self) -> list[str]:
        """The body of the terminal report."""

    def _figures(self) -> dict[str, Any]:
        """Keys of the JSON that only this kind of result has."""
        return {}

    @property
    @abc.abstractmethod
    def findings(self) -> list[str]:
        """What the run shows, in plain sentences."""

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        if not self.unfinished:
            return []
        return [
            f"{self.unfinished:,} of {self.games:,} games are unfinished: they had no winner after "
            f"max_hands={self._plan.rules.max_hands}. Nobody wins those, so win rates are lower."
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
            **self._figures(),
            **{name: list(rows) for name, rows in self._rows.items()},
            "warnings": self.warnings,
            "run": {
                "folder": self.folder and str(self.folder),
                "jobs": self._progress.workers,
                "seconds": self._progress.seconds,
                "hands_per_second": self.hands_per_second,
            },
        }

    def to_json(self) -> str:
        """`to_dict` as strict JSON."""
        return json.dumps(self.to_dict(), allow_nan=False)

    def __repr__(self) -> str:
        return "\n\n".join([*self._sections(), self._footer()])

    def _footer(self) -> str:
        played, _ = self._progress.games(self._plan)
        totals = f"{played:,} games, {self._progress.hands:,} hands"
        if len(self._plan.parts) == 1 == len(self._plan.parts[0].matches):
            totals += f", {self.unfinished:,} unfinished games"
        lines = [rules_line(self._plan.rules), f"Seed {self.seed}: {totals}"]
        if speed := self.hands_per_second:
            workers = f"{self._progress.workers} worker" + "s" * (self._progress.workers != 1)
            lines.append(f"{speed:,.0f} hands per second on {workers}")
        if not self.complete:
            lines.append("The run is not finished: these are the results so far.")
        if self.folder:
            lines.append(f"Saved in {short_path(self.folder)}")
        return "\n".join(lines)

    def save_tables(self, folder: Path) -> None:
        """Writes results.json, and a CSV file for each table."""
        write_atomically(folder / "results.json", self.to_json().encode() + b"\n")
        for name, frame in self.tables.items():
            write_atomically(folder / f"{name}.csv", csv_bytes(frame))


def spreadsheet_text(cell: object) -> object:
    """An apostrophe stops a spreadsheet from running a label as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8, with the byte-order mark that Excel needs only if there is more than ASCII."""
    texts = {
        name: frame[name].map(spreadsheet_text) for name in frame if frame[name].dtype.kind == "O"
    }
    table = frame.assign(**texts).to_csv(index=False, lineterminator="\n")  # type: ignore[arg-type]
    return table.encode("ascii" if table.isascii() else "utf-8-sig")
