"""Runs tasks in worker processes on this machine. Idle workers are kept for the next run."""

import atexit
import contextlib
import mmap
import os
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from omi_sim.cards import CALLS
from omi_sim.engine.state import NOBODY, Arena
from omi_sim.errors import OmiError
from omi_sim.plugins.faults import CRASH, TIMEOUT, Fault
from omi_sim.processes import child
from omi_sim.processes.printing import Printed, PrintLog
from omi_sim.processes.stopwatch import polling_interval
from omi_sim.records import overlay, size_of
from omi_sim.runs import workers
from omi_sim.runs.plan import Plan
from omi_sim.runs.tasks import (
    Attempt,
    EndPrograms,
    Job,
    Outcome,
    PlayFaultError,
    Prepare,
    Task,
    Turn,
)

MAX_JOBS = 1024
_IDLE_SECONDS = 120
_SECONDS_TO_END = 10
_ATTEMPTS = 4
_EARLY_WORKERS = 2
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM")


class JobSetup(NamedTuple):
    """A worker is told this with the first task of a job."""

    plan: Plan
    import_path: list[str]
    folder: Path


def stamp_of(file: str) -> object:
    """Returns a value that changes when the file does."""
    with contextlib.suppress(OSError):
        status = os.stat(file)  # noqa: PTH116 (a job checks hundreds of files, and `Path` is slow)
        return status.st_mtime_ns, status.st_size
    return None


class Reply(NamedTuple):
    outcome: object
    has_children: bool  # whether a bot may have left processes running
    imported: dict[str, object]  # the `stamp_of` each module's file that the task imported


class Listeners(NamedTuple):
    """Listeners hear what a worker has begun to compile, and what its bots print."""

    on_compile: Callable[[str], None]
    on_print: Callable[[Printed], None]


@dataclass(eq=False)
class _WorkerDiedError(Exception):
    """A worker ended without an answer. `turn` is the play that it was at, if any."""

    how: str
    turn: Turn | None


def _start_with_shared_arena() -> tuple[child.ChildProcess, mmap.mmap]:
    """Starts a worker. Its shared memory has no name on any disk, so none is ever left behind."""
    if sys.platform == "win32":
        tag = f"omi-sim-{uuid.uuid4().hex}"
        shared = mmap.mmap(-1, size_of(Arena), tag)
        return child.ChildProcess(workers.MAIN, tag), shared
    else:  # noqa: RET505 (mypy checks one branch for each system)
        with tempfile.TemporaryFile(buffering=0) as file:
            file.write(bytes(size_of(Arena)))
            number = file.fileno()
            shared = mmap.mmap(number, size_of(Arena))
            return child.ChildProcess(workers.MAIN, str(number), pass_fds=[number]), shared


class _Worker:
    """A worker is one process. Only one thread at a time may call it, but any may kill it."""

    def __init__(self) -> None:
        try:
            self.process, self._shared = _start_with_shared_arena()
        except (OSError, ValueError) as error:
            raise OmiError(f"cannot start a worker process: {error}") from None
        self.has_children = self.has_programs = False
        self.job_token = ""
        self._imported: dict[str, object] = {}

    def is_outdated(self) -> bool:
        """Tells whether a module that it has imported has changed, as when a package is updated."""
        return any(stamp_of(file) != stamp for file, stamp in self._imported.items())

    def perform(self, job: Job, task: Task[Outcome], listeners: Listeners) -> Outcome:
        """Has the worker do a task, and returns its result or raises its error."""
        is_new = job.token != self.job_token
        self.job_token, self.has_programs = job.token, any(bot.command for bot in job.plan.bots)
        setup = JobSetup(job.plan, child.child_import_path(), Path.cwd()) if is_new else None
        self.process.send((setup, task, job.attempt))
        limit = 0.0 if isinstance(task, Prepare) else job.attempt.move_timeout(job.plan.options)
        for message in self._messages(job.plan, limit):
            if isinstance(message, Reply):
                break
            if not isinstance(message, Printed):
                listeners.on_compile(str(message))
            elif not job.attempt.is_rerun:
                listeners.on_print(message)
        reply = cast(Reply, message)
        self.has_children = reply.has_children
        self._imported |= reply.imported
        if isinstance(reply.outcome, Exception):
            raise reply.outcome
        return cast(Outcome, reply.outcome)

    def _turn(self, plan: Plan) -> Turn | None:
        """Returns the play that a plugin in the worker is being asked for right now, if any."""
        arena = overlay(Arena, bytearray(self._shared[:]))  # a copy, which stands still
        seated = NOBODY < arena.state.seat < len(arena.entrants)
        if not arena.playing or arena.compiling or not (seated or arena.metric):
            return None
        turn = Turn.of(arena)
        bot = turn.bot_in(plan)
        return None if bot is not None and plan.bots[bot].command else turn  # the worker times it

    def _messages(self, plan: Plan, limit: float) -> Iterator[object]:
        """Yields the worker's messages, and kills it if a move takes over `limit` seconds."""
        stopwatch, wait = self.process.stopwatch, polling_interval(limit)
        last, next_poll = None, time.monotonic() + wait
        try:
            while True:
                if (message := self.process.receive(wait)) is not None:
                    yield message
                if not limit or time.monotonic() < next_poll:
                    continue
                turn = self._turn(plan)
                if turn is None or turn != last:
                    stopwatch.restart()
                elif stopwatch.charged(wait) >= limit and self._turn(plan) == turn:
                    self.process.kill()
                    problem = f"took more than {limit:g} s over one move (--move-timeout)"
                    raise PlayFaultError(turn.line_up, turn, problem, None, TIMEOUT)
                last, next_poll = turn, time.monotonic() + wait
        except child.ChildEndedError as ending:
            raise _WorkerDiedError(str(ending), self._turn(plan)) from None

    def end_programs(self, listeners: Listeners) -> None:
        """Has the worker close its programs' input, so that they can end by themselves."""
        self.process.send((None, EndPrograms(), Attempt()))
        with contextlib.suppress(child.ChildEndedError):
            while isinstance(message := self.process.receive(_SECONDS_TO_END), Printed):
                listeners.on_print(message)
            if message is None:
                self.process.kill()
        self.has_programs = False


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
            if is_clean and is_current and not worker.process.has_hung_up:
                return worker
            worker.process.kill()

    def start(self, count: int) -> None:
        with self._lock:
            self._workers += [_Worker() for _ in range(count - len(self._workers))]

    def give_back(self, worker: _Worker) -> None:
        with self._lock:
            self._workers.append(worker)

    def end_later(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_IDLE_SECONDS, self._end_all)
            self._timer.daemon = True
            self._timer.start()

    def _end_all(self) -> None:
        self.end()
        child.fork_servers.forget()

    def take_all(self, is_wanted: Callable[[_Worker], bool]) -> list[_Worker]:
        with self._lock:
            taken = list(filter(is_wanted, self._workers))
            self._workers = [worker for worker in self._workers if worker not in taken]
        return taken

    def end(self, is_done: Callable[[_Worker], bool] = lambda _: True) -> None:
        for worker in self.take_all(is_done):
            worker.process.kill()


