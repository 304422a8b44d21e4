"""Measures how games ran their course, by following their logged cards again trick by trick.

Only a comparison's equals need this, so the loop that plays the games does not pay for it.
"""

import numpy as np

from omi_sim.compilable import inlined
from omi_sim.engine import step
from omi_sim.engine.drivers import follow_hand
from omi_sim.engine.scores import sole_leader
from omi_sim.engine.state import NOBODY, Arena, BySeat, State
from omi_sim.game.view import side_of
from omi_sim.metrics import measures
from omi_sim.metrics.definition import GameOutline
from omi_sim.native.compiling import Kernel
from omi_sim.records import Matrix, Records, new_records
from omi_sim.runs.game_log import Log, LoggedGame, recorded
from omi_sim.runs.tallies import COURSE_COUNTS, PARTS


class _Course:
    """This record has a game's COURSE_MEASURES, and what is needed to count them."""

    games: int
    finished: int
    finished_twice: int
    finished_parts: int
    several_hands: int
    cards: int
    tricks: int
    open_parts: int
    gap_parts: int
    margin: int
    swings: int  # the sum over tricks of how far each moved one side against the others
    losses: int  # the tricks that lowered a score
    comeback_halves: int
    seat_wins: BySeat

    winner: int
    open_tricks: int  # up to the last one after which the winner was not alone in the lead
    scores: BySeat  # after the latest trick


@inlined
def _note_trick(state: State, course: _Course) -> None:
    least = most = state.scores[0] - course.scores[0]
    for side in range(state.rules.sides):
        change = state.scores[side] - course.scores[side]
        least, most = min(least, change), max(most, change)
        course.scores[side] = state.scores[side]
    course.tricks += 1
    course.swings += most - least
    course.losses += least < 0
    if sole_leader(state.scores, state.rules.sides) != course.winner:
        course.open_tricks = course.tricks


@inlined
def _before_move(context: tuple[State, _Course], move: int) -> None:
    """Before a lead, the scores are those after the last trick, with any tokens for its hand."""
    state, course = context
    if not step.is_call_due(state):
        if course.cards and state.plays == state.trick_start:
            _note_trick(state, course)
        course.cards += 1


@inlined
def _in_parts(top: int, bottom: int) -> int:
    return (PARTS * top + bottom // 2) // bottom


@inlined
def _note_ending(state: State, game: LoggedGame, scores: Matrix, course: _Course) -> None:
    rules = state.rules
    outline = GameOutline(rules, game.hands, game.winner, 0, 0, 0, scores)
    course.finished, course.finished_twice, course.finished_parts = 1, 2, PARTS
    course.several_hands = measures.finished_after_several_hands(outline)
    course.margin = measures.margin(outline)
    course.comeback_halves = measures.comeback_halves(outline)
    course.open_parts = _in_parts(course.open_tricks, course.tricks)
    if not course.losses:
        course.gap_parts = _in_parts(course.margin, state.scores[game.winner])
    course.seat_wins[(game.winner - side_of(rules, game.first_dealer)) % rules.sides] = 1


@Kernel
def follow_courses(arenas: Records[Arena], log: Log, courses: Records[_Course]) -> None:
    state, row = arenas[0].state, 0
    for number in range(len(log.games)):
        game, course, scores = log.games[number], courses[number], log.scores[row:]
        course.games, course.winner = 1, game.winner
        step.start_game(state, game.first_dealer)
        for _ in range(game.hands):
            follow_hand(state, recorded(log.cards[row]), _before_move, (state, course))
            row += 1
        _note_trick(state, course)
        if game.winner != NOBODY:
            _note_ending(state, game, scores, course)
    step.forget_trumps(state)


def courses_of(arenas: Records[Arena], log: Log) -> Matrix:
    """Returns an array [game, COURSE_MEASURES], for a log that has all its cards."""
    courses = new_records(_Course, len(log.games))
    follow_courses(arenas, log, courses)
    return np.column_stack([courses[name] for name in (*COURSE_COUNTS, "seat_wins")])
