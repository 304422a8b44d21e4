"""A task is a piece of work that the parent sends to a worker. It is plain data that runs itself.

The parent never loads numba. So a task imports the code that plays inside its `run`. If a
plugin goes wrong there, the task raises `PlayFaultError`.
"""

import contextlib
import uuid
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from omi_sim.engine.state import Arena
from omi_sim.engine.step import is_being_scored
from omi_sim.plugins.faults import Fault
from omi_sim.runs.plan import Options, Plan
from omi_sim.runs.progress import ChunkResult, Progress

if TYPE_CHECKING:
    from omi_sim.runs.playing.matches import LoadedPlan

Outcome = TypeVar("Outcome")
Outcome_co = TypeVar("Outcome_co", covariant=True)
IN_TRAINING = -1  # stands for a game's number in a training, whose games have none
_RERUN_EXTRA_SECONDS = 10.0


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

    def bot_in(self, plan: Plan) -> int | None:
        """Returns the index of the plan's bot that is being asked, if the plugin is a bot."""
        if self.is_scoring or self.metric is not None:
            return None
        with contextlib.suppress(IndexError):  # the parent may look while a task is being set up
            return plan.line_ups[self.line_up].seated[self.entrant]
        return None


@dataclass(eq=False)
class PlayFaultError(Exception):
    """A plugin went wrong in a game. `commands/faults.py` makes the message for it."""

    line_up: int
    turn: Turn
    problem: str
    place: str | None
    kind: str = ""  # TIMEOUT or CRASH, if it has cost the worker its life


class Task(Protocol[Outcome_co]):
    """Any object with this method is a task, if it and its outcome can be pickled."""

    def run(self, loaded: "LoadedPlan") -> Outcome_co:
        """Does the work, in a worker that has the plan."""


class Attempt(NamedTuple):
    """This says what is known of a task's games before it plays them."""

    faults: tuple[Fault, ...] = ()
    is_rerun: bool = False  # whether the run has played them already

    def forgives(self, options: Options) -> bool:
        return options.forgives or bool(self.faults)

    def move_timeout(self, options: Options) -> float:
        """A move that was once just in time must not become a fault when it is made again."""
        if options.move_timeout and self.is_rerun and self.forgives(options):
            return options.move_timeout + _RERUN_EXTRA_SECONDS
        return options.move_timeout


@dataclass(frozen=True)
class Job:
    """A job is a plan on its way to workers. Each gets it once, and knows it again by its token."""

    plan: Plan
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    attempt: Attempt = Attempt()  # noqa: RUF009 (it is immutable)

    def again(self, progress: Progress) -> "Job":
        """Returns the job for tasks that play some of the games of this progress again."""
        return replace(self, attempt=Attempt(progress.faults, is_rerun=True))


class CrossCheckOutcome(NamedTuple):
    """A cross-check found the difference in `warning`, or passed, or could compare nothing."""

    warning: str = ""
    has_passed: bool = False
    is_too_slow: bool = False


@dataclass(frozen=True)
class Prepare:
    """Compiles one of the plan's plugins and returns its fingerprint, or with None the engine."""

    plugin: int | None
    share: slice = field(default_factory=lambda: slice(None))  # of the engine's kernels

    def run(self, loaded: "LoadedPlan") -> str | None:
        from omi_sim.runs.playing import chunks

        if self.plugin is None:
            chunks.load_engine(loaded.plan, self.share)
            return None
        return chunks.load_plugin(loaded, self.plugin)


@dataclass(frozen=True)
class ScreenBots:
    """Raises the fault of any bot that fails at most of its first decisions."""

    def run(self, loaded: "LoadedPlan") -> None:
        from omi_sim.runs.playing.screening import screen_bots

        screen_bots(loaded)


@dataclass(frozen=True)
class EndPrograms:
    """Lets the programs end that the worker has started."""

    def run(self, loaded: "LoadedPlan") -> None:
        loaded.close()


@dataclass(frozen=True)
class Chunk:
    """Plays the blocks from `start` up to `stop`, in every match of a line-up."""

    line_up: int
    start: int
    stop: int
    fused: bool = False  # whether the run is long enough to repay a loop made for it alone
    is_trial: bool = False  # a trial only looks for faults: no bot is timed, and no game is kept

    def run(self, loaded: "LoadedPlan") -> ChunkResult:
        from omi_sim.runs.playing.chunks import ChunkInPlay

        blocks = range(self.start, self.stop)
        return ChunkInPlay(loaded, self.line_up, blocks, self.fused, is_trial=self.is_trial).play()
