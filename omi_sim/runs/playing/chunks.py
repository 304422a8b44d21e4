"""What a worker does with its tasks."""

import contextlib
import functools
import itertools
import math
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from omi_sim.engine.state import Arena
from omi_sim.engine.stepped_game import new_arenas
from omi_sim.plugins.loading.scope import leave_scopes
from omi_sim.plugins.players import Player
from omi_sim.records import Records, Vector, overlay
from omi_sim.runs.game_log import Log, new_log
from omi_sim.runs.plan import Plan
from omi_sim.runs.playing.blocks import Blocks, new_scratch, play_blocks
from omi_sim.runs.playing.seating import seat_game, seating_plan_of
from omi_sim.runs.playing.single_game import SingleGame, fault_at
from omi_sim.runs.samples import Sample, sampled_blocks, samples_in, who_differs
from omi_sim.runs.streams.records import StreamRecords
from omi_sim.runs.tallies import moments
from omi_sim.runs.tallies.block_totals import BlockTotals, add_games, summarise
from omi_sim.runs.tallies.measures import MOST_RATED_GROUPS
from omi_sim.runs.tallies.sums import Tally, add_tallies
from omi_sim.runs.tasks import Chunk, ChunkResult, PlayFaultError, Prepare, Recheck, Task, Turn

_KERNELS = (play_blocks, add_games, moments.add_products)


@contextlib.contextmanager
def _unobserved() -> Iterator[None]:
    """In games that the user did not ask for, bots neither print nor stop to be debugged."""
    hook, sys.breakpointhook = sys.breakpointhook, lambda *_, **__: None
    try:
        with (
            Path(os.devnull).open("w", encoding="utf-8") as nowhere,
            contextlib.redirect_stdout(nowhere),
        ):
            yield
    finally:
        sys.breakpointhook = hook


