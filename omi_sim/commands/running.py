"""Plays a command's plan: takes a folder and workers, plays the rest, and makes the result."""

import contextlib
import pkgutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omi_sim.commands import COMMANDS
from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import Execution, RunArguments
from omi_sim.commands.command_plan import CommandPlan, Result_co, bot_argument
from omi_sim.commands.faults import describe_fault
from omi_sim.engine.reach import on_target_out_of_reach
from omi_sim.errors import BotError, InputError, OmiError
from omi_sim.game.rule_text import RulesLike
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import read_rules
from omi_sim.render.console import command_line
from omi_sim.render.progress import ProgressDisplay
from omi_sim.runs.folder import RunFolder, SavedRun, new_default_path, own_files, read_folder
from omi_sim.runs.plan import BASE, Disqualified, LineUp, Options, Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.runner import Runner
from omi_sim.runs.tasks import PlayFaultError
from omi_sim.runs.workers.pool import LocalPool, Pool, start_workers_early

if TYPE_CHECKING:
    from omi_sim.render.result import Result


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run. `result` holds what had been played."""

    def __init__(self, result: "Result[Any, Any]") -> None:
        super().__init__()
        self.result = result


def types_of(kind: str) -> tuple[type[CommandPlan[Any]], type[Progress]]:
    """Returns the classes of the plan and the progress of the command with this name."""
    command = COMMANDS.get(kind)
    if command is None or not command.plan:
        raise InputError(f"a run of the kind {kind!r} needs a newer omi-sim")
    plan_type = pkgutil.resolve_name(command.module + command.plan)
    return plan_type, plan_type.progress_type


def read_run(path: Path) -> SavedRun[CommandPlan[Any]]:
    return read_folder(path, types_of)


@contextlib.contextmanager
def _new_folder(
    plan: CommandPlan[Any], progress: Progress, out: Path | bool
) -> Iterator[RunFolder | None]:
    if out is False:
        yield None
        return
    path, reserved = new_default_path(plan.kind) if out is True else out, own_files(plan.tables)
    for file in (Path(target.path) for target in plan.options.streams.values()):
        if file.parent == path.absolute() and file.name in reserved:
            raise InputError(f"the run folder has its own {file.name}. Choose another name")
    with contextlib.closing(RunFolder.create(path, reserved, types_of)) as folder:
        try:
            folder.begin(plan, progress)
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


class NewRun:
    """Checks the arguments that all runs share, and then plays a plan that is made from them."""

    def __init__(
        self, arguments: RunArguments, rules: RulesLike, players: object, own: Options | None = None
    ) -> None:
        self.execution = read.read_execution(arguments)
        if self.execution.scheduler is None:
            start_workers_early(self.execution.jobs)
        self.rules = read_rules(rules, players)
        self.seed = read.read_seed(arguments.get("seed"))
        self.options = read.read_options(arguments, own or Options(), [self.rules])
        self.metrics = read.read_metrics(arguments)

    def play(
        self,
        plan_type: type[CommandPlan[Result_co]],
        kind: str,
        games: int,
        bots: Sequence[Plugin],
        line_ups: tuple[LineUp, ...],
        **own: Any,
    ) -> Result_co:
        """Plays a plan of this type, with its `own` fields, and returns its result."""
        shared = self.seed, self.rules, games, tuple(bots), line_ups, self.options, self.metrics
        return play_new(plan_type(kind, *shared, **own), self.execution)


def play_new(plan: CommandPlan[Result_co], execution: Execution) -> Result_co:
    progress = plan.progress_type.at_start(plan)
    with _new_folder(plan, progress, execution.out) as folder:
        return play_on(plan, progress, folder, execution)


def play_on(
    plan: CommandPlan[Result_co], progress: Progress, folder: RunFolder | None, execution: Execution
) -> Result_co:
    """Plays what is left of a run and returns its result. Ctrl-C raises `Interrupted`."""
    if plan.options.forgives and not plan.can_forgive:
        raise InputError(f"--on-fault random is for tournaments and duels, not for {plan.kind}")
    path = folder.path if folder else None
    display = ProgressDisplay(execution.quiet, path)
    for file in plan.left_out:
        if file.may_be_a_bot:
            display.warn(str(file))
    for match in (each for each in plan.matches if not each.length_matched):
        name = "these rules" if match.name == BASE else match.name
        for warning in on_target_out_of_reach(match.rules, name):
            display.warn(warning)
    runner = Runner(plan, progress, lambda: _new_pool(execution, display), display, folder)
    try:
        with contextlib.closing(display):
            _play_to_the_end(runner, path)
        has_page = bool(path and (path / "report.html").exists())
        return _finish(runner, path, with_page=execution.html or has_page)
    except KeyboardInterrupt:
        raise Interrupted(_finish(runner, path, with_page=False)) from None
    except OmiError as error:
        is_the_machines_fault = error.exit_status == 1 and not isinstance(error, BotError)
        if path and is_the_machines_fault:
            resume = command_line("resume", path)
            raise OmiError(f"{error}\nWhen that is mended, go on with:\n  {resume}") from None
        raise


def _new_pool(execution: Execution, display: ProgressDisplay) -> Pool:
    if execution.scheduler is None:
        return LocalPool(execution.jobs, display.compiling, display.printed)
    from omi_sim.runs.workers.cluster import ClusterPool

    return ClusterPool(execution.scheduler)


def _play_to_the_end(runner: Runner[Any, Any], path: Path | None) -> None:
    """Dropping a bot changes every seating, so the others then start again without it."""
    while not runner.is_complete:
        try:
            _play_once(runner, path)
        except BotError as error:
            rest = runner.plan.without(_disqualified(error, runner.plan))
            if rest is None:
                raise
            runner.observer.warn(f"disqualified: {error.reason.splitlines()[0]}")
            runner.start_over(rest)
    runner.finish_files()
    if runner.has_tails:
        runner.observer.warn(
            "a streamed file holds more games than this run has played. Nothing was cut from it. "
            "A Parquet file's last rows stay in its .spool file until the run has caught up"
        )


def _disqualified(error: BotError, plan: Plan) -> Disqualified:
    bot = next((bot for bot in plan.bots if bot.label == error.bot), None)
    if bot is None:  # a scoring plugin or a metric broke
        raise error
    command = error.command or command_line("check", bot_argument(bot))
    return Disqualified(bot.label, error.reason, bot.source, command, bot.known_as)


def _play_once(runner: Runner[Any, Any], path: Path | None) -> None:
    with contextlib.closing(runner):
        try:
            runner.plan.play(runner)
        except PlayFaultError as fault:
            raise describe_fault(fault, runner.plan, path, repeat_with=runner.plan) from None
        finally:
            runner.save_if_kept()
        runner.recheck()


def _finish(
    runner: Runner[CommandPlan[Result_co], Progress], path: Path | None, with_page: bool
) -> Result_co:
    result = runner.plan.result(runner.progress, path)
    if path:
        result.save_tables(path)
        if with_page:
            result.save_page()
    for warning in result.warnings:
        runner.observer.warn(warning)
    return result
