"""Plays a plan to its end: hands chunks to a pool, and adds up what comes back, in order."""

import dataclasses
import time
from collections import deque
from concurrent.futures import Future, wait
from typing import Any, Protocol

from omi_sim.runs import faults
from omi_sim.runs.folder import RunFolder
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.schedule import Schedule
from omi_sim.runs.stream_file import StreamFile
from omi_sim.runs.tasks import Chunk, Job, PlayFaultError, Prepare, Task

_QUEUED_PER_WORKER = 3
_CHECKPOINT_SECONDS = 2.0
_CHECKPOINT_SHARE = 0.01  # of the time, at most, for fields so large that saving is slow


class Pool(Protocol):
    """Somewhere to run tasks."""

    size: int

    def submit(self, job: Job, task: Task) -> "Future[Any]":
        """Queues a task."""

    def close(self) -> None:
        """Drops whatever is still queued or running."""


class Observer:
    """Is told how a run goes. This one does nothing with it."""

    def waiting(self) -> None:
        """The workers are starting, which leaves time for something else."""

    def compiling(self, subject: str) -> None:
        """A worker has begun to compile something. This may come from any thread."""

    def advanced(self, plan: Plan, progress: Progress, seconds_left: float) -> None:
        """A chunk has been added."""

    def warn(self, message: str) -> None:
        """The user should know this now."""


def _result_of(future: "Future[Any]") -> Any:
    while not wait([future], timeout=0.2).done:  # an endless wait would hide Ctrl-C on Windows
        pass
    return future.result()


class Runner:
    """One run in progress. After any exception, `progress` still holds all that was added."""

    def __init__(self, plan: Plan, progress: Progress, folder: RunFolder | None) -> None:
        self.plan = plan
        self.progress = progress
        self._folder = folder
        self._transcripts: StreamFile | None = None
        self._checkpoint_due = time.monotonic() + _CHECKPOINT_SECONDS

    def run(self, pool: Pool, observer: Observer) -> None:
        """Plays what is left of the plan."""
        if self.progress.is_complete(self.plan):
            return
        self.progress = dataclasses.replace(self.progress, workers=pool.size)
        job = Job(self.plan)
        if path := self.plan.options.transcripts:
            self._transcripts = StreamFile(path, self.progress.transcript_bytes)
        try:
            self._prepare(pool, job, observer)
            self._play(pool, job, observer)
        except PlayFaultError as fault:
            raise faults.describe(
                fault, self.plan, self._folder.path if self._folder else None
            ) from None
        finally:
            self._finish()

    def _prepare(self, pool: Pool, job: Job, observer: Observer) -> None:
        bots = sorted({bot for part in self.plan.parts for bot in part.bots})
        engine = pool.submit(job, Prepare(None))
        futures = [*(pool.submit(job, Prepare(bot)) for bot in bots), engine]
        observer.waiting()
        for future in futures:
            _result_of(future)

    def _play(self, pool: Pool, job: Job, observer: Observer) -> None:
        schedule = Schedule(self.plan, self.progress, pool.size)
        queued: deque[tuple[Chunk, Future[Any]]] = deque()
        last = time.perf_counter()
        while True:
            while len(queued) < _QUEUED_PER_WORKER * pool.size and (chunk := schedule.next_chunk()):
                queued.append((chunk, pool.submit(job, chunk)))
            if not queued:
                return
            # Taking results in order makes the first fault, too, the same for any workers.
            chunk, future = queued.popleft()
            result = _result_of(future)
            schedule.note_time(chunk, result.seconds)
            if self._transcripts:
                self._transcripts.append(result.transcripts)
            now = time.perf_counter()
            self.progress, last = self.progress.after(chunk, result, now - last), now
            observer.advanced(self.plan, self.progress, schedule.seconds_left(self.progress))
            if time.monotonic() >= self._checkpoint_due:
                self._checkpoint()

    def _checkpoint(self) -> None:
        started = time.monotonic()
        if self._folder:
            if self._transcripts:
                self._transcripts.sync()
            self._folder.save_progress(self.progress)
        took = time.monotonic() - started
        self._checkpoint_due = started + max(_CHECKPOINT_SECONDS, took / _CHECKPOINT_SHARE)

    def _finish(self) -> None:
        try:
            self._checkpoint()
        finally:
            if self._transcripts:
                self._transcripts.close(self.progress.transcript_bytes)