class TaskRunner:
    """Carries out the tasks of one plan. Its arena lies in `buffer`, if there is one."""

    def __init__(self, plan: Plan, buffer: object = None) -> None:
        self._plan = plan
        self._buffer = buffer
        self._players: dict[int, Player] = {}
        self._scratch = new_scratch()
        self._game_seconds = 0.0

    def perform(self, task: Task) -> ChunkResult | list[int] | str | None:
        """Does one task. A prepared bot gives its fingerprint."""
        if isinstance(task, Prepare) and task.bot is not None:
            return self._player(task.bot).fingerprint
        for kernel in _KERNELS:
            kernel.load()
        try:
            if isinstance(task, Recheck):
                return self._recheck(task)
            return self.play_chunk(task) if isinstance(task, Chunk) else None
        finally:
            leave_scopes()

    def _player(self, bot: int) -> Player:
        if bot not in self._players:
            shared = self._plan.options.shared_generators
            self._players[bot] = Player(self._plan.bots[bot], shared_generators=shared)
        return self._players[bot]

    def play_chunk(self, chunk: Chunk) -> ChunkResult:
        """Plays the blocks in every match of their line-up."""
        line_up = self._plan.line_ups[chunk.line_up]
        for bot in line_up.bots:
            self._player(bot)
        started, self._game_seconds = time.perf_counter(), 0.0
        tally: Tally = {}
        samples: list[Sample] = []
        records = StreamRecords(self._plan, chunk.line_up)
        base = None
        for index in range(len(line_up.matches)):
            own, blocks = self._play_match(chunk, index, records, samples)
            if index == 0:
                base = blocks
            elif base and line_up.players == self._plan.rules.players:
                own |= moments.tally_paired(blocks, base)
            if rated := self._rated_blocks(chunk):
                own |= moments.tally_groups(blocks, rated)
            tally |= {f"{index}/{name}": sums for name, sums in own.items()}
        matches = range(len(line_up.matches))
        hands = sum(tally[f"{index}/games"][0].total("hands") for index in matches)
        with self._timed():
            streams = records.encoded()
        seconds = time.perf_counter() - started
        in_order = tuple(sorted(samples, key=lambda sample: sample.game))
        return ChunkResult(tally, hands, seconds, seconds - self._game_seconds, in_order, streams)

    def _recheck(self, task: Recheck) -> list[int]:
        line_up = self._plan.line_ups[task.line_up]
        for bot in line_up.bots:
            self._player(bot)
        seating = seating_plan_of(line_up, self._plan.seed)
        deadline, differing, seen = time.monotonic() + task.seconds, set[int](), set[int]()
        by_block = itertools.groupby(task.samples, lambda s: (s.match, s.game // line_up.players))
        for (match, block), samples in by_block:
            entrants = set(seat_game(seating, block * line_up.players)[0])
            if time.monotonic() > deadline and entrants <= seen:
                continue
            seen |= entrants
            chunk, arenas = Chunk(task.line_up, block, block + 1), self._arenas(task.line_up, match)
            with _unobserved():
                ((_, log),) = self._play_batches(chunk, arenas, np.ones(1, np.int64))
            for sample in samples:
                differing.update(who_differs(sample, log, sample.game % line_up.players))
        return sorted(differing)

    def _arenas(self, line_up: int, match: int) -> Records[Arena]:
        arenas = new_arenas(self._plan.line_ups[line_up].matches[match].rules, self._buffer)
        arenas["match"][:] = match
        return arenas

    @contextlib.contextmanager
    def _timed(self) -> Iterator[None]:
        """For work that grows with the games. The rest of a chunk's time is its overhead."""
        started = time.perf_counter()
        yield
        self._game_seconds += time.perf_counter() - started

    def _rated_blocks(self, chunk: Chunk) -> int:
        """How many of the chunk's blocks count towards ratings."""
        line_up = self._plan.line_ups[chunk.line_up]
        if not line_up.rated:
            return 0
        if line_up.against or math.comb(len(line_up.bots), line_up.players) <= MOST_RATED_GROUPS:
            return chunk.stop - chunk.start
        return max(0, MOST_RATED_GROUPS - chunk.start)

    def _play_match(
        self, chunk: Chunk, index: int, records: StreamRecords, samples: list[Sample]
    ) -> tuple[Tally, BlockTotals]:
        """The tally of one match, and the totals of its blocks. It adds records and samples."""
        line_up, arenas = self._plan.line_ups[chunk.line_up], self._arenas(chunk.line_up, index)
        sampled = sampled_blocks(line_up, index, chunk.start, chunk.stop)
        with_cards = np.full(chunk.stop - chunk.start, records.needs_cards, np.int64)
        with_cards[[block - chunk.start for block in sampled]] = 1
        tally: Tally = {}
        batches = []
        for first_game, log in self._play_batches(chunk, arenas, with_cards):
            totals, outcomes = summarise(arenas, log, len(line_up.bots))
            batches.append(totals)
            tally = add_tallies(tally, moments.tally_outcomes(outcomes, log.games["hands"]))
            samples += samples_in(log, index, first_game, sampled, line_up.players)
            with self._timed():
                records.add(index, log, first_game)
        blocks = BlockTotals(*map(np.concatenate, zip(*batches, strict=True)))
        return tally | moments.tally_blocks(blocks), blocks

    def _play_batches(
        self, chunk: Chunk, arenas: Records[Arena], with_cards: Vector
    ) -> Iterator[tuple[int, Log]]:
        """Plays a chunk of one match. Yields each batch's first game and log, which it reuses."""
        line_up, arena = self._plan.line_ups[chunk.line_up], overlay(Arena, arenas)
        occupants = np.array([self._player(bot).join(arena) for bot in line_up.bots], np.int64)
        seating = seating_plan_of(line_up, self._plan.seed)
        log, block = new_log(line_up.matches[arena.match].rules), chunk.start
        while block < chunk.stop:
            with self._bots_playing(chunk.line_up, arena), self._timed():
                blocks = Blocks(block, with_cards[block - chunk.start :])
                games, hands = play_blocks(arenas, occupants, seating, blocks, log, self._scratch)
            played = Log(log.games[:games], log.scores[:hands], log.cards[:hands])
            yield block * line_up.players, played
            block += games // line_up.players

    @contextlib.contextmanager
    def _bots_playing(self, line_up: int, arena: Arena) -> Iterator[None]:
        arena.playing = 1
        try:
            try:
                yield
            finally:
                arena.playing = 0
        except BaseException as error:
            raise self._fault(line_up, arena, error) from None

    def _fault(self, line_up: int, arena: Arena, error: BaseException) -> PlayFaultError:
        turn = Turn.of(arena)
        player = self._player(self._plan.line_ups[line_up].bots[turn.entrant])
        again = functools.partial(
            SingleGame.of_run, self._plan, (line_up, turn.match), turn.game, self._player
        )
        return fault_at(line_up, arena, player, error, again)
