"""Cuts a run into chunks as it goes, sized by how long the earlier ones took."""

from typing import Protocol

from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.tallies.sums import Tally
from omi_sim.runs.tasks import Chunk

# Long enough to hide the cost of handing a chunk out, short enough for a lively progress bar.
_CHUNK_SECONDS = 0.2
_SHORTEST_SECONDS = 0.02
_MOST_BLOCKS = 1 << 12
_GROWTH = 16
_FIRST_LOOK = 500  # blocks: the sequential methods hold only for large samples


class StopRule(Protocol):
    """Decides, at fixed numbers of blocks, whether a run of one line-up has played enough."""

    def look(self, tally: Tally) -> tuple[float, Tally]:
        """The estimated share of the work that is done, 1 or more to stop; and sums to keep."""


def next_look(blocks: int) -> int:
    """The number of blocks at which a stop rule is next asked.

    These looks lie 5% apart, and do not depend on the workers.
    """
    look = _FIRST_LOOK
    while look <= blocks:
        look += look // 20
    return look


class Schedule:
    """Says which chunk comes next. Line-ups advance together, so early results cover them all."""

    def __init__(self, plan: Plan, progress: Progress, workers: int, looks: bool) -> None:
        self._looks = looks
        self._workers = workers
        self._next = [line_up.blocks for line_up in progress.line_ups]
        self._end = [line_up.blocks_for(plan.games) for line_up in plan.line_ups]
        self._timed_blocks = [0] * len(plan.line_ups)
        self._timed_seconds = [0.0] * len(plan.line_ups)

    def next_chunk(self) -> Chunk | None:
        """None when every block has been handed out."""
        unfinished = [line_up for line_up, end in enumerate(self._end) if self._next[line_up] < end]
        if not unfinished:
            return None
        line_up = min(unfinished, key=lambda line_up: self._next[line_up] / self._end[line_up])
        start = self._next[line_up]
        self._next[line_up] = min(start + self._size(line_up), self._end[line_up])
        if self._looks:
            self._next[line_up] = min(self._next[line_up], next_look(start))
        return Chunk(line_up, start, self._next[line_up])

    def _size(self, line_up: int) -> int:
        if not self._timed_blocks[line_up]:
            return 1
        per_second = self._timed_blocks[line_up] / max(self._timed_seconds[line_up], 1e-9)
        # Towards the end chunks shrink, so that the workers finish together.
        share = (self._end[line_up] - self._next[line_up]) / (2 * self._workers)
        size = min(max(share, per_second * _SHORTEST_SECONDS), per_second * _CHUNK_SECONDS)
        return max(1, int(min(size, _GROWTH * self._timed_blocks[line_up], _MOST_BLOCKS)))

    def note_time(self, chunk: Chunk, seconds: float) -> None:
        """Learns from a finished chunk."""
        self._timed_blocks[chunk.line_up] += chunk.stop - chunk.start
        self._timed_seconds[chunk.line_up] += seconds

    def seconds_left(self, progress: Progress) -> float:
        """An estimate, from the line-ups that have been timed."""
        work = sum(
            (end - done.blocks) * seconds / blocks
            for end, done, blocks, seconds in zip(
                self._end, progress.line_ups, self._timed_blocks, self._timed_seconds, strict=True
            )
            if blocks
        )
        return work / self._workers