_idle = _IdleWorkers()
atexit.register(_idle.end)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.forget)


def start_workers_early(jobs: int) -> None:
    """Lets the first workers import numba while this process looks for the bots."""
    workers.start_fork_server()
    if not child.CAN_FORK:
        with contextlib.suppress(OSError):  # the first task will say what is wrong
            _idle.start(min(jobs, _EARLY_WORKERS))
    _idle.end_later()


class LocalPool:
    """Runs tasks in up to `size` worker processes, with a thread to wait on each."""

    def __init__(
        self,
        size: int,
        on_compile: Callable[[str], None] = lambda _: None,
        on_print: Callable[[Printed], None] | None = None,
    ) -> None:
        self.size = size
        self.backlog_seconds = 0.0
        self._jobs: set[str] = set()
        self._listeners = Listeners(on_compile, on_print or PrintLog().add)
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="omi-sim")
        self._lock = threading.Lock()
        self._busy: set[_Worker] = set()
        self._closed = False

    def submit(self, job: Job, task: Task[Outcome]) -> "Future[Outcome]":
        return self._threads.submit(self.perform, job, task)

    def perform(self, job: Job, task: Task[Outcome]) -> Outcome:
        """Does a task now. A worker that dies costs only this task, which another one redoes.

        A bot is blamed only if a second worker dies at the very same play: the first may have been
        killed from outside. If the run forgives faults, the task is then redone without that move.
        """
        while True:
            try:
                return self._perform_despite_deaths(job, task)
            except PlayFaultError as error:
                known, fault = job.attempt.faults, _forgivable(error, job)
                if fault is None or fault in known:
                    raise
                news = f"(It {fault.problem} in game {fault.game}. Its worker starts again.)"
                self._listeners.on_print(Printed(job.plan.bots[fault.bot].shown, news))
                job = replace(job, attempt=Attempt((*known, fault)))

    def _perform_despite_deaths(self, job: Job, task: Task[Outcome]) -> Outcome:
        deaths: list[_WorkerDiedError] = []
        while True:
            try:
                return self._perform_once(job, task)
            except _WorkerDiedError as death:
                deaths.append(death)
                if error := _error_after(deaths, job, task):
                    raise error from None

    def _perform_once(self, job: Job, task: Task[Outcome]) -> Outcome:
        with self._lock:
            if self._closed:
                raise OmiError("the run was stopped")
            worker = _idle.take(job)
            self._busy.add(worker)
            self._jobs.add(job.token)
        try:
            return worker.perform(job, task, self._listeners)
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
            for worker in _idle.take_all(lambda x: x.has_programs and x.job_token in self._jobs):
                if not worker.process.has_hung_up:
                    worker.end_programs(self._listeners)
                _idle.give_back(worker)
            _idle.end(lambda worker: worker.has_children and worker.job_token in self._jobs)
        _idle.end_later()


def _forgivable(error: PlayFaultError, job: Job) -> Fault | None:
    """Returns the fault that has cost a worker its life, if the run goes on after it."""
    turn, bot = error.turn, error.turn.bot_in(job.plan)
    if bot is None or job.attempt.is_rerun or not (error.kind and job.plan.options.forgives):
        return None
    move = turn.game, turn.hand, turn.play, bool(turn.legal & CALLS)
    return Fault(*move, turn.seat, bot, error.kind, error.problem)


def _error_after(deaths: list[_WorkerDiedError], job: Job, task: object) -> Exception | None:
    """Returns the error that these deaths add up to, or None if the task is worth another try."""
    how, turn = deaths[-1].how, deaths[-1].turn
    is_sure = turn in [death.turn for death in deaths[:-1]]
    is_sure |= job.plan.options.forgives and how not in _FROM_OUTSIDE  # where less is at stake
    if turn and is_sure and not isinstance(task, Prepare):
        return PlayFaultError(turn.line_up, turn, f"crashed its process ({how})", None, CRASH)
    if len(deaths) < _ATTEMPTS:
        return None
    if isinstance(task, Prepare) and task.plugin is not None:
        plugin = job.plan.plugins[task.plugin]
        return plugin.error(f"{plugin.title} crashed its process while loading ({how})")
    return OmiError(f"{_ATTEMPTS} workers in turn died ({how}). Is the machine out of memory?")
