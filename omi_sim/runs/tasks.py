"""A task is a piece of work that the parent sends to a worker. It is plain data that runs itself.

The parent never loads numba. So a task imports the code that plays inside its `run`.
"""

import uuid
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, TypeVar

from omi_sim.plugins.loading.scope import leave_scopes
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import ChunkResult

if TYPE_CHECKING:
    from omi_sim.runs.playing.matches import LoadedPlan

Outcome = TypeVar("Outcome")
Outcome_co = TypeVar("Outcome_co", covariant=True)


class Task(Protocol[Outcome_co]):
    """Any object with this method is a task, if it and its outcome can be pickled."""

    def run(self, loaded: "LoadedPlan") -> Outcome_co:
        """Does the work, in a worker that has the plan."""


def perform(task: Task[Outcome], loaded: "LoadedPlan") -> Outcome:
    """Runs a task in this process, and then leaves the modules and the folder of its bots."""
    try:
        return task.run(loaded)
    finally:
        leave_scopes()


@dataclass(frozen=True)
class Job:
    """A job is a plan on its way to workers. Each gets it once, and knows it again by its token."""

    plan: Plan
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class Prepare:
    """Compiles one of the plan's plugins and returns its fingerprint, or with None the engine."""

    plugin: int | None

    def run(self, loaded: "LoadedPlan") -> str | None:
        from omi_sim.runs.playing import chunks

        if self.plugin is None:
            chunks.load_engine(loaded.plan)
            return None
        return chunks.load_plugin(loaded, self.plugin)


@dataclass(frozen=True)
class Chunk:
    """Plays the blocks from `start` up to `stop`, in every match of a line-up."""

    line_up: int
    start: int
    stop: int
    fused: bool = False  # whether the run is long enough to repay a loop made for it alone

    def run(self, loaded: "LoadedPlan") -> ChunkResult:
        from omi_sim.runs.playing.chunks import ChunkInPlay

        return ChunkInPlay(loaded, self.line_up, range(self.start, self.stop), self.fused).play()
