"""Estimates each side's chance of winning the game, from how it stands between two hands.

This one function gives a learner its reward, a search its aim, and advice its unit. Backgammon
programs call it match equity.

It is a multinomial logistic regression. Each side gets a strength, which is a weighted sum of
terms such as its lead. The weights change smoothly with the hands that are left. They are fitted
to played games by temporal differences: each estimate moves towards the one a hand later.
"""

import math
from typing import NamedTuple

import numpy as np

from omi_sim.bits import choose, slot
from omi_sim.compilable import inlined, shared
from omi_sim.engine.state import NOBODY, State
from omi_sim.engine.step import caller_of, left_of
from omi_sim.game.view import MAX_SEATS, RulesView, side_of
from omi_sim.records import FloatMatrix, Ints

# The columns of the weights: see `_terms`. The last two are the first of several.
_LEAD, _LARGE_LEAD, _SCORE, _CALLERS_LEAD, _IS_FIRST, _IS_LAST, _NEAR_LAST = range(7)
_WAITING_LEAD, _WAITING_CALLER, _SEAT = range(7, 10)
_DEFICIT = _SEAT + MAX_SEATS
_DEFICITS = 8  # a weight for each half spread behind the leader, for rules with a threshold
_TIMES = 10  # the rows run from the last hand, at 0, to a game with no end in sight
SHAPE = (_TIMES + 1, _DEFICIT + _DEFICITS + 2)
_NO_END = 200.0  # hands
_LARGEST_LEAD = 6.0  # a lead counts for no more than this in the terms that could overshoot

Chances = tuple[float, ...]  # by side, for as many as a table can have
_CERTAIN = tuple(tuple(map(float, row)) for row in np.eye(MAX_SEATS))  # by the side that has won


class Pace(NamedTuple):
    """The pace of a game gives the units in which its scores are read."""

    spread: float  # how far one hand typically moves a side from the mean of the others
    gain: float  # how much the best score grows in a hand, on average


def pace_of(sides: int, hands: int, squares: float, best_scores: int) -> Pace:
    """Returns the pace of some games, from the sum of their best scores and of `squares`.

    Each hand's square is of how much more one side scored than each other, summed.
    """
    return Pace(math.sqrt(squares / hands) / (sides - 1) or 1.0, best_scores / hands)


class WinModel(NamedTuple):
    """A win model is fitted to one set of rules, and to players of equal strength."""

    weights: FloatMatrix  # by the time left, and by term
    pace: Pace


def first_model(pace: Pace) -> WinModel:
    """Returns a model before any fitting, which treats the scores as a random walk."""
    weights = np.zeros(SHAPE, np.float32)
    weights[:, _SCORE] = 1.3
    return WinModel(weights, pace)


class Standing(NamedTuple):
    """A standing is all that carries over from one hand to the next."""

    scores: Ints
    caller: int  # the seat that leads the next hand's first trick
    hands: int  # those played so far
    waiting_tokens: int


@inlined
def standing_before(state: State, waiting_tokens: int) -> Standing:
    """Returns the standing at this hand's deal, when so many tokens were waiting."""
    return Standing(state.scores_at_deal, caller_of(state), state.hand_number, waiting_tokens)


@inlined
def standing_after(state: State) -> Standing:
    """Returns the standing if this hand were to end now."""
    caller = left_of(caller_of(state), state.rules.players)
    return Standing(state.scores, caller, state.hand_number + 1, state.waiting_tokens)


@inlined
def hands_to_come(rules: RulesView, pace: Pace, best_score: int, hands: int) -> float:
    """Estimates how many more hands the game will last, after so many and with this best score."""
    if rules.hands:
        return max(rules.hands - hands - 1, 0) * 1.0
    short = max(rules.target - best_score, 0)
    return short / pace.gain if short < _NO_END * pace.gain else _NO_END


@inlined
def best_score(rules: RulesView, scores: Ints) -> int:
    best = scores[0]
    for side in range(1, rules.sides):
        best = max(best, scores[slot(side)])
    return best


@inlined
def time_left(model: WinModel, rules: RulesView, standing: Standing) -> float:
    return hands_to_come(rules, model.pace, best_score(rules, standing.scores), standing.hands)


@inlined
def exp(power: float) -> float:
    """Approximates e to a power up to 0. Unlike a library's, it gives the same bits anywhere."""
    small = max(power, -30.0) * (1 / 64)
    value = 1 + small * (1 + small * (1 / 2 + small * (1 / 6)))
    for _ in range(6):
        value *= value
    return value


@inlined
def _capped(lead: float) -> float:
    return min(max(lead, -_LARGEST_LEAD), _LARGEST_LEAD)


