"""Progress on standard error: a bar in a terminal, and now and then a line anywhere else."""

import contextlib
import importlib
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

from omi_sim.render.console import note
from omi_sim.runs.plan import BASE, Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.runner import Forecast, Observer

_LONG_RUN_SECONDS = 60
_SECONDS_FOR_AN_ESTIMATE = 1.0
_FIRST_LINE_SECONDS = 1.0
_LINE_GROWTH = 1.5  # so that a long run's log stays short


def duration(seconds: float) -> str:
    """A rough length of time, in words."""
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
    """With `quiet`, it shows warnings only."""

    def __init__(self, quiet: bool, is_saved: bool = False) -> None:
        self._quiet, self._is_saved = quiet, is_saved
        self._said: set[str] = set()
        self._lock = threading.Lock()
        self._bar: Any = None
        self._started: float | None = None
        self._line_due = _FIRST_LINE_SECONDS

    def _first_time(self, topic: str) -> bool:
        with self._lock:
            is_new = topic not in self._said
            self._said.add(topic)
        return is_new

    def _note(self, text: str) -> None:
        with self._lock:
            if self._bar:
                self._bar.console.out(text, highlight=False)
            else:
                note(text)

    def waiting(self) -> None:
        importlib.import_module(
            "omi_sim.commands.tournament.report"
        )  # pandas and scipy take most of a second

    def compiling(self, subject: str) -> None:
        if not self._quiet and self._first_time(subject):
            self._note(f"Compiling {subject} (later runs reuse it)...")

    def warn(self, message: str) -> None:
        """Shows a warning, once."""
        if self._first_time(message):
            self._note(f"warning: {message}")

    def _warn_of_endless_games(self, plan: Plan, progress: Progress) -> None:
        """Such games are slow, so this is said as soon as it shows."""
        for line_up, done in zip(plan.line_ups, progress.line_ups, strict=True):
            for index, match in enumerate(line_up.matches if done.blocks else ()):
                games = done.tally[f"{index}/games"][0]
                if games.total("unfinished") and not match.length_matched:
                    rules = "these rules" if match.name == BASE else match.name
                    self.warn(
                        f"some games under {rules} do not end within "
                        f"max_hands={match.rules.max_hands}"
                    )

    def advanced(self, plan: Plan, progress: Progress, forecast: Forecast) -> None:
        played, expected, seconds_left = forecast
        if played < expected:
            self._warn_of_endless_games(plan, progress)
        if self._quiet:
            return
        task = "pilot games" if plan.line_ups[0].purpose == "pilot" else "games"
        is_long = progress.seconds >= _SECONDS_FOR_AN_ESTIMATE and seconds_left > _LONG_RUN_SECONDS
        if is_long and self._first_time(task):
            option = "--" + task.replace(" ", "-")
            kept = "Ctrl-C stops and keeps the results so far"
            if task != "games":
                kept = "They only find the targets, so Ctrl-C before their end gives no results"
            self._note(
                f"These {expected:,} {task} will take about {duration(seconds_left)}. "
                f"{kept}; {option} asks for fewer."
            )
        status = f"{played:,} of {expected:,} {task}, {progress.hands:,} hands"
        self._show(played, expected, status, seconds_left)

    def trained(self, plan: Plan, progress: Progress) -> None:
        trainings = list(progress.trainings.values())
        hands, seconds = sum(x.hands for x in trainings), sum(x.seconds for x in trainings)
        learned_here = sum(training.hands for training in trainings if not training.is_reused)
        if self._quiet or not learned_here:
            return
        budget = sum(training.budget for training in plan.trainings)
        seconds_left = seconds * (budget - hands) / learned_here
        # The first rounds hold exams, which makes them slow.
        is_long = seconds >= 5 * _SECONDS_FOR_AN_ESTIMATE and seconds_left > 3 * _LONG_RUN_SECONDS
        if is_long and self._first_time("training"):
            kept = "After Ctrl-C it can be resumed"
            if not self._is_saved:
                kept = "With no `out` folder, an interrupt loses all of it"
            self._note(
                f"Learning from {budget:,} hands will take about {duration(seconds_left)}. "
                f"{kept}; --budget asks for fewer."
            )
        status = f"learned from {hands:,} of {budget:,} hands"
        if len(plan.trainings) == 1 and (exam := trainings[0].curve[-1]).hands:
            status += f", won {exam.wins / exam.games:.0%} at its last exam"
        if hands < budget or all(each.player for each in trainings):
            self._show(hands, budget, status, seconds_left)

    def searched(self, games: int, budget: int, seconds_left: float) -> None:
        if self._quiet:
            return
        if seconds_left > 3 * _LONG_RUN_SECONDS and self._first_time("search"):
            self._note(
                f"The search will take about {duration(seconds_left)}; --games asks for less."
            )
        self._show(games, budget, f"searched with {games:,} of {budget:,} games", seconds_left)

    def _show(self, played: int, expected: int, status: str, seconds_left: float) -> None:
        if self._started is None:
            self._started = time.monotonic()
        elapsed = time.monotonic() - self._started
        if sys.stderr.isatty():
            self._draw_bar(played / expected, f"{status}, {duration(seconds_left)} left")
        elif elapsed >= self._line_due or (played >= expected and elapsed >= _FIRST_LINE_SECONDS):
            self._line_due = max(elapsed + 1, elapsed * _LINE_GROWTH)
            self._note(f"[{'#' * (20 * played // expected):<20}] {played / expected:4.0%} {status}")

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
