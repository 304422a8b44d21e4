"""A worker process runs this: it takes tasks from its parent, and answers each."""

import contextlib
import gc
import mmap
import os
import sys
import traceback
from types import ModuleType
from typing import cast

import numpy as np

from omi_sim.collecting import OBJECTS_BETWEEN_COLLECTIONS
from omi_sim.engine.state import NOBODY, Arena
from omi_sim.engine.view import forget_scorers
from omi_sim.errors import OmiError
from omi_sim.native.compiling import compile_listeners, watch_compiler
from omi_sim.plugins.loading import leave_scopes, watch_working_folder
from omi_sim.processes.inside import Parent, may_have_children
from omi_sim.processes.printing import LineBuffer, capture_prints
from omi_sim.records import overlay, size_of
from omi_sim.runs.playing.matches import LoadedPlan
from omi_sim.runs.tasks import Attempt, PlayFaultError, Task, Turn
from omi_sim.runs.workers.pool import JobSetup, Reply, stamp_of

_IDLE_SECONDS = 5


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


class _Tasks:
    """This holds the job that the worker has, and does its tasks."""

    def __init__(self, parent: Parent, shared: mmap.mmap) -> None:
        self._shared, self._arena = shared, overlay(Arena, shared)
        self._line_buffer = LineBuffer(parent.send)
        self._loaded: LoadedPlan | None = None
        self.ran_users_python = False
        capture_prints(self._take_print)

    def _take_print(self, data: bytes) -> bool:
        """Passes on what a bot prints while it loads or plays, and refuses anything else."""
        if self._loaded is None:
            return False
        arena, plan, bot = self._arena, self._loaded.plan, self._loaded.loading
        if bot is None and arena.playing and arena.state.seat != NOBODY:
            bot = Turn.of(arena).bot_in(plan)
        if bot is not None:
            self._line_buffer.take(plan.bots[bot].shown, data)
        return bot is not None

    def end_programs(self) -> None:
        if self._loaded:
            self._loaded.close()

    def end_idle_programs(self) -> None:
        """Ends an idle worker's programs. On a cluster, nothing else says that the run is over."""
        if self._loaded and not self._loaded.keeps_programs:
            self.end_programs()

    def _set_up(self, setup: JobSetup) -> None:
        self.end_programs()
        sys.path[:] = setup.import_path
        with contextlib.suppress(OSError):
            os.chdir(setup.folder)
        forget_scorers()
        self._line_buffer.forget_sizes()
        self._loaded = LoadedPlan(setup.plan, self._shared, self._line_buffer)
        if not all(bot.compiled or bot.command for bot in setup.plan.bots):
            self.ran_users_python = True
            watch_working_folder()

    def perform(self, setup: JobSetup | None, task: Task[object], attempt: Attempt) -> object:
        if setup is not None:
            self._set_up(setup)
        assert self._loaded is not None
        self._loaded.begin(attempt)
        try:
            return task.run(self._loaded)
        finally:
            leave_scopes()
            self._line_buffer.flush()


def main(parent: Parent, arena_name: str) -> None:
    """Runs tasks until the parent ends."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    np.random.seed()  # or forked workers would all start alike, and hide that a bot is unseeded
    shared = _open_shared_arena(arena_name)
    tasks = _Tasks(parent, shared)
    compile_listeners.append(parent.send)
    _pause_move_timeout_while_compiling(overlay(Arena, shared))
    known_files, known_modules = _module_files(), len(sys.modules)
    while True:
        try:
            if (message := parent.receive(_IDLE_SECONDS)) is None:
                tasks.end_idle_programs()
                message = parent.receive()
            outcome = tasks.perform(*cast(tuple[JobSetup | None, Task[object], Attempt], message))
        except (OmiError, PlayFaultError) as error:
            outcome = error
        except Exception:
            outcome = OmiError(f"a worker failed:\n{traceback.format_exc()}")
        imported = {}
        if len(sys.modules) != known_modules:
            imported = {file: stamp_of(file) for file in _module_files() - known_files}
            known_files, known_modules = known_files | imported.keys(), len(sys.modules)
        parent.send(Reply(outcome, tasks.ran_users_python and may_have_children(), imported))
