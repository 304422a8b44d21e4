"""One sitting of a run: takes its folder and workers, plays, and makes the result."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from omi_sim.api.arguments import Venue
from omi_sim.report.progress_display import ProgressDisplay
from omi_sim.runs.folder import RunFolder, new_default_path
from omi_sim.runs.plan import Plan
from omi_sim.runs.pool import LocalPool
from omi_sim.runs.progress import Progress
from omi_sim.runs.runner import Runner

if TYPE_CHECKING:
    from omi_sim.report.result import Result


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run. `result` holds what had been played."""

    def __init__(self, result: "Result") -> None:
        super().__init__()
        self.result = result


def result_of(plan: Plan, progress: Progress, folder: Path | None) -> "Result":
    """The result of the plan's kind."""
    from omi_sim.report.tournament import TournamentResult  # not before workers have been started

    return TournamentResult(plan, progress, folder)


@contextlib.contextmanager
def _new_folder(plan: Plan, out: Path | bool) -> Iterator[RunFolder | None]:
    if out is False:
        yield None
        return
    folder = RunFolder.create(new_default_path(plan.kind) if out is True else out)
    with contextlib.closing(folder):
        folder.begin(plan)
        yield folder


def play_new(plan: Plan, venue: Venue) -> "Result":
    """Plays a plan from its start."""
    with _new_folder(plan, venue.out) as folder:
        return play(Runner(plan, Progress.at_start(plan), folder), folder, venue)


def play(runner: Runner, folder: RunFolder | None, venue: Venue) -> "Result":
    """Plays what is left of a run."""
    display = ProgressDisplay(venue.quiet)
    interrupted = False
    try:
        with (
            contextlib.closing(display),
            contextlib.closing(LocalPool(venue.jobs, display.compiling)) as pool,
        ):
            runner.run(pool, display)
    except KeyboardInterrupt:
        interrupted = True
    result = result_of(runner.plan, runner.progress, folder.path if folder else None)
    if folder:
        result.save_tables(folder.path)
    for warning in result.warnings:
        display.warn(warning)
    if interrupted:
        raise Interrupted(result)
    return result
