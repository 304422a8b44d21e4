"""`omi_sim.load` and `omi_sim.resume`."""

import contextlib
import dataclasses
from typing import TYPE_CHECKING, Unpack

from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import ExecutionArguments
from omi_sim.commands.registry import kind_of
from omi_sim.commands.running import ActiveRun
from omi_sim.errors import InputError
from omi_sim.game.text_files import PathLike, read_path
from omi_sim.game.values import Number
from omi_sim.plugins.origins import short_path
from omi_sim.plugins.plugin import Plugin
from omi_sim.render.console import note
from omi_sim.runs.folder import RunFolder, SavedRun, read_run
from omi_sim.runs.plan import Plan

if TYPE_CHECKING:
    from omi_sim.render.result import Result


def load(run: PathLike) -> "Result":
    """The results in a run folder, finished or not. This reads data, and runs no code from it."""
    folder = read_path(run).absolute()
    saved = read_run(folder)
    return kind_of(saved.plan).result(saved.plan, saved.progress, folder)


def resume(
    run: PathLike, games: Number | None = None, **execution: Unpack[ExecutionArguments]
) -> "Result":
    """Finishes a run, or with `games` extends it to that many in all.

    The results are exactly those of an unbroken run. Further keywords: jobs, scheduler,
    move_timeout, on_fault, html, quiet.
    """
    where = read.read_execution(execution, ExecutionArguments)
    read_run(read_path(run))  # before the lock, so that a mistyped path is not made into a folder
    with contextlib.closing(RunFolder(read_path(run))) as folder:
        saved = folder.take_over()
        if saved.plan.tuning and games is not None:
            raise InputError(
                "a search is planned for its budget, and cannot be extended. To go on from its "
                "result, tune the BOT that it printed"
            )
        plan = dataclasses.replace(
            saved.plan,
            games=read.read_games(games, saved.plan.games),
            earlier_games=_ends_so_far(saved),
            options=read.with_fault_options(saved.plan.options, execution),
        )
        _check_no_fewer_games(plan, saved)
        if saved.progress.stopped and games is not None:
            note(
                "warning: the run stopped because its answer was known, so no more games are played"
            )
        if not saved.progress.is_complete(plan):
            saved.check_deal_version()
            plan = plan.with_plugins(_unchanged)
        return ActiveRun(kind_of(plan), plan, saved.progress, folder, where).play()


def _ends_so_far(saved: SavedRun) -> tuple[int, ...]:
    plan, both = saved.plan, zip(saved.plan.line_ups, saved.progress.line_ups, strict=True)
    has_ended = any(
        plan.has_batch_bot(line_up) and 0 < done.blocks == line_up.blocks_for(plan.games)
        for line_up, done in both
    )
    return tuple(sorted({*plan.earlier_games, plan.games})) if has_ended else plan.earlier_games


def _check_no_fewer_games(plan: Plan, saved: SavedRun) -> None:
    for line_up, done in zip(plan.line_ups, saved.progress.line_ups, strict=True):
        if done.blocks > line_up.blocks_for(plan.games):
            raise InputError(
                f"the run has already played more than {plan.games:,} games. "
                "--games is the new total, not the number to add"
            )


def _unchanged(plugin: Plugin) -> Plugin:
    if changed := plugin.changed_files():
        raise InputError(
            f"the code or data of {plugin.title} has changed since the run began "
            f"({short_path(changed[0])}), so more games would mix two versions of it. "
            "Restore it (run.json has a copy of the code), or start a new run"
        )
    return plugin.ready_to_ship()
