"""A fault is a plugin's mistake in a game. Workers send it to the parent as plain data."""

from typing import NamedTuple

from omi_sim.engine.state import Arena
from omi_sim.engine.step import is_being_scored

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
        )


class PlayFaultError(Exception):
    """A plugin went wrong in a game. `commands/faults.py` makes the message for it."""

    def __init__(self, line_up: int, turn: Turn, problem: str, place: str | None) -> None:
        super().__init__(line_up, turn, problem, place)
        self.line_up = line_up
        self.turn = turn
        self.problem = problem
        self.place = place
