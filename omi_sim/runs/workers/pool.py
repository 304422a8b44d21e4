"""Runs tasks in worker processes on this machine. Idle workers are kept for the next run."""

import atexit
import contextlib
import mmap
import os
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from omi_sim.engine.state import NOBODY, Arena
from omi_sim.errors import OmiError
from omi_sim.processes import child
from omi_sim.records import overlay, size_of
from omi_sim.runs.plan import Plan
from omi_sim.runs.tasks import Job, Outcome, PlayFaultError, Prepare, Task, Turn

MAX_JOBS = 1024
_IDLE_SECONDS = 120
_ATTEMPTS = 4
_MAIN = "omi_sim.runs.workers.worker_main"


class JobSetup(NamedTuple):
    """A worker is told this with the first task of a job."""

    plan: Plan
    import_path: list[str]
    folder: Path


def stamp_of(file: str) -> object:
    """Returns a value that changes when the file does."""
    with contextlib.suppress(OSError):
        status = Path(file).stat()
        return status.st_mtime_ns, status.st_size
    return None


class Reply(NamedTuple):
    outcome: object
    has_children: bool  # whether a bot may have left processes running
    imported: dict[str, object]  # the `stamp_of` each module's file that the task imported


@dataclass(eq=False)
class _WorkerDiedError(Exception):
    """A worker ended without an answer. `turn` is the play that it was at, if any."""

    how: str
    turn: Turn | None


def _start_with_shared_arena() -> tuple[child.ChildProcess, mmap.mmap]:
    """The memory has no name on any disk, so nothing is left however the processes end."""
    if sys.platform == "win32":
        tag = f"omi-sim-{uuid.uuid4().hex}"
        shared = mmap.mmap(-1, size_of(Arena), tag)
        return child.ChildProcess(_MAIN, tag), shared
    else:  # noqa: RET505 (mypy checks one branch for each system)
        with tempfile.TemporaryFile(buffering=0) as file:
            file.write(bytes(size_of(Arena)))
            shared = mmap.mmap(file.fileno(), size_of(Arena))
            return child.ChildProcess(_MAIN, str(file.fileno()), pass_fds=[file.fileno()]), shared


class _Worker:
    """A worker is one process. Only one thread at a time may call it, but any may kill it."""

    def __init__(self) -> None:
        try:
            self.process, self._shared = _start_with_shared_arena()
        except (OSError, ValueError) as error:
            raise OmiError(f"cannot start a worker process: {error}") from None
        self.has_children = False
        self.job_token = ""
        self._imported: dict[str, object] = {}

    def is_outdated(self) -> bool:
        """Tells whether a module that it has imported has changed, as when a package is updated."""
        return any(stamp_of(file) != stamp for file, stamp in self._imported.items())

    def perform(self, job: Job, task: Task[Outcome], on_compile: Callable[[str], None]) -> Outcome:
        """Has the worker do a task, and returns its result or raises its error."""
        is_new = job.token != self.job_token
        self.job_token = job.token
        setup = JobSetup(job.plan, child.child_import_path(), Path.cwd()) if is_new else None
        self.process.send((setup, task))
        while not isinstance(message := self._await(task, job.plan.options.move_timeout), Reply):
            on_compile(str(message))
        self.has_children = message.has_children
        self._imported |= message.imported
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
                waited = waited + child.WAIT_SECONDS if turn and turn == last else 0.0
                last = turn
                if turn and not isinstance(task, Prepare) and 0 < move_timeout <= waited:
                    self.process.kill()
                    problem = f"took more than {move_timeout:g} s over one move (--move-timeout)"
                    raise PlayFaultError(turn.line_up, turn, problem, None)
        except child.ChildEndedError as ending:
            raise _WorkerDiedError(str(ending), self._turn()) from None
        return message


class Pool(Protocol):
    """A pool runs tasks, on this machine or on a cluster."""

    @property
    def size(self) -> int:
        """This many tasks run at once."""

    @property
    def backlog_seconds(self) -> float:
        """The pool wants this much work queued for each worker, beyond what keeps it busy."""

    def submit(self, job: Job, task: Task[Outcome]) -> "Future[Outcome]":
        """Queues a task."""

    def check(self) -> None:
        """Raises an error if no task can ever finish."""

    def close(self) -> None:
        """Drops whatever is still queued or running."""


