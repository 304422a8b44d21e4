"""Learns from a hand: notes each decision with the critic's guess, and steps along the gradient."""

import math
from typing import Annotated, NamedTuple

from omi_sim.bits import choose, lowest_bit, slot
from omi_sim.cards import CALLS, each, each_call, in_suit, suit_of
from omi_sim.compilable import inlined
from omi_sim.game.view import View
from omi_sim.learning import critic_facts, facts, race_facts, team_facts
from omi_sim.learning.facts import OUTPUT, Context
from omi_sim.learning.network import CALL, has_race_facts, has_team_facts, rating, situation_of
from omi_sim.learning.team_facts import NOTHING_SHOWN
from omi_sim.learning.win_chance import exp
from omi_sim.native.compiling import Kernel
from omi_sim.records import FloatCube, FloatMatrix, Ints, Records, Vector
from omi_sim.vectors import (
    WIDTH,
    Wide,
    add_to_rows,
    dot,
    keep_rows,
    row_of,
    set_row,
    sum_rows,
    where_positive,
)

CRITIC = -1  # its weights lie after the player's
MOST_DECISIONS = 54
MOST_CHOICES = 52 * 26
_NEGLIGIBLE = 1e-3
_DECAY_RATE = 0.01
_EPSILON = 0.01  # keeps the steps small for facts that seldom come up

# Noting decisions


class Decision:
    """A decision is one turn at which a learner had a choice."""

    seat: int
    situation: int
    start: int  # its choices run from here up to `stop`
    stop: int
    chosen: int
    position_rows: Annotated[Ints, facts.POSITION_FACTS]
    critic_rows: Annotated[Ints, critic_facts.FACTS]
    # A learner has these three only if it has those facts.
    race_rows: Annotated[Ints, race_facts.FACTS]
    team_rows: Annotated[Ints, team_facts.POSITION_FACTS]
    critic_team_rows: Annotated[Ints, critic_facts.TEAM_FACTS]
    gained: float  # what the seat has gained so far in this hand
    expected: float  # what the critic expects it to gain from here on


class Choice:
    """A choice is one move that a decision could make."""

    move: int
    rows: Annotated[Ints, facts.SUIT_FACTS + facts.CARD_FACTS]  # a call has none
    team_rows: Annotated[Ints, team_facts.SUIT_FACTS + team_facts.MOVE_FACTS]
    rating: float
    probability: float


class Trajectory(NamedTuple):
    """A trajectory holds the learner's decisions in one hand."""

    decisions: Records[Decision]
    choices: Records[Choice]
    hidden: FloatMatrix  # a row for each choice
    critic_hidden: FloatMatrix  # a row for each decision
    filled: Vector  # one number: how many of `decisions` are in use


@inlined
def rate_choices(
    view: View,
    context: Context,
    moves: int,
    weights: FloatCube,
    trajectory: Trajectory,
    decision: Decision,
) -> None:
    """Notes each move as a choice, from `decision.start` on, rated as `best_move` would.

    Any `race_rows` must be in the decision already.
    """
    decision.situation = choose(moves & CALLS, CALL, situation_of(view))
    own, position = weights[slot(decision.situation)], facts.position_facts(view, context)
    keep_rows(decision.position_rows, position)
    of_position, place = sum_rows(own, position), decision.start
    knows_teams, shown = has_team_facts(weights), NOTHING_SHOWN
    if has_race_facts(weights):
        of_position = of_position + sum_rows(own, decision.race_rows)
    if knows_teams:
        shown = team_facts.shown_by(view)
        keep_rows(decision.team_rows, team_facts.position_facts(view, context, shown))
        of_position = of_position + sum_rows(own, decision.team_rows)
    for call in each_call(moves):
        choice = trajectory.choices[slot(place)]
        keep_rows(choice.team_rows, team_facts.call_facts(view, shown, call))
        _note_choice(trajectory, place, call, own, of_position + sum_rows(own, choice.team_rows))
        place += 1
    cards = moves & ~CALLS
    while cards:
        suit = suit_of(lowest_bit(cards))
        last = facts.last_lead_of(view, context, suit)
        suit_rows = facts.suit_facts(view, context, suit, last)
        of_suit = of_position + sum_rows(own, suit_rows)
        for card in each(in_suit(cards, suit)):
            card_rows = facts.card_facts(view, context, card, last)
            hidden, choice = of_suit + sum_rows(own, card_rows), trajectory.choices[slot(place)]
            keep_rows(choice.rows, suit_rows + card_rows)
            if knows_teams:
                team_rows = team_facts.suit_facts(view, shown, suit, view.rules.trumps)
                keep_rows(choice.team_rows, team_rows + team_facts.card_facts(view, context, card))
                hidden = hidden + sum_rows(own, choice.team_rows)
            _note_choice(trajectory, place, card, own, hidden)
            place += 1
        cards ^= in_suit(cards, suit)
    decision.stop = place


