"""How far a run has come."""

import dataclasses
from dataclasses import dataclass, field

from omi_sim.runs.plan import Plan
from omi_sim.runs.stream_file import Extent
from omi_sim.runs.tally import Tally, add_tallies
from omi_sim.runs.tasks import Chunk, ChunkResult


@dataclass(frozen=True)
class PartProgress:
    """The tally of a part's first `blocks` blocks, with no gap in them."""

    blocks: int = 0
    tally: Tally = field(default_factory=dict)


@dataclass(frozen=True)
class Progress:
    """A consistent point in a run. It is replaced whole, so an interrupt cannot tear it."""

    parts: tuple[PartProgress, ...]
    hands: int = 0
    seconds: float = 0.0  # of play, without starting workers and compiling
    workers: int = 0
    streams: dict[str, Extent] = field(default_factory=dict)
    # Of each compiled bot's code and data, by index. They notice a changed data file on resuming.
    fingerprints: dict[str, str] = field(default_factory=dict)
    stopped: bool = False  # by its stop rule, before its games ran out

    @classmethod
    def at_start(cls, plan: Plan) -> "Progress":
        """Nothing played yet."""
        return cls(tuple(PartProgress() for _ in plan.parts))

    def after(self, chunk: Chunk, result: ChunkResult, seconds: float) -> "Progress":
        """With the next chunk of a part added."""
        parts = list(self.parts)
        assert parts[chunk.part].blocks == chunk.start
        parts[chunk.part] = PartProgress(
            chunk.stop, add_tallies(parts[chunk.part].tally, result.tally)
        )
        return dataclasses.replace(
            self,
            parts=tuple(parts),
            hands=self.hands + result.hands,
            seconds=self.seconds + seconds,
            streams={name: self.written(name).after(data) for name, data in result.streams.items()}
            or self.streams,
        )

    def written(self, stream: str) -> Extent:
        """How much of a stream the tallies cover."""
        return self.streams.get(stream, Extent())

    def after_look(self, record: Tally, stopped: bool) -> "Progress":
        """With what a stop rule made of the first part."""
        first = dataclasses.replace(self.parts[0], tally=add_tallies(self.parts[0].tally, record))
        return dataclasses.replace(self, parts=(first, *self.parts[1:]), stopped=stopped)

    def games(self, plan: Plan) -> tuple[int, int]:
        """The games played and planned, over all parts and matches."""
        played = planned = 0
        for part, done in zip(plan.parts, self.parts, strict=True):
            played += done.blocks * part.players * len(part.matches)
            planned += part.blocks_for(plan.games) * part.players * len(part.matches)
        return played, planned

    def is_complete(self, plan: Plan) -> bool:
        """Whether nothing is left to play."""
        played, planned = self.games(plan)
        return self.stopped or played >= planned
