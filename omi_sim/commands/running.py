"""Plays a run: takes its folder and workers, plays what is left, and makes the result."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Generic

from omi_sim.commands.arguments import Execution
from omi_sim.commands.faults import naming_faults
from omi_sim.commands.kind import Kind, Result_co
from omi_sim.commands.train.training import train_players
from omi_sim.commands.tune.search import best_parameters
from omi_sim.errors import BotError, InputError, OmiError
from omi_sim.game.values import Parameter
from omi_sim.render.console import command_line
from omi_sim.render.progress import ProgressDisplay
from omi_sim.runs.folder import RunFolder, new_default_path, own_files, read_run
from omi_sim.runs.plan import Disqualified, Plan
from omi_sim.runs.progress import Progress, TrainingProgress
from omi_sim.runs.rounds import Rounds, SaveProgress
from omi_sim.runs.runner import Runner
from omi_sim.runs.workers.pool import LocalPool, Pool

if TYPE_CHECKING:
    from omi_sim.render.result import Result


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run. `result` holds what had been played."""

    def __init__(self, result: "Result") -> None:
        super().__init__()
        self.result = result


@contextlib.contextmanager
def _new_folder(kind: "Kind[Result]", plan: Plan, out: Path | bool) -> Iterator[RunFolder | None]:
    if out is False:
        yield None
        return
    path, reserved = new_default_path(kind.name) if out is True else out, own_files(kind.tables)
    for file in (Path(target.path) for target in plan.options.streams.values()):
        if file.parent == path.absolute() and file.name in reserved:
            raise InputError(f"the run folder has its own {file.name}. Choose another name")
    with contextlib.closing(RunFolder.create(path, reserved)) as folder:
        try:
            folder.begin(plan, Progress.at_start(plan))
        except OmiError:  # such as a full disk
            folder.discard()
            raise
        try:
            yield folder
        except (BotError, InputError) as error:
            has_begun = getattr(error, "game", None) is not None
            if not (has_begun or read_run(folder.path).progress.holds_work):
                folder.discard()
            raise


def play_new(kind: Kind[Result_co], plan: Plan, execution: Execution) -> Result_co:
    """Plays a plan from its start."""
    if plan.has_batch_bot() and kind.stop_rule(plan):
        plan = dataclasses.replace(plan, has_looks=True)
    with _new_folder(kind, plan, execution.out) as folder:
        return ActiveRun(kind, plan, Progress.at_start(plan), folder, execution).play()


class ActiveRun(Generic[Result_co]):
    """A run that this process is playing, from its start or from where it was left."""

    def __init__(
        self,
        kind: Kind[Result_co],
        plan: Plan,
        progress: Progress,
        folder: RunFolder | None,
        execution: Execution,
    ) -> None:
        self._kind = kind
        self._folder = folder
        self._path = folder.path if folder else None
        self._execution = execution
        self._display = ProgressDisplay(execution.quiet, is_saved=folder is not None)
        self._runner = self._new_runner(plan, progress)

    def play(self) -> Result_co:
        """Returns the result, or raises it within `Interrupted`."""
        try:
            with contextlib.closing(self._display):
                self._play_without_offenders()
            has_page = bool(self._path and (self._path / "report.html").exists())
            return self._result(with_page=self._execution.html or has_page)
        except KeyboardInterrupt:
            raise Interrupted(self._result(with_page=False)) from None
        except OmiError as error:
            if self._path and error.exit_status == 1 and not isinstance(error, BotError):
                # the machine's trouble, not the user's
                resume = command_line("resume", self._path)
                raise OmiError(f"{error}\nWhen that is mended, go on with:\n  {resume}") from None
            raise

    def _result(self, with_page: bool) -> Result_co:
        result = self._kind.result(self._runner.plan, self._runner.progress, self._path)
        if self._path:
            result.save_tables(self._path)
            if with_page:
                result.save_page()
        for warning in result.warnings:
            self._display.warn(warning)
        return result

    def _new_runner(self, plan: Plan, progress: Progress) -> Runner:
        def save(progress: Progress) -> None:
            if self._folder:
                self._folder.save(plan, progress)

        return Runner(plan, progress, save, self._kind.stop_rule(plan))

    def _new_pool(self) -> Pool:
        if self._execution.scheduler is None:
            return LocalPool(self._execution.jobs, self._display.compiling)
        from omi_sim.runs.workers.cluster import ClusterPool

        return ClusterPool(self._execution.scheduler)

    def _play_without_offenders(self) -> None:
        """Dropping an entrant changes every seating, so the others start again without it."""
        while not self._runner.progress.is_complete(self._runner.plan):
            try:
                with contextlib.closing(self._new_pool()) as pool:
                    self._settle_plan(pool)
                    with naming_faults(self._runner.plan, self._path):
                        self._runner.run(pool, self._display)
                    self._runner.recheck(pool)
            except BotError as error:
                rest = self._kind.without(self._runner.plan, Disqualified(error.bot, error.reason))
                if rest is None:
                    raise
                self._display.warn(f"disqualified: {error.reason.splitlines()[0]}")
                dropped = self._runner
                self._start_over(rest, dropped.progress.settled(rest))
                dropped.empty_files()
        self._runner.finish_files()
        if self._runner.has_tails:
            self._display.warn(
                "a streamed file goes on past this run's games. Nothing was cut from it, and a "
                "Parquet file's last rows stay in its .spool file until the run has caught up"
            )

    def _settle_plan(self, pool: Pool) -> None:
        def play_round(plan: Plan, progress: Progress, save: SaveProgress) -> Progress:
            runner = Runner(plan, progress, save)
            with naming_faults(plan, None):
                runner.run(pool, self._display)
            return runner.progress

        def train() -> dict[str, TrainingProgress]:
            with naming_faults(self._runner.plan, None):
                return train_players(self._runner, pool, self._display)

        def tune() -> dict[str, Parameter]:
            with naming_faults(self._runner.plan, None):
                return best_parameters(self._runner, pool, self._display)

        saved = self._runner.progress.rounds
        rounds = Rounds(saved, play_round, self._runner.save_rounds, train, tune)
        settled = self._kind.settle(self._runner.plan, rounds)
        if settled is not self._runner.plan:
            self._start_over(settled, self._runner.progress.settled(settled))

    def _start_over(self, plan: Plan, progress: Progress) -> None:
        if self._folder:
            self._folder.begin(plan, progress)
        self._runner = self._new_runner(plan, progress)
