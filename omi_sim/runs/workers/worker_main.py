"""A worker process."""

import contextlib
import gc
import mmap
import os
import sys
import traceback
from typing import cast

from omi_sim.engine.state import Arena
from omi_sim.errors import OmiError
from omi_sim.native.compiling import compile_listeners, watch_compiler
from omi_sim.processes.inside import Parent, may_have_children
from omi_sim.records import overlay, size_of
from omi_sim.runs.playing.chunks import TaskRunner
from omi_sim.runs.tasks import PlayFaultError, Task
from omi_sim.runs.workers.worker import Reply, Setting


def _open_shared_arena(name: str) -> mmap.mmap:
    if sys.platform == "win32":
        return mmap.mmap(-1, size_of(Arena), name)
    else:  # noqa: RET505 (mypy checks one branch for each system)
        return mmap.mmap(int(name), size_of(Arena))


def _pause_move_timeout_while_compiling(arena: Arena) -> None:
    """A plain-Python bot may call numba, or the search API, for the first time in mid-game."""

    def count(change: int) -> None:
        arena.compiling += change

    watch_compiler(count)


def main(parent: Parent, arena_name: str) -> None:
    """Serves until the parent goes."""
    shared = _open_shared_arena(arena_name)
    compile_listeners.append(parent.send)
    _pause_move_timeout_while_compiling(overlay(Arena, shared))
    gc.freeze()  # or a full collection would go through all of numba, within some bot's move
    ran_users_python = False
    while True:
        try:
            setting, task = cast(tuple[Setting | None, Task], parent.receive())
            if setting is not None:
                sys.path[:] = setting.import_path
                with contextlib.suppress(OSError):
                    os.chdir(setting.folder)
                task_runner = TaskRunner(setting.plan, shared)
                ran_users_python |= not all(bot.compiled for bot in setting.plan.bots)
            outcome: object = task_runner.perform(task)
        except (OmiError, PlayFaultError) as error:
            outcome = error
        except Exception:
            outcome = OmiError(f"a worker failed:\n{traceback.format_exc()}")
        parent.send(Reply(outcome, ran_users_python and may_have_children()))
