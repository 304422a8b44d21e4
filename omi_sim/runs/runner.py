"""Plays a plan to its end: hands chunks to a pool, and adds up what comes back, in order."""

import dataclasses
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from omi_sim.errors import InputError, OmiError
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress, Round
from omi_sim.runs.rounds import SaveProgress
from omi_sim.runs.schedule import Schedule, StopRule, next_look
from omi_sim.runs.streams.row_files import open_stream, spool_of
from omi_sim.runs.streams.stream_file import StreamFile
from omi_sim.runs.tasks import Chunk, ChunkResult, Job, PlayFaultError, Prepare, Task

_QUEUED_PER_WORKER = 3
_CHECKPOINT_SECONDS = 2.0
_CHECKPOINT_SHARE = 0.01  # of the time, at most, for tallies so large that saving is slow


class Pool(Protocol):
    """Somewhere to run tasks."""

    @property
    def size(self) -> int:
        """How many tasks run at once."""

    def submit(self, job: Job, task: Task) -> "Future[Any]":
        """Queues a task."""

    def check(self) -> None:
        """Raises an error if no task can ever finish."""

    def close(self) -> None:
        """Drops whatever is still queued or running."""


class Forecast(NamedTuple):
    """Games played, games expected in all, and the time that the rest will take."""

    played: int
    expected: int
    seconds_left: float


class Observer:
    """Is told how a run goes. This one does nothing with it."""

    def waiting(self) -> None:
        """The workers are starting, which leaves time for something else."""

    def compiling(self, subject: str) -> None:
        """A worker has begun to compile something. This may come from any thread."""

    def advanced(self, plan: Plan, progress: Progress, forecast: Forecast) -> None:
        """A chunk has been added."""


def _result_of(future: "Future[Any]", pool: Pool) -> Any:
    while not future.done():
        wait([future], timeout=0.2)  # an endless wait would hide Ctrl-C on Windows
        pool.check()
    try:
        return future.result()
    except (OmiError, PlayFaultError):
        raise
    except Exception as error:  # such as a cluster that has gone away
        raise OmiError(f"the workers failed: {error!r}") from None


def _wind_down(unwanted: "Iterable[Future[Any]]") -> None:
    """Gives chunks that have begun a moment to end, or their workers would have to be killed."""
    wait([future for future in list(unwanted)[::-1] if not future.cancel()], timeout=0.5)


