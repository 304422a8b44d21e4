"""What the parent asks of a worker, and what comes back. All of it is plain data."""

import uuid
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from omi_sim.runs.plan import Plan
from omi_sim.runs.tally import Tally


@dataclass(frozen=True)
class Job:
    """A plan on its way to workers. Each receives it once, and knows it again by its token."""

    plan: Plan
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


class Prepare(NamedTuple):
    """Compile one bot, or with None the engine, so that the workers share that work."""

    bot: int | None


class Chunk(NamedTuple):
    """Play the blocks from `start` up to `stop`, in every match of a part."""

    part: int
    start: int
    stop: int


Task = Prepare | Chunk


class ChunkResult(NamedTuple):
    """A chunk's tally and records of single games, and the time that its games took."""

    tally: Tally
    hands: int
    seconds: float
    streams: dict[str, bytes]  # by the option that names the file


class Moment(NamedTuple):
    """Where a game stood when a bot was asked for a card."""

    match: int
    game: int
    hand: int
    play: int
    seat: int
    entrant: int
    held: int
    legal: int
    table: tuple[int, ...]

    @classmethod
    def of(cls, arena: Any) -> "Moment":
        """Reads it from an arena."""
        state = arena["state"]
        seat, plays = int(state["seat"]), int(state["plays"])
        return cls(
            int(arena["match"]),
            int(arena["game"]),
            int(state["hand_number"]),
            plays,
            seat,
            int(arena["entrants"][seat]),
            int(state["hands"][seat]),
            int(state["legal"]),
            tuple(state["history_card"][int(state["trick_start"]) : plays].tolist()),
        )


class PlayFaultError(Exception):
    """A bot went wrong in a game. `faults.describe` makes the message for it."""

    def __init__(self, part: int, moment: Moment, problem: str, place: str | None) -> None:
        super().__init__(part, moment, problem, place)
        self.part = part
        self.moment = moment
        self.problem = problem
        self.place = place
