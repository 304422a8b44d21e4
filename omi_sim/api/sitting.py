"""One sitting of a run: takes its folder and workers, plays, and makes the result."""

import contextlib
import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from omi_sim.api.arguments import Venue
from omi_sim.api.length_matching import match_lengths, needs_pilot
from omi_sim.errors import BotError, InputError, OmiError
from omi_sim.report.progress_display import ProgressDisplay
from omi_sim.runs.commands import command_line
from omi_sim.runs.folder import RunFolder, new_default_path, read_run
from omi_sim.runs.plan import Disqualified, Plan
from omi_sim.runs.pool import LocalPool
from omi_sim.runs.progress import Progress
from omi_sim.runs.runner import Pool, Runner
from omi_sim.runs.schedule import StopRule

if TYPE_CHECKING:
    from omi_sim.report.result import Result

# By name, because pandas and scipy are best imported while the workers start.
_RESULTS = {
    "tournament": ("omi_sim.report.tournament", "TournamentResult"),
    "compare": ("omi_sim.report.comparison", "ComparisonResult"),
    "duel": ("omi_sim.report.duel", "DuelResult"),
}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run. `result` holds what had been played."""

    def __init__(self, result: "Result") -> None:
        super().__init__()
        self.result = result


def result_of(plan: Plan, progress: Progress, folder: Path | None) -> "Result":
    """The result of the plan's kind."""
    module, name = _RESULTS[plan.kind]
    result: Result = getattr(importlib.import_module(module), name)(plan, progress, folder)
    return result


def _stop_rule(plan: Plan) -> StopRule | None:
    if plan.kind != "duel" and not plan.options.precision:
        return None
    from omi_sim.stats.sequential import stop_rule_for

    return stop_rule_for(plan)


@contextlib.contextmanager
def _new_folder(plan: Plan, out: Path | bool) -> Iterator[RunFolder | None]:
    if out is False:
        yield None
        return
    folder = RunFolder.create(new_default_path(plan.kind) if out is True else out)
    with contextlib.closing(folder):
        folder.begin(plan)
        try:
            yield folder
        except (BotError, InputError) as error:
            if getattr(error, "game", None) is None and not read_run(folder.path).progress.hands:
                folder.discard()
            raise


def play_new(plan: Plan, venue: Venue) -> "Result":
    """Plays a plan from its start."""
    with _new_folder(plan, venue.out) as folder:
        return Sitting(plan, Progress.at_start(plan), folder, venue).play()


class Sitting:
    """Plays what is left of a run."""

    def __init__(
        self, plan: Plan, progress: Progress, folder: RunFolder | None, venue: Venue
    ) -> None:
        self._folder = folder
        self._venue = venue
        self._display = ProgressDisplay(venue.quiet)
        self._runner = Runner(plan, progress, folder, _stop_rule(plan))

    def play(self) -> "Result":
        """Returns the result, or raises it within `Interrupted`."""
        try:
            with contextlib.closing(self._display):
                self._play_without_offenders()
            has_page = bool(self._folder and (self._folder.path / "report.html").exists())
            return self._result(with_page=self._venue.html or has_page)
        except KeyboardInterrupt:
            raise Interrupted(self._result(with_page=False)) from None
        except OmiError as error:
            if self._folder and type(error) is OmiError:  # the machine's trouble, not the user's
                resume = command_line("resume", self._folder.path)
                raise OmiError(f"{error}\nWhen that is mended, go on with:\n  {resume}") from None
            raise

    def _result(self, with_page: bool) -> "Result":
        path = self._folder.path if self._folder else None
        result = result_of(self._runner.plan, self._runner.progress, path)
        if path:
            result.save_tables(path)
            if with_page:
                result.save_page()
        for warning in result.warnings:
            self._display.warn(warning)
        return result

    def _new_pool(self) -> Pool:
        if self._venue.scheduler is None:
            return LocalPool(self._venue.jobs, self._display.compiling)
        from omi_sim.runs.cluster import ClusterPool

        return ClusterPool(self._venue.scheduler)

    def _play_without_offenders(self) -> None:
        """Dropping an entrant changes every seating, so the others start again without it."""
        while not self._runner.progress.is_complete(self._runner.plan):
            try:
                with contextlib.closing(self._new_pool()) as pool:
                    self._play_on(pool)
            except BotError as error:
                rest = self._runner.plan.without(Disqualified(error.bot, error.reason))
                if rest is None or rest.options.on_fault != "disqualify":
                    raise
                self._display.warn(f"disqualified: {error.reason.splitlines()[0]}")
                self._runner.discard()
                self._start_over(rest)
        self._runner.finish_files()

    def _play_on(self, pool: Pool) -> None:
        def play_pilot(pilot: Plan) -> Progress:
            runner = Runner(pilot, Progress.at_start(pilot), None)
            runner.run(pool, self._display)
            return runner.progress

        if needs_pilot(self._runner.plan):
            self._start_over(match_lengths(self._runner.plan, play_pilot))
        self._runner.run(pool, self._display)

    def _start_over(self, plan: Plan) -> None:
        if self._folder:
            self._folder.begin(plan)
        self._runner = Runner(plan, Progress.at_start(plan), self._folder, _stop_rule(plan))