class Runner:
    """One run in progress. After any exception, `progress` still holds all that was added."""

    def __init__(
        self,
        plan: Plan,
        progress: Progress,
        save: SaveProgress | None = None,
        stop_rule: StopRule | None = None,
    ) -> None:
        self.plan = plan
        self.progress = progress
        self._save = save
        self._stop_rule = stop_rule
        self._games_needed = 0
        self._streams: dict[str, StreamFile] = {}
        self._checkpoint_due = time.monotonic() + _CHECKPOINT_SECONDS

    def run(self, pool: Pool, observer: Observer) -> None:
        """Plays what is left of the plan. A bot's fault comes out as `PlayFaultError`."""
        if self.progress.is_complete(self.plan):
            return
        self.progress = dataclasses.replace(self.progress, workers=pool.size)
        job = Job(self.plan)
        # Nothing on disk changes until the bots and the files have been accepted.
        self._prepare(pool, job, observer)
        self._open_streams()
        try:
            self._checkpoint()
            self._play(pool, job, observer)
        finally:
            self._finish()

    def save_rounds(self, rounds: dict[str, Round]) -> None:
        """Writes a checkpoint of the rounds that come before the plan's own games."""
        self.progress = dataclasses.replace(self.progress, rounds=rounds)
        self._checkpoint()

    def finish_files(self) -> None:
        """A complete run may have been stopped just before a Parquet file was written."""
        for name, target in self.plan.options.streams.items():
            if spool_of(Path(target.path)).exists():
                written = self.progress.written(name)
                open_stream(self.plan, name, written).close(written)

    def remove_files(self) -> None:
        """Removes the streams of a run that is given up."""
        for target in self.plan.options.streams.values():
            if self.progress.streams and Path(target.path).is_file():
                Path(target.path).unlink()

    def _open_streams(self) -> None:
        for name in self.plan.options.streams:
            self._streams[name] = open_stream(self.plan, name, self.progress.written(name))

    def _prepare(self, pool: Pool, job: Job, observer: Observer) -> None:
        bots = sorted({bot for line_up in self.plan.line_ups for bot in line_up.bots})
        engine = pool.submit(job, Prepare(None))
        futures = {bot: pool.submit(job, Prepare(bot)) for bot in bots}
        observer.waiting()
        for bot, future in futures.items():
            self._note_fingerprint(bot, _result_of(future, pool))
        _result_of(engine, pool)

    def _note_fingerprint(self, bot: int, fingerprint: str | None) -> None:
        """A fingerprint is `versions:digest`. Digests under other versions cannot be compared."""
        if fingerprint is None:
            return
        before = self.progress.fingerprints.get(str(bot), "")
        if before != fingerprint and before.partition(":")[0] == fingerprint.partition(":")[0]:
            raise InputError(
                f"the code or data of bot {self.plan.bots[bot].label!r} has changed since the run "
                "began, so more games would mix two bots"
            )
        fingerprints = self.progress.fingerprints | {str(bot): fingerprint}
        self.progress = dataclasses.replace(self.progress, fingerprints=fingerprints)

    def _play(self, pool: Pool, job: Job, observer: Observer) -> None:
        schedule = Schedule(self.plan, self.progress, pool.size, looks=bool(self._stop_rule))
        queued: deque[tuple[Chunk, Future[Any]]] = deque()
        last = time.perf_counter()
        while not self.progress.is_complete(self.plan):
            while len(queued) < _QUEUED_PER_WORKER * pool.size and (chunk := schedule.next_chunk()):
                queued.append((chunk, pool.submit(job, chunk)))
            # Taking results in order makes the first fault, too, the same for any workers.
            chunk, future = queued.popleft()
            try:
                result = _result_of(future, pool)
            except PlayFaultError:
                _wind_down(future for _, future in queued)
                raise
            schedule.note_time(chunk, result.seconds)
            now = time.perf_counter()
            self._add(chunk, result, now - last)
            last = now
            observer.advanced(self.plan, self.progress, self._forecast(schedule))
            if time.monotonic() >= self._checkpoint_due:
                self._checkpoint()
        _wind_down(future for _, future in queued)

    def _add(self, chunk: Chunk, result: ChunkResult, seconds: float) -> None:
        for name, data in result.streams.items():
            self._streams[name].append(data)
        progress = self.progress.after(chunk, result, seconds)
        if self._stop_rule and chunk.stop == next_look(chunk.start):
            share, record = self._stop_rule.look(progress.line_ups[0].tally)
            progress = progress.after_look(record, stopped=share >= 1)
            self._games_needed = round(progress.games(self.plan)[0] / min(share, 1))
        self.progress = progress

    def _forecast(self, schedule: Schedule) -> Forecast:
        played, planned = self.progress.games(self.plan)
        expected = planned
        if self._stop_rule:
            up_to_next_look = next_look(self.progress.line_ups[0].blocks) * self.plan.rules.players
            needed = max(self._games_needed, up_to_next_look)
            expected = played if self.progress.stopped else min(planned, needed)
        share_left = (expected - played) / max(planned - played, 1)
        return Forecast(played, expected, schedule.seconds_left(self.progress) * share_left)

    def _checkpoint(self) -> None:
        started = time.monotonic()
        if self._save:
            for stream in self._streams.values():
                stream.sync()
            self._save(self.progress)
        took = time.monotonic() - started
        self._checkpoint_due = started + max(_CHECKPOINT_SECONDS, took / _CHECKPOINT_SHARE)

    def _finish(self) -> None:
        # If this checkpoint fails, the files stay as they are: a resumed run cuts them back.
        self._checkpoint()
        for name, stream in self._streams.items():
            stream.close(self.progress.written(name))
