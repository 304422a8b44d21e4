"""Runs tasks in worker processes on this machine. Idle workers are kept for the next run."""

import atexit
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Protocol

from omi_sim.errors import OmiError
from omi_sim.processes.child import child_environment
from omi_sim.runs.faults import PlayFaultError
from omi_sim.runs.tasks import Job, Outcome, Prepare, Task
from omi_sim.runs.workers.worker import Worker, WorkerDiedError

MAX_JOBS = 1024
_IDLE_SECONDS = 120
_ATTEMPTS = 4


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
        self._workers: list[Worker] = []
        self._timer: threading.Timer | None = None

    def take(self, job: Job) -> Worker:
        """Returns a worker, if possible one that already has the job and so has its bots loaded."""
        while True:
            with self._lock:
                self._workers.sort(key=lambda worker: worker.job_token == job.token)
                worker = self._workers.pop() if self._workers else None
            if worker is None:
                return Worker()
            is_clean = worker.job_token == job.token or not worker.has_children
            is_current = worker.process.environment == child_environment()
            if is_clean and is_current and worker.process.alive:
                return worker
            worker.process.kill()

    def give_back(self, worker: Worker) -> None:
        with self._lock:
            self._workers.append(worker)

    def end_later(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_IDLE_SECONDS, self.end)
            self._timer.daemon = True
            self._timer.start()

    def end(self, is_done: Callable[[Worker], bool] = lambda _: True) -> None:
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
        self._busy: set[Worker] = set()
        self._closed = False

    def submit(self, job: Job, task: Task[Outcome]) -> "Future[Outcome]":
        return self._threads.submit(self.perform, job, task)

    def perform(self, job: Job, task: Task[Outcome]) -> Outcome:
        """Does a task now. A worker that dies costs only this task, which another one redoes.

        A bot is blamed only if a second worker dies at the very same play: the first may have been
        killed from outside.
        """
        deaths: list[WorkerDiedError] = []
        while True:
            try:
                return self._perform_once(job, task)
            except WorkerDiedError as death:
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


def _verdict_on(deaths: list[WorkerDiedError], job: Job, task: object) -> Exception | None:
    """Returns the error that these deaths add up to, or None if the task is worth another try."""
    last = deaths[-1]
    if not isinstance(task, Prepare) and last.turn and last.turn in [d.turn for d in deaths[:-1]]:
        return PlayFaultError(
            last.turn.line_up, last.turn, f"crashed its process ({last.how})", None
        )
    if len(deaths) < _ATTEMPTS:
        return None
    if isinstance(task, Prepare) and task.plugin is not None:
        plugin = job.plan.plugins[task.plugin]
        return plugin.error(f"{plugin.title} crashed its process while loading ({last.how})")
    return OmiError(f"{_ATTEMPTS} workers in turn died ({last.how}). Is the machine out of memory?")
