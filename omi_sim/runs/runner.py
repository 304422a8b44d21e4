"""Plays a plan to its end: hands chunks to a pool, and adds up what comes back, in order."""

import contextlib
import dataclasses
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, wait
from typing import NamedTuple

from omi_sim.errors import InputError
from omi_sim.runs import rechecking
from omi_sim.runs.cuts import next_look
from omi_sim.runs.files import FileInUseError
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Generation, Progress, Round, TrainingProgress
from omi_sim.runs.rounds import SaveProgress
from omi_sim.runs.schedule import Schedule, StopRule
from omi_sim.runs.streams.run_streams import has_spooled_rows, open_streams
from omi_sim.runs.streams.stream_file import StreamFile
from omi_sim.runs.tasks import Chunk, ChunkResult, Job, PlayFaultError, Prepare
from omi_sim.runs.workers.pool import Pool, result_of

_QUEUED_PER_WORKER = 3
_CHECKPOINT_SECONDS = 2.0
# Where saving is slow, checkpoints are spaced to take this share of the time, up to a limit.
_CHECKPOINT_SHARE = 0.01
_LONGEST_CHECKPOINT_SECONDS = 20.0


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

    def trained(self, plan: Plan, progress: Progress) -> None:
        """The trainings have come a round further."""

    def searched(self, games: int, budget: int, seconds_left: float) -> None:
        """A tuning has come a generation further."""


def _wind_down(unwanted: "Iterable[Future[object]]") -> None:
    """Gives chunks that have begun a moment to end, or their workers would have to be killed."""
    wait([future for future in list(unwanted)[::-1] if not future.cancel()], timeout=0.5)