def result_of(future: "Future[Outcome]", pool: Pool) -> Outcome:
    """Waits for a task, and returns its outcome or raises its error."""
    while not future.done():
        wait([future], timeout=0.2)  # an endless wait would hide Ctrl-C on Windows
        pool.check()
    try:
        return future.result()
    except (OmiError, PlayFaultError):
        raise
    except Exception as error:  # such as a cluster that has gone away
        raise OmiError(f"the workers failed: {error!r}") from None


class _IdleWorkers:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """A forked child must not use its parent's workers."""
        self._lock = threading.Lock()
        self._workers: list[_Worker] = []
        self._timer: threading.Timer | None = None

    def take(self, job: Job) -> _Worker:
        """Returns a worker, if possible one that already has the job and so has its bots loaded."""
        while True:
            with self._lock:
                self._workers.sort(key=lambda worker: worker.job_token == job.token)
                worker = self._workers.pop() if self._workers else None
            if worker is None:
                return _Worker()
            is_clean = worker.job_token == job.token or not (
                worker.has_children or worker.is_outdated()
            )
            is_current = worker.process.environment == child.child_environment()
            if is_clean and is_current and worker.process.alive:
                return worker
            worker.process.kill()

    def give_back(self, worker: _Worker) -> None:
        with self._lock:
            self._workers.append(worker)

    def end_later(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_IDLE_SECONDS, self.end)
            self._timer.daemon = True
            self._timer.start()

    def end(self, is_done: Callable[[_Worker], bool] = lambda _: True) -> None:
        with self._lock:
            ending = list(filter(is_done, self._workers))
            self._workers = [worker for worker in self._workers if worker not in ending]
        for worker in ending:
            worker.process.kill()


_idle = _IdleWorkers()
atexit.register(_idle.end)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.forget)


class LocalPool:
    """Runs tasks in up to `size` worker processes, with a thread to wait on each."""

    def __init__(self, size: int, on_compile: Callable[[str], None] = lambda _: None) -> None:
        self.size = size
        self.backlog_seconds = 0.0
        self._jobs: set[str] = set()
        self._on_compile = on_compile
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="omi-sim")
        self._lock = threading.Lock()
        self._busy: set[_Worker] = set()
        self._closed = False

    def submit(self, job: Job, task: Task[Outcome]) -> "Future[Outcome]":
        return self._threads.submit(self.perform, job, task)

    def perform(self, job: Job, task: Task[Outcome]) -> Outcome:
        """Does a task now. A worker that dies costs only this task, which another one redoes.

        A bot is blamed only if a second worker dies at the very same play: the first may have been
        killed from outside.
        """
        deaths: list[_WorkerDiedError] = []
        while True:
            try:
                return self._perform_once(job, task)
            except _WorkerDiedError as death:
                deaths.append(death)
                if error := _verdict_on(deaths, job, task):
                    raise error from None

    def _perform_once(self, job: Job, task: Task[Outcome]) -> Outcome:
        with self._lock:
            if self._closed:
                raise OmiError("the run was stopped")
            worker = _idle.take(job)
            self._busy.add(worker)
            self._jobs.add(job.token)
        try:
            return worker.perform(job, task, self._on_compile)
        finally:
            with self._lock:
                self._busy.discard(worker)
            _idle.give_back(worker)

    def check(self) -> None:
        """Dead workers are replaced, so tasks can always finish."""

    def close(self, job_is_over: bool = True) -> None:
        """Drops queued tasks. Kills the workers that are at one, or whose bots have children."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.process.kill()
        self._threads.shutdown()
        if job_is_over:
            _idle.end(lambda worker: worker.has_children and worker.job_token in self._jobs)
        _idle.end_later()


def _verdict_on(deaths: list[_WorkerDiedError], job: Job, task: object) -> Exception | None:
    """Returns the error that these deaths add up to, or None if the task is worth another try."""
    how, turn = deaths[-1].how, deaths[-1].turn
    if not isinstance(task, Prepare) and turn and turn in [death.turn for death in deaths[:-1]]:
        return PlayFaultError(turn.line_up, turn, f"crashed its process ({how})", None)
    if len(deaths) < _ATTEMPTS:
        return None
    if isinstance(task, Prepare) and task.plugin is not None:
        plugin = job.plan.plugins[task.plugin]
        return plugin.error(f"{plugin.title} crashed its process while loading ({how})")
    return OmiError(f"{_ATTEMPTS} workers in turn died ({how}). Is the machine out of memory?")
