"""Sends tasks to one worker process, and watches its arena for a bot that hangs or crashes."""

import mmap
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, cast

from omi_sim.engine.state import NOBODY, Arena
from omi_sim.errors import OmiError
from omi_sim.processes.child import WAIT_SECONDS, ChildEndedError, ChildProcess, child_import_path
from omi_sim.records import overlay, size_of
from omi_sim.runs.faults import PlayFaultError, Turn
from omi_sim.runs.plan import Plan
from omi_sim.runs.tasks import Job, Outcome, Prepare, Task

_MAIN = "omi_sim.runs.workers.worker_main"


class JobSetup(NamedTuple):
    """A worker is told this with the first task of a job."""

    plan: Plan
    import_path: list[str]
    folder: Path


class Reply(NamedTuple):
    outcome: object
    has_children: bool  # whether a bot may have left processes running


class WorkerDiedError(Exception):
    """A worker ended without an answer. `turn` is the play that it was at, if any."""

    def __init__(self, how: str, turn: Turn | None) -> None:
        super().__init__(how, turn)
        self.how = how
        self.turn = turn


def _start_with_shared_arena() -> tuple[ChildProcess, mmap.mmap]:
    """The memory has no name on any disk, so nothing is left however the processes end."""
    if sys.platform == "win32":
        tag = f"omi-sim-{uuid.uuid4().hex}"
        shared = mmap.mmap(-1, size_of(Arena), tag)
        return ChildProcess(_MAIN, tag), shared
    else:  # noqa: RET505 (mypy checks one branch for each system)
        with tempfile.TemporaryFile(buffering=0) as file:
            file.write(bytes(size_of(Arena)))
            shared = mmap.mmap(file.fileno(), size_of(Arena))
            return ChildProcess(_MAIN, str(file.fileno()), pass_fds=[file.fileno()]), shared


class Worker:
    """A worker is one process. Only one thread at a time may call it, but any may kill it."""

    def __init__(self) -> None:
        try:
            self.process, self._shared = _start_with_shared_arena()
        except (OSError, ValueError) as error:
            raise OmiError(f"cannot start a worker process: {error}") from None
        self.has_children = False
        self.job_token = ""

    def perform(self, job: Job, task: Task[Outcome], on_compile: Callable[[str], None]) -> Outcome:
        """Has the worker do a task, and returns its result or raises its error."""
        is_new = job.token != self.job_token
        self.job_token = job.token
        setup = JobSetup(job.plan, child_import_path(), Path.cwd()) if is_new else None
        self.process.send((setup, task))
        while not isinstance(message := self._await(task, job.plan.options.move_timeout), Reply):
            on_compile(str(message))
        self.has_children = message.has_children
        if isinstance(message.outcome, Exception):
            raise message.outcome
        return cast(Outcome, message.outcome)

    def _turn(self) -> Turn | None:
        """Returns the play that a bot is being asked for right now, if any."""
        arena = overlay(Arena, bytearray(self._shared[:]))  # a copy, which stands still
        seated = NOBODY < arena.state.seat < len(arena.entrants)
        playing = arena.playing and (seated or arena.metric) and not arena.compiling
        return Turn.of(arena) if playing else None

    def _await(self, task: object, move_timeout: float) -> object:
        # This adds up its own short waits and reads no clock, so that time for which the whole
        # machine is suspended is not charged to a bot.
        last, waited = None, 0.0
        try:
            while (message := self.process.receive()) is None:
                turn = self._turn()
                waited = waited + WAIT_SECONDS if turn and turn == last else 0.0
                last = turn
                if turn and not isinstance(task, Prepare) and 0 < move_timeout <= waited:
                    self.process.kill()
                    problem = f"took more than {move_timeout:g} s over one move (--move-timeout)"
                    raise PlayFaultError(turn.line_up, turn, problem, None)
        except ChildEndedError as ending:
            raise WorkerDiedError(str(ending), self._turn()) from None
        return message
