"""What a worker does with its tasks."""

import contextlib
import functools
import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from omi_sim.engine.table import new_arenas
from omi_sim.plugins.players import Player
from omi_sim.runs import counting, games, sheets
from omi_sim.runs.measures import MOST_RATED_TABLES
from omi_sim.runs.plan import Plan
from omi_sim.runs.records import Records
from omi_sim.runs.seating import field_of
from omi_sim.runs.single_game import SingleGame, fault_at
from omi_sim.runs.tally import Tally, add_tallies
from omi_sim.runs.tasks import Chunk, ChunkResult, Moment, PlayFaultError, Prepare, Task

_KERNELS = (games.play_blocks, sheets.fill_sheets, counting.add_products)


class Performer:
    """Carries out the tasks of one plan. Its arena lies in `buffer`, if there is one."""

    def __init__(self, plan: Plan, buffer: Any = None) -> None:
        self._plan = plan
        self._buffer = buffer
        self._players: dict[int, Player] = {}
        self._scratch = games.new_scratch()

    def perform(self, task: Task) -> Any:
        """Does one task. A chunk gives its result, and a prepared bot its fingerprint."""
        if isinstance(task, Prepare) and task.bot is not None:
            return self._player(task.bot).fingerprint
        for kernel in _KERNELS:
            kernel.load()
        return self._play_chunk(task) if isinstance(task, Chunk) else None

    def _player(self, bot: int) -> Player:
        if bot not in self._players:
            self._players[bot] = Player(self._plan.bots[bot])
        return self._players[bot]

    def _play_chunk(self, chunk: Chunk) -> ChunkResult:
        part = self._plan.parts[chunk.part]
        for bot in part.bots:
            self._player(bot)
        started = time.perf_counter()
        tally: Tally = {}
        records = Records(self._plan, chunk.part)
        base = None
        for index in range(len(part.matches)):
            own, blocks = self._play_match(chunk, index, records)
            if index == 0:
                base = blocks
            elif base and part.players == self._plan.rules.players:
                own |= counting.tally_paired(blocks, base)
            if rated := self._rated_blocks(chunk):
                own |= counting.tally_tables(blocks, rated)
            tally |= {f"{index}/{name}": sums for name, sums in own.items()}
        hands = sum(tally[f"{index}/games"][0].total("hands") for index in range(len(part.matches)))
        streams = records.streams()
        return ChunkResult(tally, hands, time.perf_counter() - started, streams)

    def _rated_blocks(self, chunk: Chunk) -> int:
        """How many of the chunk's blocks count towards ratings."""
        part = self._plan.parts[chunk.part]
        if self._plan.kind == "compare":
            return 0
        if part.against or math.comb(len(part.bots), part.players) <= MOST_RATED_TABLES:
            return chunk.stop - chunk.start
        return max(0, MOST_RATED_TABLES - chunk.start)

    def _play_match(
        self, chunk: Chunk, index: int, records: Records
    ) -> tuple[Tally, sheets.Sheets]:
        """The tally and the sheets of one match."""
        part = self._plan.parts[chunk.part]
        tally: Tally = {}
        batches = []
        for first_game, log in self._play_batches(chunk, index, records.wants_cards):
            batch, outcomes = sheets.summarise(
                log.games, log.scores, part.matches[index].rules, len(part.bots)
            )
            batches.append(batch)
            tally = add_tallies(tally, counting.tally_outcomes(outcomes, log.games["hands"]))
            records.add(index, log, first_game)
        blocks = sheets.Sheets(*map(np.concatenate, zip(*batches, strict=True)))
        return tally | counting.tally_blocks(blocks), blocks

    def _play_batches(
        self, chunk: Chunk, match: int, with_cards: bool
    ) -> Iterator[tuple[int, games.Log]]:
        """Plays a chunk of one match. Yields each batch's first game and log, which it reuses."""
        part = self._plan.parts[chunk.part]
        rules = part.matches[match].rules
        arenas = new_arenas(rules, self._buffer)
        arenas["match"] = match
        entries = np.array([self._player(bot).join(arenas) for bot in part.bots], np.int64)
        field = field_of(part, self._plan.seed)
        log = games.new_log(rules, with_cards)
        block = chunk.start
        while block < chunk.stop:
            with self._bots_playing(chunk.part, arenas):
                blocks = block, chunk.stop
                played, hands = games.play_blocks(
                    arenas, entries, field, blocks, log, self._scratch
                )
            yield block * part.players, games.Log(log.games[:played], log.scores[:hands], log.cards)
            block += played // part.players

    @contextlib.contextmanager
    def _bots_playing(self, part: int, arenas: np.ndarray) -> Iterator[None]:
        arenas["playing"] = 1
        try:
            try:
                yield
            finally:
                arenas["playing"] = 0
        except BaseException as error:
            raise self._fault(part, arenas[0], error) from None

    def _fault(self, part: int, arena: Any, error: BaseException) -> PlayFaultError:
        moment = Moment.of(arena)
        player = self._player(self._plan.parts[part].bots[moment.entrant])
        again = functools.partial(
            SingleGame.of_run, self._plan, (part, moment.match), moment.game, self._player
        )
        return fault_at(part, arena, player, error, again)