@inlined
def _terms(
    model: WinModel, rules: RulesView, standing: Standing, side: int, time: float
) -> tuple[tuple[int, float], ...]:
    """Returns the column and the value of each term of a side's strength.

    A random walk spreads with the square root of its length, so leads are measured in that unit.
    """
    own, best, worst = standing.scores[slot(side)], -1 << 62, 1 << 62
    for other in range(rules.sides):
        best = max(best, choose(other == side, best, standing.scores[slot(other)]))
        worst = min(worst, choose(other == side, worst, standing.scores[slot(other)]))
    per_spread = 1 / model.pace.spread
    per_walk = per_spread / math.sqrt(1 + time)
    lead, waiting = _capped((own - best) * per_walk), min(standing.waiting_tokens * per_spread, 2.0)
    turn = side - side_of(rules, standing.caller)
    turn += choose(turn < 0, rules.sides, 0)
    deficit = min(max(2 * (best - own) * per_spread, 0.0), _DEFICITS)
    step = int(deficit)
    return (
        (_SCORE, (own - max(own, best)) * per_walk),
        (_LEAD, lead / 2),
        (_LARGE_LEAD, lead * abs(lead) / 8),
        (_CALLERS_LEAD, lead * (turn == 0) / 2),
        (_IS_FIRST, 0.5 * (own > best)),
        (_IS_LAST, 0.5 * (own <= worst)),
        (_NEAR_LAST, 0.5 * min(max(1 - (own - worst) * per_spread, 0.0), 1.0)),
        (_WAITING_LEAD, lead * waiting / 4),
        (_WAITING_CALLER, waiting * (turn == 0) / 2),
        (_SEAT + turn, 0.5),
        (_DEFICIT + step, (step + 1 - deficit) / 4),
        (_DEFICIT + step + 1, (deficit - step) / 4),
    )


@inlined
def _row_at(time: float) -> tuple[int, float]:
    """Returns the row of weights just before a time, and the share of the row after it."""
    place = _TIMES * time / (time + 2)
    return int(place), place - int(place)


@shared
def _strength(
    model: WinModel, rules: RulesView, standing: Standing, side: int, time: float
) -> float:
    row, share = _row_at(time)
    earlier = later = 0.0
    for column, value in _terms(model, rules, standing, side, time):
        earlier += value * float(model.weights[slot(row), slot(column)])
        later += value * float(model.weights[slot(row + 1), slot(column)])
    return earlier + share * (later - earlier)


@shared
def chances_in(model: WinModel, rules: RulesView, standing: Standing) -> Chances:
    """Returns each side's chance of winning a game that goes on from this standing."""
    time, sides, absent = time_left(model, rules, standing), rules.sides, -1e300
    strengths = (
        _strength(model, rules, standing, 0, time),
        _strength(model, rules, standing, 1, time),
        _strength(model, rules, standing, 2, time) if sides > 2 else absent,
        _strength(model, rules, standing, 3, time) if sides > 3 else absent,
        _strength(model, rules, standing, 4, time) if sides > 4 else absent,
        _strength(model, rules, standing, 5, time) if sides > 5 else absent,
    )
    top = max(strengths)
    a, b = exp(strengths[0] - top), exp(strengths[1] - top)
    c, d = exp(strengths[2] - top) * (sides > 2), exp(strengths[3] - top) * (sides > 3)
    e, f = exp(strengths[4] - top) * (sides > 4), exp(strengths[5] - top) * (sides > 5)
    total = a + b + c + d + e + f
    return a / total, b / total, c / total, d / total, e / total, f / total


@inlined
def chances_after(model: WinModel, state: State) -> Chances:
    """Returns each side's chance if the hand ends now. A game that has been won gives 1 and 0.

    A game that stops at `max_hands` counts as one that would go on.
    """
    won = state.winner
    if won == NOBODY:
        return chances_in(model, state.rules, standing_after(state))
    return _CERTAIN[won]


@shared
def fit_to_hand(model: WinModel, state: State, waiting_tokens: int, rate: float) -> None:
    """Moves the chances at the deal of a finished hand towards the chances after it.

    `waiting_tokens` are those at the deal.
    """
    rules, standing = state.rules, standing_before(state, waiting_tokens)
    before, after = chances_in(model, rules, standing), chances_after(model, state)
    time = time_left(model, rules, standing)
    row, share = _row_at(time)
    for side in range(rules.sides):
        step = rate * (after[side] - before[side])
        for column, value in _terms(model, rules, standing, side, time):
            model.weights[slot(row), slot(column)] += np.float32(step * value * (1 - share))
            model.weights[slot(row + 1), slot(column)] += np.float32(step * value * share)
