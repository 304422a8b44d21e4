"""Worker processes on this machine. Idle ones are kept a while, for the next run."""

import atexit
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from omi_sim.errors import BotError, OmiError
from omi_sim.runs.tasks import Chunk, Job, PlayFaultError, Prepare, Task
from omi_sim.runs.workers.worker import Worker, WorkerDiedError, start_worker, worker_environment

MAX_JOBS = 1024
_IDLE_SECONDS = 120
_ATTEMPTS = 4


def usable_cores() -> int:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _IdleWorkers:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """A forked child must not use its parent's workers."""
        self._lock = threading.Lock()
        self._workers: list[Worker] = []
        self._timer: threading.Timer | None = None

    def take(self) -> Worker:
        while True:
            with self._lock:
                worker = self._workers.pop() if self._workers else None
            if worker is None:
                return start_worker()
            if worker.alive and worker.environment == worker_environment():
                return worker
            worker.kill()

    def give_back(self, worker: Worker) -> None:
        with self._lock:
            self._workers.append(worker)

    def end_later(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_IDLE_SECONDS, self.end_all)
            self._timer.daemon = True
            self._timer.start()

    def end_all(self) -> None:
        with self._lock:
            workers, self._workers = self._workers, []
        for worker in workers:
            worker.kill()


_idle = _IdleWorkers()
atexit.register(_idle.end_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.forget)


class LocalPool:
    """Runs tasks in up to `size` worker processes, with a thread to wait on each."""

    def __init__(self, size: int, on_compile: Callable[[str], None]) -> None:
        self.size = size
        self._on_compile = on_compile
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="omi-sim")
        self._lock = threading.Lock()
        self._busy: set[Worker] = set()
        self._closed = False

    def submit(self, job: Job, task: Task) -> "Future[Any]":
        """Queues a task."""
        return self._threads.submit(self.perform, job, task)

    def perform(self, job: Job, task: Task) -> Any:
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

    def _perform_once(self, job: Job, task: Task) -> Any:
        with self._lock:
            if self._closed:
                raise OmiError("the run was stopped")
            worker = _idle.take()
            self._busy.add(worker)
        try:
            return worker.perform(job, task, self._on_compile)
        finally:
            with self._lock:
                self._busy.discard(worker)
            _idle.give_back(worker)

    def check(self) -> None:
        """Dead workers are replaced, so tasks can always finish."""

    def close(self) -> None:
        """Drops queued tasks and kills the workers that are still at one."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.kill()
        self._threads.shutdown()
        _idle.end_later()


def _verdict_on(deaths: list[WorkerDiedError], job: Job, task: Task) -> Exception | None:
    """The error that a task's deaths add up to; None if it is worth another try."""
    last = deaths[-1]
    if isinstance(task, Chunk) and last.turn and last.turn in [d.turn for d in deaths[:-1]]:
        return PlayFaultError(task.line_up, last.turn, f"crashed its process ({last.how})", None)
    if len(deaths) < _ATTEMPTS:
        return None
    if isinstance(task, Prepare) and task.bot is not None:
        label = job.plan.bots[task.bot].label
        return BotError(f"bot {label!r} crashed its process while loading ({last.how})", label)
    return OmiError(f"{_ATTEMPTS} workers in turn died ({last.how}). Is the machine out of memory?")
