"""Cuts a run into chunks as it goes, sized by how long the earlier ones took."""

from typing import Protocol

from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.tally import Tally
from omi_sim.runs.tasks import Chunk

# Long enough to hide the cost of handing a chunk out, short enough for a lively progress bar.
_CHUNK_SECONDS = 0.2
_SHORTEST_SECONDS = 0.02
_MOST_BLOCKS = 1 << 12
_GROWTH = 16
_FIRST_LOOK = 500  # blocks; the sequential methods are asymptotic


class StopRule(Protocol):
    """Decides, at fixed numbers of blocks, whether a run of one part has played enough."""

    def look(self, tally: Tally) -> tuple[float, Tally]:
        """The estimated share of the work that is done, 1 or more to stop; and sums to keep."""


def next_look(blocks: int) -> int:
    """The first look after this many blocks. They lie 5% apart, whatever the workers."""
    look = _FIRST_LOOK
    while look <= blocks:
        look += look // 20
    return look


class Schedule:
    """Says which chunk comes next. The parts advance together, so early results cover them all."""

    def __init__(self, plan: Plan, progress: Progress, workers: int, looks: bool) -> None:
        self._looks = looks
        self._workers = workers
        self._next = [part.blocks for part in progress.parts]
        self._end = [part.blocks_for(plan.games) for part in plan.parts]
        self._timed_blocks = [0] * len(plan.parts)
        self._timed_seconds = [0.0] * len(plan.parts)

    def next_chunk(self) -> Chunk | None:
        """None when every block has been handed out."""
        open_parts = [part for part, end in enumerate(self._end) if self._next[part] < end]
        if not open_parts:
            return None
        part = min(open_parts, key=lambda part: self._next[part] / self._end[part])
        start = self._next[part]
        self._next[part] = min(start + self._size(part), self._end[part])
        if self._looks:
            self._next[part] = min(self._next[part], next_look(start))
        return Chunk(part, start, self._next[part])

    def _size(self, part: int) -> int:
        if not self._timed_blocks[part]:
            return 1
        per_second = self._timed_blocks[part] / max(self._timed_seconds[part], 1e-9)
        # Towards the end chunks shrink, so that the workers finish together.
        share = (self._end[part] - self._next[part]) / (2 * self._workers)
        size = min(max(share, per_second * _SHORTEST_SECONDS), per_second * _CHUNK_SECONDS)
        return max(1, int(min(size, _GROWTH * self._timed_blocks[part], _MOST_BLOCKS)))

    def note_time(self, chunk: Chunk, seconds: float) -> None:
        """Learns from a finished chunk."""
        self._timed_blocks[chunk.part] += chunk.stop - chunk.start
        self._timed_seconds[chunk.part] += seconds

    def seconds_left(self, progress: Progress) -> float:
        """An estimate, from the parts that have been timed."""
        work = sum(
            (end - done.blocks) * seconds / blocks
            for end, done, blocks, seconds in zip(
                self._end, progress.parts, self._timed_blocks, self._timed_seconds, strict=True
            )
            if blocks
        )
        return work / self._workers