@inlined
def _note_choice(
    trajectory: Trajectory, place: int, move: int, weights: FloatMatrix, hidden: Wide
) -> None:
    choice = trajectory.choices[slot(place)]
    choice.move, choice.rating = move, rating(weights, hidden)
    set_row(trajectory.hidden, place, hidden)


@inlined
def draw_choice(
    choices: Records[Choice], decision: Decision, sharpness: float, uniform: float
) -> int:
    """Draws a move by a softmax of `sharpness` times the ratings. `uniform` is in [0, 1)."""
    top, total = choices[slot(decision.start)].rating, 0.0
    for place in range(decision.start + 1, decision.stop):
        top = max(top, choices[slot(place)].rating)
    for place in range(decision.start, decision.stop):
        choice = choices[slot(place)]
        choice.probability = exp(sharpness * (choice.rating - top))
        total += choice.probability
    chosen, share = decision.start, 1 / total
    for place in range(decision.start, decision.stop):
        choices[slot(place)].probability *= share
        uniform -= choices[slot(place)].probability
        chosen += uniform >= 0  # counting avoids a branch that cannot be predicted
    decision.chosen = min(chosen, decision.stop - 1)  # in case of rounding
    return choices[slot(decision.chosen)].move


# The gradient


class Learner(NamedTuple):
    """A learner is a network in training, with its critic. Its arrays go by situation and row."""

    weights: FloatCube
    gradient: FloatCube  # summed since the last step
    mean_square: FloatMatrix  # of each row's recent gradients


@inlined
def add_policy_gradient(
    learner: Learner,
    trajectory: Trajectory,
    decision: Decision,
    advantage: float,
    entropy_bonus: float,
) -> None:
    """Adds the gradient of `advantage * log(chosen.probability) + entropy_bonus * entropy`."""
    gradient = learner.gradient[slot(decision.situation)]
    knows_teams = has_team_facts(learner.weights)
    output, mean_rating = row_of(learner.weights[slot(decision.situation)], OUTPUT), 0.0
    for place in range(decision.start, decision.stop):
        choice = trajectory.choices[slot(place)]
        mean_rating += choice.probability * choice.rating
    for_position = for_output = output * 0.0
    for place in range(decision.start, decision.stop):
        choice = trajectory.choices[slot(place)]
        push = advantage * ((place == decision.chosen) - choice.probability)
        push -= entropy_bonus * choice.probability * (choice.rating - mean_rating)
        if abs(push) > _NEGLIGIBLE:
            hidden = row_of(trajectory.hidden, place)
            for_rows = where_positive(hidden, output * push)
            if decision.situation != CALL:
                add_to_rows(gradient, choice.rows, for_rows)
            if knows_teams:
                add_to_rows(gradient, choice.team_rows, for_rows)
            for_position = for_position + for_rows
            for_output = for_output + where_positive(hidden, hidden * push)
    add_to_rows(gradient, decision.position_rows, for_position)
    if has_race_facts(learner.weights):
        add_to_rows(gradient, decision.race_rows, for_position)
    if knows_teams:
        add_to_rows(gradient, decision.team_rows, for_position)
    add_to_rows(gradient, (OUTPUT,), for_output)


@inlined
def add_critic_gradient(
    learner: Learner, trajectory: Trajectory, number: int, advantage: float
) -> None:
    """Adds the gradient of `advantage * expected`, for the hand's decision of this number."""
    decision, hidden = trajectory.decisions[slot(number)], row_of(trajectory.critic_hidden, number)
    gradient = learner.gradient[CRITIC]
    for_rows = where_positive(hidden, row_of(learner.weights[CRITIC], OUTPUT) * advantage)
    add_to_rows(gradient, decision.position_rows, for_rows)
    add_to_rows(gradient, decision.critic_rows, for_rows)
    if has_race_facts(learner.weights):
        add_to_rows(gradient, decision.race_rows, for_rows)
    if has_team_facts(learner.weights):
        add_to_rows(gradient, decision.team_rows, for_rows)
        add_to_rows(gradient, decision.critic_team_rows, for_rows)
    add_to_rows(gradient, (OUTPUT,), where_positive(hidden, hidden * advantage))


@Kernel
def take_step(learner: Learner, rate: float) -> None:
    """Takes a step of RMSprop, with one scale for each row, and sets the gradient to zero."""
    for part in range(len(learner.weights)):
        weights, gradient = learner.weights[part], learner.gradient[part]
        mean_square = learner.mean_square[part]
        for index in range(len(mean_square)):
            slope = row_of(gradient, index)
            square = dot(slope, slope) / WIDTH
            if square > 0:
                decay = _DECAY_RATE if mean_square[index] else 1
                mean_square[index] += decay * (square - mean_square[index])
                scale = rate / math.sqrt(mean_square[index] + _EPSILON)
                add_to_rows(weights, (index,), slope * scale)
                set_row(gradient, index, slope * 0.0)
