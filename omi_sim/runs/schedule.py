"""Cuts a run into chunks as it goes, sized by how long the earlier ones took."""

from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.tasks import Chunk

# Long enough to hide the cost of handing a chunk out, short enough for a lively progress bar.
_CHUNK_SECONDS = 0.2
_SHORTEST_SECONDS = 0.02
_MOST_BLOCKS = 1 << 14
_GROWTH = 16


class Schedule:
    """Says which chunk comes next. The parts advance together, so early results cover them all."""

    def __init__(self, plan: Plan, progress: Progress, workers: int) -> None:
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
