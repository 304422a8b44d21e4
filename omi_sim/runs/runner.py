"""Runs any plan: hands tasks to workers, adds up the games that come back, and saves checkpoints.

A command drives a `Runner` with ordinary code. It may `submit` tasks of its own, `keep` their
outcomes in its progress and `start_over` with a changed plan, and it ends with `play_games`.
"""

import contextlib
import math
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Any, Generic, NamedTuple, TypeVar

from omi_sim.errors import InputError
from omi_sim.processes.printing import Printed
from omi_sim.runs.cross_checking import cross_check
from omi_sim.runs.files import FileInUseError
from omi_sim.runs.folder import RunFolder
from omi_sim.runs.plan import BASE, Plan
from omi_sim.runs.progress import ChunkResult, Progress
from omi_sim.runs.rechecking import recheck_run
from omi_sim.runs.schedule import Schedule, StopRule
from omi_sim.runs.streams.run_streams import has_spooled_rows, open_streams
from omi_sim.runs.streams.stream_file import StreamFile
from omi_sim.runs.tasks import Chunk, Job, Outcome, Prepare, ScreenBots, Task
from omi_sim.runs.workers.pool import Pool, result_of

PlanT = TypeVar("PlanT", bound=Plan)
ProgressT = TypeVar("ProgressT", bound=Progress)
_Queue = deque[tuple[Chunk, Future[ChunkResult]]]

_QUEUED_PER_WORKER = 3
# Two workers compile the engine side by side: the kernels that play, and all the rest.
_ENGINE_SHARES = slice(2), slice(2, None)
_CHECKPOINT_SECONDS = 2.0
# Where saving is slow, checkpoints are spaced to take this share of the time, up to a limit.
_CHECKPOINT_SHARE = 0.01
_LONGEST_CHECKPOINT_SECONDS = 20.0
_SECONDS_FOR_AN_ESTIMATE = 1.0
_LONG_RUN_SECONDS = 60
_SECONDS_BEFORE_CROSS_CHECK = 2.0  # so that a long run warns early


class Status(NamedTuple):
    done: int
    total: int
    text: str
    seconds_left: float


class Observer:
    """An observer is told how a run goes. This one ignores all of it."""

    def waiting(self) -> None:
        """The workers are starting, which leaves time for something else."""

    def warn(self, message: str) -> None:
        """Something is wrong that the user should know before the run ends."""

    def takes_long(self, work: str, seconds: float, advice: str) -> None:
        """Some work will take so long that the user may want to stop it."""

    def printed(self, printed: Printed) -> None:
        """A bot has printed something."""

    def advanced(self, status: Status) -> None:
        """The run has come further."""


@contextlib.contextmanager
def _winding_down(unwanted: "Callable[[], Iterable[Future[Any]]]") -> Iterator[None]:
    """Afterwards, gives tasks that have begun a moment to end, so that their workers are kept."""
    try:
        yield
    finally:
        if not isinstance(sys.exception(), KeyboardInterrupt):
            wait([future for future in list(unwanted())[::-1] if not future.cancel()], timeout=0.5)


def _would_mix(title: str, evidence: str = "") -> InputError:
    return InputError(
        f"the code or data of {title} has changed since the run began{evidence}, so more "
        "games would mix two versions of it"
    )


