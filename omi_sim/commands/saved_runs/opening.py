"""`omi_sim.load` reads a saved run, and `omi_sim.resume` goes on with one."""

import contextlib
import dataclasses
from typing import TYPE_CHECKING, Any, Unpack

from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import ExecutionArguments
from omi_sim.commands.running import play_on, read_run, types_of
from omi_sim.errors import InputError
from omi_sim.game.text_files import PathLike, read_path
from omi_sim.game.values import Number
from omi_sim.plugins.origins import short_path
from omi_sim.plugins.plugin import Plugin
from omi_sim.render.console import warn
from omi_sim.runs.folder import RunFolder, SavedRun
from omi_sim.runs.plan import Plan

if TYPE_CHECKING:
    from omi_sim.render.result import Result


def load(run: PathLike) -> "Result[Any, Any]":
    """Returns the results in a run folder, finished or not. This runs no code from the folder.

    >>> import omi_sim
    >>> _ = omi_sim.tournament(["greedy", "random"], 8, out="saved", quiet=True)
    >>> omi_sim.load("saved").games
    8
    """
    folder = read_path(run).absolute()
    saved = read_run(folder)
    result: Result[Any, Any] = saved.plan.result(saved.progress, folder)
    return result


def resume(
    run: PathLike, games: Number | None = None, **execution: Unpack[ExecutionArguments]
) -> "Result[Any, Any]":
    """Finishes a run, or with `games` extends it to that many in all.

    The results are exactly those of an unbroken run. Further keywords: jobs, scheduler,
    move_timeout, on_fault, html, quiet.

    >>> import omi_sim
    >>> _ = omi_sim.tournament(["greedy", "random"], 8, out="short", quiet=True)
    >>> omi_sim.resume("short", games=20, quiet=True).games
    20
    """
    where = read.read_execution(execution, ExecutionArguments)
    read_run(read_path(run))  # before the lock, so that a mistyped path is not made into a folder
    with contextlib.closing(RunFolder(read_path(run))) as folder:
        saved = folder.take_over(types_of)
        if games is not None:
            saved.plan.check_extendable()
        plan = dataclasses.replace(
            saved.plan,
            games=read.read_games(games, saved.plan.games),
            earlier_games=_ends_so_far(saved),
            options=read.with_fault_options(saved.plan.options, execution),
        )
        _check_no_fewer_games(plan, saved)
        if saved.progress.stopped and games is not None:
            warn("the run stopped because its answer was known, so no more games are played")
        if not saved.progress.is_complete(plan):
            saved.check_deal_version()
            plan = plan.with_plugins(_unchanged)
        result: Result[Any, Any] = play_on(plan, saved.progress, folder, where)
        return result


def _ends_so_far(saved: SavedRun[Plan]) -> tuple[int, ...]:
    """Returns the totals of games at which a run with a batch bot has ended: see `span_of`."""
    plan, both = saved.plan, zip(saved.plan.line_ups, saved.progress.line_ups, strict=True)
    has_ended = any(
        plan.has_batch_bot(line_up) and 0 < done.blocks == plan.blocks_of(line_up)
        for line_up, done in both
    )
    return tuple(sorted({*plan.earlier_games, plan.games})) if has_ended else plan.earlier_games


def _check_no_fewer_games(plan: Plan, saved: SavedRun[Plan]) -> None:
    for line_up, done in zip(plan.line_ups, saved.progress.line_ups, strict=True):
        if done.blocks > plan.blocks_of(line_up):
            raise InputError(
                f"the run has already played more than {plan.games:,} games. "
                "--games is the new total, not the number to add"
            )


def _unchanged(plugin: Plugin) -> Plugin:
    if changed := plugin.changed_files():
        copy = "" if plugin.command else " (run.json has a copy of the code)"
        raise InputError(
            f"the code or data of {plugin.title} has changed since the run began "
            f"({short_path(changed[0])}), so more games would mix two versions of it. "
            f"Restore it{copy}, or start a new run"
        )
    return plugin.with_pickle()
