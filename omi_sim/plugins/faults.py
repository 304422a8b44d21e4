"""Holds what a run notes of a bot besides its cards: the moves that it failed, and its time."""

from typing import NamedTuple

# These are the kinds of fault.
SLIP = "slip"  # it raised an exception, or gave an answer that is not a legal move
RESTART = "restart"  # a program ended or fell out of step
TIMEOUT = "timeout"
CRASH = "crash"  # it ended its worker process

MOST_SLIPS_KEPT = 1000  # for each bot. The rest are counted, and happen again in a replay


class Fault(NamedTuple):
    """A fault is known by its first four fields. `bot` is an index into the plan's bots."""

    game: int
    hand: int
    play: int
    is_call: bool
    seat: int
    bot: int
    kind: str
    problem: str

    @property
    def move(self) -> tuple[int, int, int, bool]:
        return self.game, self.hand, self.play, self.is_call


class Thinking(NamedTuple):
    """This is the CPU time that a bot took over the decisions that were timed."""

    seconds: float = 0.0
    decisions: int = 0

    def plus(self, more: "Thinking") -> "Thinking":
        return Thinking(self.seconds + more.seconds, self.decisions + more.decisions)