def _would_mix(title: str, evidence: str = "") -> InputError:
    return InputError(
        f"the code or data of {title} has changed since the run began{evidence}, so more "
        "games would mix two versions of it"
    )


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
        self.has_tails = False  # whether a stream held more than the run when it ended
        self.job = Job(plan)
        self._save = save
        self._stop_rule = stop_rule
        self._games_needed = 0
        self._streams: dict[str, StreamFile] = {}
        self._checkpoint_due = time.monotonic() + _CHECKPOINT_SECONDS

    def _update(self, **changes: object) -> None:
        self.progress = dataclasses.replace(self.progress, **changes)  # type: ignore[arg-type]

    def run(self, pool: Pool, observer: Observer) -> None:
        """Plays what is left of the plan. A bot's fault comes out as `PlayFaultError`."""
        if self.progress.is_complete(self.plan):
            return
        self._update(workers=pool.size)
        # Nothing on disk changes until the bots and the files have been accepted.
        self.prepare(pool, observer)
        for label in rechecking.recheck_run(pool, self.job, self.progress):
            evidence = (
                " (it plays the run's earlier games otherwise), or it keeps state between games"
            )
            raise _would_mix(f"bot {label!r}", evidence)
        with self._open_streams() as self._streams:
            self._update(files_unfinished=bool(self._streams))
            try:
                self.checkpoint()
                self._play(pool, observer)
            finally:
                self._finish()

    def recheck(self, pool: Pool) -> None:
        """Notes any bot that no longer plays its games as it did, in a worker that it has used."""
        if all(bot.compiled for bot in self.plan.bots):  # their globals are frozen
            return
        if differing := rechecking.recheck_run(pool, self.job, self.progress):
            self._update(unrepeatable=tuple(sorted({*differing, *self.progress.unrepeatable})))
            self.checkpoint()

    def save_rounds(self, rounds: dict[str, Round]) -> None:
        """Writes a checkpoint of the rounds that come before the plan's own games."""
        self._update(rounds=rounds)
        self.checkpoint()

    def keep_trainings(self, trainings: dict[str, TrainingProgress]) -> None:
        """Notes how far they have come, and now and then writes a checkpoint."""
        self._update(trainings=trainings)
        self._checkpoint_if_due()

    def keep_generations(self, generations: tuple[Generation, ...]) -> None:
        """The same for a tuning."""
        self._update(generations=generations)
        self._checkpoint_if_due()

    def finish_files(self) -> None:
        """A complete run may have been stopped just before a Parquet file was written."""
        if self.progress.files_unfinished and has_spooled_rows(self.plan):
            with self._open_streams() as self._streams:
                self._finish()

    def empty_files(self) -> None:
        """Empties the streams of a run that is given up, if they hold its games and no more."""
        with open_streams(self.plan, self.progress.streams, may_have_tails=False) as streams:
            for stream in streams.values():
                stream.empty()

    def _open_streams(self) -> contextlib.AbstractContextManager[dict[str, StreamFile]]:
        return open_streams(self.plan, self.progress.streams, self.progress.files_unfinished)

    def prepare(self, pool: Pool, observer: Observer) -> None:
        """Compiles the plugins, and refuses any that has changed since the run began."""
        playing = {bot for line_up in self.plan.line_ups for bot in line_up.bots}
        plugins = [*sorted(playing), *range(len(self.plan.bots), len(self.plan.plugins))]
        engine = pool.submit(self.job, Prepare(None))
        futures = {index: pool.submit(self.job, Prepare(index)) for index in plugins}
        observer.waiting()
        for index, future in futures.items():
            self._note_fingerprint(index, result_of(future, pool))
        result_of(engine, pool)

    def _note_fingerprint(self, plugin: int, fingerprint: str | None) -> None:
        """A fingerprint is `versions:digest`. Digests under other versions cannot be compared."""
        if fingerprint is None:
            return
        before = self.progress.fingerprints.get(str(plugin), "")
        if before != fingerprint and before.partition(":")[0] == fingerprint.partition(":")[0]:
            raise _would_mix(self.plan.plugins[plugin].title)
        self._update(fingerprints=self.progress.fingerprints | {str(plugin): fingerprint})

    def _play(self, pool: Pool, observer: Observer) -> None:
        schedule = Schedule(self.plan, self.progress, looks=bool(self._stop_rule))
        queued: deque[tuple[Chunk, Future[object]]] = deque()
        last = time.perf_counter()
        while not self.progress.is_complete(self.plan):
            room = max(_QUEUED_PER_WORKER, schedule.chunks_in(pool.backlog_seconds)) * pool.size
            while len(queued) < room and (chunk := schedule.next_chunk(pool.size)):
                queued.append((chunk, pool.submit(self.job, chunk)))
            # Taking results in order makes the first fault, too, the same for any workers.
            chunk, future = queued.popleft()
            try:
                result: ChunkResult = result_of(future, pool)
            except PlayFaultError:
                _wind_down(future for _, future in queued)
                raise
            schedule.note_time(chunk, result)
            now = time.perf_counter()
            self._add(chunk, result, now - last)
            last = now
            observer.advanced(self.plan, self.progress, self._forecast(schedule, pool.size))
            self._checkpoint_if_due()
        _wind_down(future for _, future in queued)

    def _add(self, chunk: Chunk, result: ChunkResult, seconds: float) -> None:
        for name, data in result.streams.items():
            self._streams[name].append(data)
        progress = self.progress.after(chunk, result, seconds)
        if self._stop_rule and chunk.stop == self._next_look(chunk.start):
            share, record = self._stop_rule.look(progress.line_ups[0].tally)
            progress = progress.after_look(record, stopped=share >= 1)
            self._games_needed = round(progress.games(self.plan)[0] / min(share, 1))
        self.progress = progress

    def _next_look(self, blocks: int) -> int:
        return next_look(blocks, self.plan.blocks_per_deal(self.plan.line_ups[0]))

    def _forecast(self, schedule: Schedule, workers: int) -> Forecast:
        played, planned = self.progress.games(self.plan)
        expected = planned
        if self._stop_rule:
            up_to_next_look = (
                self._next_look(self.progress.line_ups[0].blocks) * self.plan.rules.players
            )
            needed = max(self._games_needed, up_to_next_look)
            expected = played if self.progress.stopped else min(planned, needed)
        share_left = (expected - played) / max(planned - played, 1)
        return Forecast(played, expected, schedule.work_left(self.progress) * share_left / workers)

    def _checkpoint_if_due(self) -> None:
        if time.monotonic() >= self._checkpoint_due:
            with contextlib.suppress(FileInUseError):  # the next one will do
                self.checkpoint()

    def checkpoint(self) -> None:
        """Saves `progress`."""
        started = time.monotonic()
        try:
            if self._save:
                for stream in self._streams.values():
                    stream.sync()
                self._save(self.progress)
        finally:
            spacing = min(
                (time.monotonic() - started) / _CHECKPOINT_SHARE, _LONGEST_CHECKPOINT_SECONDS
            )
            self._checkpoint_due = time.monotonic() + max(_CHECKPOINT_SECONDS, spacing)

    def _finish(self) -> None:
        try:
            self.checkpoint()  # if this fails, the files keep their tails for a resumed run
            tails = [
                file.finish(self.progress.written(name)) for name, file in self._streams.items()
            ]
        finally:
            self._streams = {}
        self.has_tails = any(tails)
        if tails and not self.has_tails:
            self._update(files_unfinished=False)
            self.checkpoint()
