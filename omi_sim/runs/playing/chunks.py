"""What a worker does with its tasks."""

import contextlib
import functools
import math
import time
from collections.abc import Iterator

import numpy as np

from omi_sim.engine.state import Arena
from omi_sim.engine.stepped_game import new_arenas
from omi_sim.plugins.players import Player
from omi_sim.records import Records, overlay
from omi_sim.runs.game_log import Log, new_log
from omi_sim.runs.plan import Plan
from omi_sim.runs.playing.blocks import Blocks, new_scratch, play_blocks
from omi_sim.runs.playing.seating import seating_plan_of
from omi_sim.runs.playing.single_game import SingleGame, fault_at
from omi_sim.runs.streams.records import StreamRecords
from omi_sim.runs.tallies import moments
from omi_sim.runs.tallies.block_totals import BlockTotals, add_games, summarise
from omi_sim.runs.tallies.measures import MOST_RATED_GROUPS
from omi_sim.runs.tallies.sums import Tally, add_tallies
from omi_sim.runs.tasks import Chunk, ChunkResult, PlayFaultError, Prepare, Task, Turn

_KERNELS = (play_blocks, add_games, moments.add_products)


class TaskRunner:
    """Carries out the tasks of one plan. Its arena lies in `buffer`, if there is one."""

    def __init__(self, plan: Plan, buffer: object = None) -> None:
        self._plan = plan
        self._buffer = buffer
        self._players: dict[int, Player] = {}
        self._scratch = new_scratch()

    def perform(self, task: Task) -> ChunkResult | str | None:
        """Does one task. A chunk gives its result, and a prepared bot its fingerprint."""
        if isinstance(task, Prepare) and task.bot is not None:
            return self._player(task.bot).fingerprint
        for kernel in _KERNELS:
            kernel.load()
        return self.play_chunk(task) if isinstance(task, Chunk) else None

    def _player(self, bot: int) -> Player:
        if bot not in self._players:
            self._players[bot] = Player(self._plan.bots[bot])
        return self._players[bot]

    def play_chunk(self, chunk: Chunk) -> ChunkResult:
        """Plays the blocks in every match of their line-up."""
        line_up = self._plan.line_ups[chunk.line_up]
        for bot in line_up.bots:
            self._player(bot)
        started = time.perf_counter()
        tally: Tally = {}
        records = StreamRecords(self._plan, chunk.line_up)
        base = None
        for index in range(len(line_up.matches)):
            own, blocks = self._play_match(chunk, index, records)
            if index == 0:
                base = blocks
            elif base and line_up.players == self._plan.rules.players:
                own |= moments.tally_paired(blocks, base)
            if rated := self._rated_blocks(chunk):
                own |= moments.tally_groups(blocks, rated)
            tally |= {f"{index}/{name}": sums for name, sums in own.items()}
        hands = sum(
            tally[f"{index}/games"][0].total("hands") for index in range(len(line_up.matches))
        )
        streams = records.encoded()
        return ChunkResult(tally, hands, time.perf_counter() - started, streams)

    def _rated_blocks(self, chunk: Chunk) -> int:
        """How many of the chunk's blocks count towards ratings."""
        line_up = self._plan.line_ups[chunk.line_up]
        if not line_up.rated:
            return 0
        if line_up.against or math.comb(len(line_up.bots), line_up.players) <= MOST_RATED_GROUPS:
            return chunk.stop - chunk.start
        return max(0, MOST_RATED_GROUPS - chunk.start)

    def _play_match(
        self, chunk: Chunk, index: int, records: StreamRecords
    ) -> tuple[Tally, BlockTotals]:
        """The tally of one match, and the totals of its blocks."""
        line_up = self._plan.line_ups[chunk.line_up]
        arenas = new_arenas(line_up.matches[index].rules, self._buffer)
        arenas["match"][:] = index
        log = new_log(line_up.matches[index].rules, records.needs_cards)
        tally: Tally = {}
        batches = []
        for first_game, played in self._play_batches(chunk, arenas, log):
            totals, outcomes = summarise(arenas, played, len(line_up.bots))
            batches.append(totals)
            tally = add_tallies(tally, moments.tally_outcomes(outcomes, played.games["hands"]))
            records.add(index, played, first_game)
        blocks = BlockTotals(*map(np.concatenate, zip(*batches, strict=True)))
        return tally | moments.tally_blocks(blocks), blocks

    def _play_batches(
        self, chunk: Chunk, arenas: Records[Arena], log: Log
    ) -> Iterator[tuple[int, Log]]:
        """Plays a chunk of one match. Yields each batch's first game, and its part of the log."""
        line_up, arena = self._plan.line_ups[chunk.line_up], overlay(Arena, arenas)
        entries = np.array([self._player(bot).join(arena) for bot in line_up.bots], np.int64)
        seating = seating_plan_of(line_up, self._plan.seed)
        block = chunk.start
        while block < chunk.stop:
            with self._bots_playing(chunk.line_up, arena):
                blocks = Blocks(block, chunk.stop)
                games, hands = play_blocks(arenas, entries, seating, blocks, log, self._scratch)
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
