"""A task is a piece of work that the parent sends to a worker. It is plain data that runs itself.

The parent never loads numba. So a task imports the code that plays inside its `run`. If a
plugin goes wrong there, the task raises `PlayFaultError`.
"""

import uuid
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from omi_sim.engine.state import Arena
from omi_sim.engine.step import is_being_scored
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import ChunkResult

if TYPE_CHECKING:
    from omi_sim.runs.playing.matches import LoadedPlan

Outcome = TypeVar("Outcome")
Outcome_co = TypeVar("Outcome_co", covariant=True)
IN_TRAINING = -1  # stands for a game's number in a training, whose games have none


class Turn(NamedTuple):
    """A turn is where a game stood when a plugin was called.

    The plugin is the bot in `seat`, unless `is_scoring` or `metric` names another.
    """

    match: int
    game: int
    hand: int
    play: int
    seat: int
    entrant: int
    held: int
    legal: int
    trick: tuple[int, ...]
    is_scoring: bool
    metric: int | None
    line_up: int
    called_trumps: int  # a suit, or -1

    @classmethod
    def of(cls, arena: Arena) -> "Turn":
        state = arena.state
        return cls(
            arena.match,
            arena.game,
            state.hand_number,
            state.plays,
            state.seat,
            arena.entrants[state.seat],
            state.hands[state.seat],
            state.legal,
            tuple(state.history_card[state.trick_start : state.plays]),
            is_being_scored(state),
            arena.metric - 1 if arena.metric else None,
            arena.line_up,
            state.rules.trumps if state.rules.trumps_called else -1,
        )


@dataclass(eq=False)
class PlayFaultError(Exception):
    """A plugin went wrong in a game. `commands/running.py` makes the message for it."""

    line_up: int
    turn: Turn
    problem: str
    place: str | None


class Task(Protocol[Outcome_co]):
    """Any object with this method is a task, if it and its outcome can be pickled."""

    def run(self, loaded: "LoadedPlan") -> Outcome_co:
        """Does the work, in a worker that has the plan."""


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
