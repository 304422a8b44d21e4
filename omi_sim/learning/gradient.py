"""Works out the gradient from each decision, and takes the optimiser's step."""

import math
from typing import NamedTuple

from omi_sim.bits import slot
from omi_sim.compilable import inlined
from omi_sim.learning.critic import CRITIC
from omi_sim.learning.decisions import Decision, Notes
from omi_sim.learning.facts import OUTPUT
from omi_sim.native.kernels import Kernel
from omi_sim.records import FloatCube, FloatMatrix
from omi_sim.vectors import WIDTH, add_to_rows, dot, row_of, set_row, where_positive

_NEGLIGIBLE = 1e-3
_DECAY_RATE = 0.01
_EPSILON = 0.01  # keeps the steps small for facts that seldom come up


class Learner(NamedTuple):
    """A learner is a network in training, with its critic. Its arrays go by situation and row."""

    weights: FloatCube
    gradient: FloatCube  # summed since the last step
    spread: FloatMatrix  # the recent mean square of each row's gradient


@inlined
def add_policy_gradient(
    learner: Learner, notes: Notes, decision: Decision, advantage: float, entropy_bonus: float
) -> None:
    """Adds the gradient of `advantage * log(p) + entropy_bonus * entropy`.

    Here `p` is the probability of the card that was chosen.
    """
    gradient = learner.gradient[slot(decision.situation)]
    output, mean_rating = row_of(learner.weights[slot(decision.situation)], OUTPUT), 0.0
    for place in range(decision.start, decision.stop):
        mean_rating += notes.choices[slot(place)].probability * notes.choices[slot(place)].rating
    for_position = for_output = output * 0.0
    for place in range(decision.start, decision.stop):
        choice = notes.choices[slot(place)]
        push = advantage * ((place == decision.chosen) - choice.probability)
        push -= entropy_bonus * choice.probability * (choice.rating - mean_rating)
        if abs(push) > _NEGLIGIBLE:
            hidden = row_of(notes.hidden, place)
            for_rows = where_positive(hidden, output * push)
            add_to_rows(gradient, choice.rows, for_rows)
            for_position = for_position + for_rows
            for_output = for_output + where_positive(hidden, hidden * push)
    add_to_rows(gradient, decision.position_rows, for_position)
    add_to_rows(gradient, (OUTPUT,), for_output)


@inlined
def add_critic_gradient(learner: Learner, notes: Notes, number: int, advantage: float) -> None:
    """Adds the gradient of `advantage * expected`, for the hand's decision of this number."""
    decision, hidden = notes.decisions[slot(number)], row_of(notes.critic_hidden, number)
    gradient = learner.gradient[CRITIC]
    for_rows = where_positive(hidden, row_of(learner.weights[CRITIC], OUTPUT) * advantage)
    add_to_rows(gradient, decision.position_rows, for_rows)
    add_to_rows(gradient, decision.critic_rows, for_rows)
    add_to_rows(gradient, (OUTPUT,), where_positive(hidden, hidden * advantage))


@Kernel
def take_step(learner: Learner, rate: float) -> None:
    """Takes a step of RMSprop, with one scale for each row, and sets the gradient to zero."""
    for part in range(CRITIC + 1):
        weights, gradient, spread = (
            learner.weights[part],
            learner.gradient[part],
            learner.spread[part],
        )
        for row in range(len(spread)):
            slope = row_of(gradient, row)
            square = dot(slope, slope) / WIDTH
            if square > 0:
                spread[row] += (_DECAY_RATE if spread[row] else 1) * (square - spread[row])
                add_to_rows(weights, (row,), slope * (rate / math.sqrt(spread[row] + _EPSILON)))
                set_row(gradient, row, slope * 0.0)