class Runner(Generic[PlanT, ProgressT]):
    """A runner holds one run in progress. After any exception, `progress` is still consistent.

    `new_pool` is called when workers are first needed, and again after `close`.
    """

    # These words describe its games to the user. The noun is also the name of their option.
    games_noun = "games"
    on_interrupt = "Ctrl-C stops and keeps the results so far"

    cross_checks = True  # whether it compares compiled plugins with their Python

    def __init__(
        self,
        plan: PlanT,
        progress: ProgressT,
        new_pool: Callable[[], Pool],
        observer: Observer | None = None,
        folder: RunFolder | None = None,
    ) -> None:
        self.plan, self.progress = plan, progress
        self.observer, self.folder = observer or Observer(), folder
        self.has_tails = False  # whether a stream held more than the run's games when it ended
        self._has_unsaved = False
        self._job = Job(plan)
        self._new_pool = new_pool
        self._pool: Pool | None = None
        self._streams: dict[str, StreamFile] = {}
        self._checkpoint_due = time.monotonic() + _CHECKPOINT_SECONDS

    @property
    def is_complete(self) -> bool:
        return self.progress.is_complete(self.plan)

    # Workers

    @property
    def pool(self) -> Pool:
        self._pool = self._pool or self._new_pool()
        return self._pool

    def close(self) -> None:
        """Drops all tasks that are still queued or running."""
        pool, self._pool = self._pool, None
        if pool:
            pool.close()

    def submit(self, task: Task[Outcome]) -> "Future[Outcome]":
        return self.pool.submit(self._job, task)

    def wait_for(self, future: "Future[Outcome]") -> Outcome:
        """Returns a task's outcome. A plugin's fault is raised as `PlayFaultError`."""
        return result_of(future, self.pool)

    def prepare(self) -> None:
        """Compiles the plugins, and refuses any that has changed since the run began."""
        playing = {bot for line_up in self.plan.line_ups for bot in line_up.seated}
        plugins = [*sorted(playing), *range(len(self.plan.bots), len(self.plan.plugins))]
        # A user's plugin is the likeliest to need compiling, so it must not wait for a worker.
        own = [index for index in plugins if not self.plan.plugins[index].is_bundled]
        futures = {index: self.submit(Prepare(index)) for index in own}
        engine = [self.submit(Prepare(None, share)) for share in _ENGINE_SHARES]
        # The bundled bots come from the simplest up. The workers end together if that is reversed.
        bundled = [index for index in reversed(plugins) if index not in own]
        futures |= {index: self.submit(Prepare(index)) for index in bundled}
        self.observer.waiting()
        with _winding_down(lambda: [*engine, *futures.values()]):
            for index, future in sorted(futures.items()):
                if fingerprint := self.wait_for(future):
                    self._note_fingerprint(index, fingerprint)
            for future in engine:
                self.wait_for(future)

    def _note_fingerprint(self, plugin: int, fingerprint: str) -> None:
        """A fingerprint is `versions:digest`. Digests under other versions cannot be compared."""
        known = self.progress.fingerprints
        before = known.get(str(plugin), "")
        if before != fingerprint and before.partition(":")[0] == fingerprint.partition(":")[0]:
            raise _would_mix(self.plan.plugins[plugin].title)
        self.progress = replace(self.progress, fingerprints=known | {str(plugin): fingerprint})

    def recheck(self) -> None:
        """Notes any bot that no longer plays its games as it did, in a worker that it has used."""
        if all(bot.compiled for bot in self.plan.bots):  # their globals are frozen
            return
        if differing := recheck_run(self.pool, self._job, self.progress):
            labels = tuple(sorted({*differing, *self.progress.unrepeatable}))
            self.progress = replace(self.progress, unrepeatable=labels)
            self.checkpoint()

    def _cross_check(self) -> None:
        """Notes any plugin whose compiled code differs from its Python in the games so far."""
        if self.cross_checks and (found := cross_check(self.pool, self._job, self.progress)):
            self.keep(replace(self.progress, differences=self.progress.differences | found))
            for warning in found.values():
                self.observer.warn(warning)

    # Saving

    def keep(self, progress: ProgressT) -> None:
        """Takes new progress, and writes a checkpoint if one is due."""
        self.progress, self._has_unsaved = progress, True
        if time.monotonic() >= self._checkpoint_due:
            with contextlib.suppress(FileInUseError):  # the next one will do
                self.checkpoint()

    def save_if_kept(self) -> None:
        """Writes a checkpoint if `keep` has taken progress since the last one."""
        if self._has_unsaved:
            self.checkpoint()

    def checkpoint(self) -> None:
        started = time.monotonic()
        try:
            self.save()
            self._has_unsaved = False
        finally:
            spacing = (time.monotonic() - started) / _CHECKPOINT_SHARE
            spacing = max(_CHECKPOINT_SECONDS, min(spacing, _LONGEST_CHECKPOINT_SECONDS))
            self._checkpoint_due = time.monotonic() + spacing

    def save(self) -> None:
        """Writes the progress. A runner inside another run overrides this, to save it there."""
        if self.folder:
            for stream in self._streams.values():
                stream.sync()
            self.folder.save(self.plan, self.progress)

    def start_over(self, plan: PlanT) -> None:
        """Changes the plan. The games so far are dropped, and the command's own state is kept."""
        old_plan, written = self.plan, self.progress.streams
        progress = self.progress.without_games(plan)
        if self.folder:
            self.folder.begin(plan, progress)
        self.plan, self.progress, self._job = plan, progress, Job(plan)
        if written:  # the files are emptied only if they hold the dropped games and no more
            with open_streams(old_plan, written, may_have_tails=False) as streams:
                for stream in streams.values():
                    stream.empty()

    def finish_files(self) -> None:
        """Writes any Parquet file of a complete run that was stopped just before it did so."""
        if self.progress.files_unfinished and has_spooled_rows(self.plan):
            with self._open_streams() as self._streams:
                self._finish_streams()

    def _open_streams(self) -> contextlib.AbstractContextManager[dict[str, StreamFile]]:
        return open_streams(self.plan, self.progress.streams, self.progress.files_unfinished)

    def _finish_streams(self) -> None:
        try:
            self.checkpoint()  # if this fails, the files keep their tails for a resumed run
            written = self.progress.written
            tails = [file.finish(written(name)) for name, file in self._streams.items()]
        finally:  # a later checkpoint could no longer flush these files
            self._streams, self._has_unsaved = {}, False
        self.has_tails = any(tails)
        if tails and not self.has_tails:
            self.progress = replace(self.progress, files_unfinished=False)
            self.checkpoint()

    # The plan's games

    def play_games(
        self, stop_rule: StopRule | None = None, chunk_type: type[Chunk] = Chunk
    ) -> None:
        """Plays what is left of the plan's games, or plays until the stop rule is satisfied."""
        if self.is_complete:
            return
        if stop_rule and self.plan.has_batch_bot() and not self.plan.has_looks:
            self.start_over(replace(self.plan, has_looks=True))
        self.progress = replace(self.progress, workers=self.pool.size)
        # Nothing on disk changes until the bots and the files have been accepted.
        self.prepare()
        if self.plan.options.forgives and not self.progress.hands:
            self.wait_for(self.submit(ScreenBots()))
        for label, fault in recheck_run(self.pool, self._job, self.progress).items():
            title = self.plan.bot_labelled(label).title
            if fault:
                raise InputError(
                    f"{title} now fails in a game that this run has already played: it "
                    f"{fault}\nIf it opens a file by a relative path, resume from the same folder"
                )
            raise _would_mix(
                title,
                " (it now plays different cards in games that this run has already played), "
                "or it keeps state between games",
            )
        with self._open_streams() as self._streams:
            self.progress = replace(self.progress, files_unfinished=bool(self._streams))
            try:
                self.checkpoint()
                queued: _Queue = deque()
                with _winding_down(lambda: (future for _, future in queued)):
                    self._play(Schedule(self.plan, self.progress, stop_rule, chunk_type), queued)
                self._cross_check()
            finally:
                self._finish_streams()

    def _play(self, schedule: Schedule, queued: _Queue) -> None:
        pool, last = self.pool, time.perf_counter()
        cross_check_due = self.progress.seconds + _SECONDS_BEFORE_CROSS_CHECK
        while not self.is_complete:
            room = max(_QUEUED_PER_WORKER, schedule.chunks_in(pool.backlog_seconds)) * pool.size
            while len(queued) < room and (chunk := schedule.next_chunk(pool.size)):
                queued.append((chunk, self.submit(chunk)))
            # Taking results in order makes the first fault, too, the same for any workers.
            chunk, future = queued.popleft()
            result = self.wait_for(future)
            schedule.note_time(chunk, result)
            now = time.perf_counter()
            self._add(chunk, result, now - last, schedule)
            last = now
            if self.progress.seconds >= cross_check_due:
                cross_check_due = math.inf
                self._cross_check()
            self._show_progress(*schedule.forecast(self.progress, pool.size))

    def _add(self, chunk: Chunk, result: ChunkResult, seconds: float, schedule: Schedule) -> None:
        assert self.progress.line_ups[chunk.line_up].blocks == chunk.start
        for printed in result.printed:
            self.observer.printed(printed)
        for name, data in result.streams.items():
            for piece in data:
                self._streams[name].append(piece)
        progress = self.progress.after(chunk.line_up, chunk.stop, result, seconds)
        if decision := schedule.look_after(chunk, progress):
            progress = progress.after_look(*decision)
        self.keep(progress)

    def _show_progress(self, played: int, expected: int, seconds_left: float) -> None:
        noun = self.games_noun
        if played < expected:
            self._warn_of_endless_games()
        if self.progress.seconds >= _SECONDS_FOR_AN_ESTIMATE and seconds_left > _LONG_RUN_SECONDS:
            advice = f"{self.on_interrupt}; --{noun.replace(' ', '-')} asks for fewer."
            self.observer.takes_long(f"These {expected:,} {noun}", seconds_left, advice)
        text = f"{played:,} of {expected:,} {noun}, {self.progress.hands:,} hands"
        self.observer.advanced(Status(played, expected, text, seconds_left))

    def _warn_of_endless_games(self) -> None:
        """Warns as soon as a game reaches `max_hands`, since such games are slow."""
        for line_up, done in zip(self.plan.line_ups, self.progress.line_ups, strict=True):
            for index, match in enumerate(line_up.matches if done.blocks else ()):
                if done.tally[f"{index}/games"][0].total("unfinished") and not match.length_matched:
                    rules = "these rules" if match.name == BASE else match.name
                    self.observer.warn(
                        f"some games under {rules} do not end within "
                        f"max_hands={match.rules.max_hands}. A rule such as hands=7 would end them"
                    )
