"""Cuts a run into chunks as it goes, sizes them by the earlier ones' times, and forecasts."""

import math
from dataclasses import dataclass
from typing import Protocol

from omi_sim.runs.plan import Plan, next_look, span_of
from omi_sim.runs.progress import ChunkResult, Progress
from omi_sim.runs.tallies import Tally
from omi_sim.runs.tasks import Chunk

# Long enough to hide the cost of handing a chunk out, short enough for a lively progress bar.
_CHUNK_SECONDS = 0.2
_SHORTEST_SECONDS = 0.02
_LONGEST_SECONDS = 4.0
_OVERHEAD_SHARE = 0.05
_MOST_BLOCKS = 1 << 13
_MOST_BYTES = 1 << 23  # of streams, so that memory stays flat
_GROWTH = 16
# A match's own loop saves about 0.15 µs a hand. It takes half a second to make, but is then cached.
_HANDS_THAT_REPAY_FUSING = 2_000_000


class StopRule(Protocol):
    """Decides, at fixed numbers of blocks, whether a run of one line-up has played enough."""

    def look(self, tally: Tally) -> tuple[float, Tally]:
        """Returns the estimated share of the work that is done (1 stops it), and sums to keep."""


@dataclass
class _Timing:
    """A timing holds totals over a line-up's finished chunks."""

    blocks: int = 0
    game_seconds: float = 0.0
    overhead: float = math.inf  # the least that a chunk has taken besides its games
    stream_bytes: int = 0
    hands: int = 0  # in each of its matches
    awaited: int = 0  # chunks that have been handed out, and are not yet among these
    is_growing: bool = True  # whether the last one was kept small for lack of timings

    @property
    def per_block(self) -> float:
        return max(self.game_seconds, 1e-9) / self.blocks

    @property
    def chunk_seconds(self) -> float:
        """Every match adds to a chunk's overhead, so with many variants chunks must be longer."""
        return min(max(_CHUNK_SECONDS, self.overhead / _OVERHEAD_SHARE), _LONGEST_SECONDS)


class Schedule:
    """Says which chunk comes next. Line-ups advance together, so early results cover them all."""

    def __init__(
        self,
        plan: Plan,
        progress: Progress,
        stop_rule: StopRule | None = None,
        chunk_type: type[Chunk] = Chunk,
    ) -> None:
        self._plan, self._stop_rule, self._chunk_type = plan, stop_rule, chunk_type
        self._games_needed = 0  # as the stop rule last estimated
        self._next = [line_up.blocks for line_up in progress.line_ups]
        self._end = [plan.blocks_of(line_up) for line_up in plan.line_ups]
        self._per_deal = [plan.blocks_per_deal(line_up) for line_up in plan.line_ups]
        self._timings = [_Timing() for _ in plan.line_ups]
        self._fused = [False] * len(plan.line_ups)
        self._latest_seconds = 0.0  # expected of the chunk last handed out; 0 while they grow

    def next_chunk(self, workers: int) -> Chunk | None:
        """Returns the next chunk, or None if there is none until more results have come."""
        unfinished = (index for index, end in enumerate(self._end) if self._next[index] < end)
        ready = [index for index in unfinished if not self._awaits_timings(index, workers)]
        if not ready:
            return None
        line_up = min(ready, key=lambda index: self._next[index] / self._end[index])
        self._timings[line_up].awaited += 1
        start, per_deal = self._next[line_up], self._per_deal[line_up]
        last = start + max(1, self._size(line_up, workers) // per_deal) * per_deal - 1
        stop = span_of(self._plan, self._plan.line_ups[line_up], last).stop
        self._next[line_up] = min(stop + -stop % per_deal, self._end[line_up])  # no deal is split
        if self._stop_rule:
            self._next[line_up] = min(self._next[line_up], next_look(start, per_deal))
        self._fused[line_up] |= self._repays_fusing(line_up, workers)
        return self._chunk_type(line_up, start, self._next[line_up], self._fused[line_up])

    def _awaits_timings(self, line_up: int, workers: int) -> bool:
        """While chunks still grow, a queue of them would hold only needlessly small ones."""
        timing = self._timings[line_up]
        return timing.awaited >= workers and timing.is_growing

    def _repays_fusing(self, line_up: int, workers: int) -> bool:
        """A run that may stop at any look is expected to go on for as long as it has lasted."""
        timing, left = self._timings[line_up], self._end[line_up] - self._next[line_up]
        left = min(left, timing.blocks) if self._stop_rule else left
        if timing.hands * left <= _HANDS_THAT_REPAY_FUSING * workers * timing.blocks:
            return False
        if self._plan.options.forgives:  # a fused loop has no room for a supervisor
            return False
        return all(self._plan.bots[bot].compiled for bot in self._plan.line_ups[line_up].seated)

    def _size(self, line_up: int, workers: int) -> int:
        timing = self._timings[line_up]
        if not timing.blocks:
            return 1
        # Towards the end chunks shrink, so that the workers finish together.
        share = (self._end[line_up] - self._next[line_up]) / (2 * workers - 1)
        shortest = max(_SHORTEST_SECONDS, 3 * timing.overhead) / timing.per_block
        wanted = min(max(share, shortest), timing.chunk_seconds / timing.per_block, _MOST_BLOCKS)
        wanted = min(wanted, _MOST_BYTES * timing.blocks / max(timing.stream_bytes, 1))
        timing.is_growing = wanted > _GROWTH * timing.blocks  # a few blocks say little of the rest
        self._latest_seconds = 0.0 if timing.is_growing else max(wanted, 1) * timing.per_block
        return _GROWTH * timing.blocks if timing.is_growing else max(1, int(wanted))

    def chunks_in(self, seconds: float) -> int:
        """Returns how many chunks take this long, or 0 until their size has settled."""
        if not self._latest_seconds:
            return 0
        return int(seconds / max(self._latest_seconds, _CHUNK_SECONDS / 4))

    def note_time(self, chunk: Chunk, result: ChunkResult) -> None:
        timing = self._timings[chunk.line_up]
        timing.awaited -= 1
        timing.blocks += chunk.stop - chunk.start
        timing.overhead = min(timing.overhead, result.overhead)
        timing.game_seconds += result.seconds - timing.overhead
        timing.stream_bytes += sum(map(len, result.streams.values()))
        timing.hands += result.hands // len(self._plan.line_ups[chunk.line_up].matches)

    def look_after(self, chunk: Chunk, progress: Progress) -> tuple[Tally, bool] | None:
        """Asks the stop rule if a look is due. Returns the sums to keep, and whether to stop."""
        if not self._stop_rule or chunk.stop != next_look(chunk.start, self._per_deal[0]):
            return None
        share, record = self._stop_rule.look(progress.line_ups[0].tally)
        self._games_needed = round(progress.games(self._plan)[0] / min(share, 1))
        return record, share >= 1

    def forecast(self, progress: Progress, workers: int) -> tuple[int, int, float]:
        """Returns the games played, the games expected in all, and the seconds left."""
        played, planned = progress.games(self._plan)
        expected = played if progress.stopped else planned
        if self._stop_rule:
            blocks = next_look(progress.line_ups[0].blocks, self._per_deal[0])
            expected = min(expected, max(self._games_needed, blocks * self._plan.rules.sides))
        seconds_for_all = sum(
            (end - done.blocks) * timing.per_block
            for end, done, timing in zip(self._end, progress.line_ups, self._timings, strict=True)
            if timing.blocks
        )
        share_left = (expected - played) / max(planned - played, 1)
        return played, expected, seconds_for_all * share_left / workers
