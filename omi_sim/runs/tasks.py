"""What the parent asks of a worker, and what comes back. All of it is plain data."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from omi_sim.commands.review.mistakes import Mistake
from omi_sim.engine.state import Arena
from omi_sim.engine.step import is_being_scored
from omi_sim.game.values import Parameter
from omi_sim.learning.checkpoint import Checkpoint
from omi_sim.learning.schedule import ReplicaRound, Setup
from omi_sim.runs.kept_games import KeptGame
from omi_sim.runs.plan import Plan
from omi_sim.runs.tallies.sums import Tally

IN_TRAINING = -1  # in place of a game's number: a training's games have none


@dataclass(frozen=True)
class Job:
    """A plan on its way to workers. Each receives it once, and knows it again by its token."""

    plan: Plan
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


class Prepare(NamedTuple):
    """Compile one of the plan's plugins, or with None the engine. The workers share that work."""

    plugin: int | None


class Chunk(NamedTuple):
    """Play the blocks from `start` up to `stop`, in every match of a line-up."""

    line_up: int
    start: int
    stop: int
    fused: bool = False  # whether the run is long enough to repay a loop made for it alone


class Recheck(NamedTuple):
    """Play these games again, and list the entrants that play them otherwise.

    After `seconds`, only games with an entrant that has not been seen yet are played.
    """

    line_up: int
    samples: tuple[KeptGame, ...]
    seconds: float


class Rerun(NamedTuple):
    """Play one game again, with the rest of its span, and give its cards."""

    line_up: int
    match: int
    game: int


class Calibrate(NamedTuple):
    """Play some hands of a match, and say what a point should count for in training."""

    line_up: int
    match: int
    checkpoint: Checkpoint
    setup: Setup
    key: int


class Learn(NamedTuple):
    """Take a learner through a lesson, under the rules of a match."""

    line_up: int
    match: int
    checkpoint: Checkpoint
    setup: Setup
    lesson: ReplicaRound


class Trial(NamedTuple):
    """Play these blocks with each set of parameters for the line-up's first bot."""

    line_up: int
    start: int
    stop: int
    candidates: tuple[dict[str, Parameter], ...]


Task = Prepare | Chunk | Recheck | Rerun | Calibrate | Learn | Trial


class Marks(NamedTuple):
    """How a candidate did in a trial's games."""

    wins: int
    places: int  # opponents that it ended ahead of, less those that it ended behind
    lead: int  # its points less each opponent's

    @classmethod
    def sum_of(cls, parts: Iterable["Marks"]) -> "Marks":
        """Over the games of all."""
        return cls(*map(sum, zip(*parts, strict=True)))


class ReplicaResult(NamedTuple):
    """What a learner knows after a lesson, and how the exam before it went."""

    checkpoint: Checkpoint
    games: int
    wins: int


class ChunkResult(NamedTuple):
    """A chunk's tally and records of single games, and the time that its games took."""

    tally: Tally
    hands: int
    seconds: float
    overhead: float  # the part of that spent on anything but games and their records
    samples: tuple[KeptGame, ...]
    streams: dict[str, bytes]  # by the name of the stream
    cut_floats: dict[str, list[str]]  # by a bot's label: see `Player.cut_floats`
    mistakes: tuple[Mistake, ...]


class Turn(NamedTuple):
    """Where a game stood when a plugin was asked: a bot for a card, unless the last two say so."""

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

    @classmethod
    def of(cls, arena: Arena) -> "Turn":
        """Reads it from an arena."""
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
        )


class PlayFaultError(Exception):
    """A plugin went wrong in a game. `faults.describe` makes the message for it."""

    def __init__(self, line_up: int, turn: Turn, problem: str, place: str | None) -> None:
        super().__init__(line_up, turn, problem, place)
        self.line_up = line_up
        self.turn = turn
        self.problem = problem
        self.place = place
