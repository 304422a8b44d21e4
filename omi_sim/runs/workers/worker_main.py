"""A worker process runs this: it takes tasks from its parent, and answers each."""

import contextlib
import gc
import mmap
import os
import sys
import traceback
from types import ModuleType
from typing import cast

from omi_sim.engine.state import Arena
from omi_sim.engine.view import forget_scorers
from omi_sim.errors import OmiError
from omi_sim.native.compiling import compile_listeners, watch_compiler
from omi_sim.plugins.loading import leave_scopes, watch_working_folder
from omi_sim.processes.inside import Parent, may_have_children
from omi_sim.records import overlay, size_of
from omi_sim.runs.playing.matches import LoadedPlan
from omi_sim.runs.tasks import PlayFaultError, Task
from omi_sim.runs.workers.pool import JobSetup, Reply, stamp_of


def _open_shared_arena(name: str) -> mmap.mmap:
    if sys.platform == "win32":
        return mmap.mmap(-1, size_of(Arena), name)
    else:  # noqa: RET505 (mypy checks one branch for each system)
        return mmap.mmap(int(name), size_of(Arena))


def _pause_move_timeout_while_compiling(arena: Arena) -> None:
    """An uncompiled bot may call numba, or the search API, for the first time in mid-game."""

    def count(change: int) -> None:
        arena.compiling += change

    watch_compiler(count)


def _module_files() -> set[str]:
    modules = (each for each in list(sys.modules.values()) if isinstance(each, ModuleType))
    return {file for module in modules if isinstance(file := vars(module).get("__file__"), str)}


def main(parent: Parent, arena_name: str) -> None:
    """Runs tasks until the parent ends."""
    shared = _open_shared_arena(arena_name)
    compile_listeners.append(parent.send)
    _pause_move_timeout_while_compiling(overlay(Arena, shared))
    gc.freeze()  # or a full collection would go through all of numba, within some bot's move
    ran_users_python, known_files, known_modules = False, _module_files(), len(sys.modules)
    while True:
        try:
            setup, task = cast(tuple[JobSetup | None, Task[object]], parent.receive())
            if setup is not None:
                sys.path[:] = setup.import_path
                with contextlib.suppress(OSError):
                    os.chdir(setup.folder)
                forget_scorers()
                loaded = LoadedPlan(setup.plan, shared)
                ran_users_python |= not all(bot.compiled for bot in setup.plan.bots)
                if ran_users_python:
                    watch_working_folder()
            try:
                outcome = task.run(loaded)
            finally:
                leave_scopes()
        except (OmiError, PlayFaultError) as error:
            outcome = error
        except Exception:
            outcome = OmiError(f"a worker failed:\n{traceback.format_exc()}")
        imported = {}
        if len(sys.modules) != known_modules:
            imported = {file: stamp_of(file) for file in _module_files() - known_files}
            known_files, known_modules = known_files | imported.keys(), len(sys.modules)
        parent.send(Reply(outcome, ran_users_python and may_have_children(), imported))
