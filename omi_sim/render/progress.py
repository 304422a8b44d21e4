"""Shows progress on standard error: a bar in a terminal, and now and then a line anywhere else."""

import contextlib
import importlib
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from omi_sim.collecting import no_collections
from omi_sim.processes.printing import Printed, PrintLog
from omi_sim.render.console import note, printable
from omi_sim.runs.runner import Observer, Status

_FIRST_LINE_SECONDS = 1.0
_LINE_GROWTH = 1.5  # so that a long run's log stays short


def _duration(seconds: float) -> str:
    """Returns a rough length of time in words."""
    for unit, size in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"


@contextlib.contextmanager
def announce_compiling() -> Iterator[None]:
    """Says so when this process itself has to compile."""
    from omi_sim.native.compiling import compile_listeners

    compile_listeners.append(ProgressDisplay(quiet=False).compiling)
    try:
        yield
    finally:
        compile_listeners.pop()


class ProgressDisplay(Observer):
    """Shows how a run goes. With `quiet`, it shows only warnings and what bots print."""

    def __init__(self, quiet: bool, folder: Path | None = None) -> None:
        self._prints = PrintLog(self._note, folder)
        self._quiet = quiet
        self._said: set[str] = set()
        self._lock = threading.Lock()
        self._bar: Any = None
        self._started: float | None = None
        self._line_due = _FIRST_LINE_SECONDS

    def _note(self, text: str, topic: str | None = None) -> None:
        """Shows a line, unless it has a topic on which one has been shown already."""
        with self._lock:
            if topic in self._said:
                return
            if topic is not None:
                self._said.add(topic)
            if self._bar:
                self._bar.console.out(printable(text, sys.stderr), highlight=False)
            else:
                note(text)

    def waiting(self) -> None:
        """Uses the wait to load scipy, which takes most of a second."""
        with no_collections():
            importlib.import_module("omi_sim.render.standings")

    def compiling(self, subject: str) -> None:
        """Says that a worker has begun to compile something. Any thread may call this."""
        if not self._quiet:
            self._note(f"Compiling {subject} (later runs reuse it)...", topic=subject)

    def printed(self, printed: Printed) -> None:
        self._prints.add(printed)

    def warn(self, message: str) -> None:
        self._note(f"warning: {message}", topic=message)

    def takes_long(self, work: str, seconds: float, advice: str) -> None:
        if not self._quiet:
            self._note(f"{work} will take about {_duration(seconds)}. {advice}", topic=advice)

    def advanced(self, status: Status) -> None:
        if self._quiet:
            return
        done, total, text, seconds_left = status
        if self._started is None:
            self._started = time.monotonic()
        elapsed = time.monotonic() - self._started
        if sys.stderr.isatty():
            self._draw_bar(done / total, f"{text}, {_duration(seconds_left)} left")
        elif elapsed >= self._line_due or (done >= total and elapsed >= _FIRST_LINE_SECONDS):
            self._line_due = max(elapsed + 1, elapsed * _LINE_GROWTH)
            self._note(f"[{'#' * (20 * done // total):<20}] {done / total:4.0%} {text}")

    def _draw_bar(self, share: float, status: str) -> None:
        if self._bar is None:
            from rich import console, progress

            columns = progress.BarColumn(20), progress.TaskProgressColumn(), "{task.description}"
            screen = console.Console(stderr=True)
            self._bar = progress.Progress(
                *columns, console=screen, transient=True, redirect_stdout=False
            )
            self._bar.add_task("", total=1)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=share, description=status)

    def close(self) -> None:
        """Takes the bar off the screen."""
        if self._bar:
            self._bar.stop()
            self._bar = None
