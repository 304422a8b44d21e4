"""Learns from a hand: notes each decision with the critic's guess, and steps along the gradient.

The critic guesses what a seat has still to gain in this hand, so that a card can be judged by how
much better things went than that. It exists in training alone, and never chooses a card.
"""

import math
from typing import Annotated, NamedTuple

from omi_sim.bits import choose, count_bits, lowest_bit, slot
from omi_sim.cards import each, in_suit, suit_of
from omi_sim.compilable import inlined
from omi_sim.engine.state import State
from omi_sim.engine.step import left_of
from omi_sim.game.view import View
from omi_sim.learning import facts
from omi_sim.learning.facts import OUTPUT, Scene, above_the_top, higher, row, without_top
from omi_sim.learning.network import SITUATIONS, rating, situation_of
from omi_sim.native.compiling import Kernel
from omi_sim.records import FloatCube, FloatMatrix, Ints, Records, Vector
from omi_sim.vectors import (
    WIDTH,
    add_to_rows,
    dot,
    keep_rows,
    row_of,
    set_row,
    sum_rows,
    where_positive,
)

CRITIC = SITUATIONS  # its weights lie after the player's
MOST_DECISIONS = 52
MOST_CHOICES = 52 * 26
_NEGLIGIBLE = 1e-3
_DECAY_RATE = 0.01
_EPSILON = 0.01  # keeps the steps small for facts that seldom come up

# The critic's facts

_layout = facts.Layout(facts.POSITION_ROWS)
_HOLDING = _layout.fact(5, 3, 16)  # see `_holding`
_HEIGHT = _layout.fact(7, 7, 3)  # unseen cards above the best two held; the kind of suit
_PROSPECT = _layout.fact(3, 4, 6)  # see `_prospect`
_COMING = _layout.fact(3, 3, 3)  # bonuses in the next round of the stock, and penalties; situation
assert _layout.rows <= facts.ROWS
_CRITIC_FACTS = 10


@inlined
def _holding(view: View, scene: Scene, others: int, suit: int) -> int:
    """Returns the row for one suit: cards held, sure winners, others' cards, and scoring cards."""
    held, theirs = in_suit(view.held, suit), in_suit(others, suit)
    scoring = in_suit(scene.stakes.bonuses | scene.stakes.penalties, suit)
    holder = choose(held & scoring, 3, choose(theirs & scoring, 2, view.unseen & scoring != 0))
    rest = 4 * min((count_bits(theirs) + 1) >> 1, 3) + holder
    return row(_HOLDING, count_bits(held), higher(held, theirs), rest)


@inlined
def _height(view: View, scene: Scene, suit: int) -> int:
    held, unseen = in_suit(view.held, suit), in_suit(view.unseen, suit)
    kind = choose(held & view.rules.trump_cards, 2, held & scene.stakes.penalties != 0)
    above_second = above_the_top(without_top(held), unseen, 6)
    return row(_HEIGHT, above_the_top(held, unseen, 6), above_second, kind)


@inlined
def _prospect(view: View, scene: Scene, later: int) -> int:
    """Returns the row for this trick: the situation, if the seat can or must win, and the stake."""
    threats, following = in_suit(later, view.led_suit), in_suit(view.beating, view.led_suit)
    can_win = (higher(following, threats) > 0) | (view.beating != following)
    outlook = choose(view.beating, 1 + can_win + (can_win & (view.beating == view.legal)), 0)
    sure = count_bits((view.table | following) & scene.stakes.bonuses)
    at_stake = 2 * min(sure, 2) + (threats & scene.stakes.bonuses != 0)
    return row(_PROSPECT, situation_of(view), choose(view.position, outlook, 0), at_stake)


@inlined
def critic_facts(state: State, view: View, scene: Scene) -> tuple[int, ...]:
    """Returns the rows that the critic has besides those of the position."""
    others = later = coming = 0
    seat = state.seat
    for turn in range(view.players - 1):
        seat = left_of(seat, view.players)
        others |= state.hands[slot(seat)]
        later |= choose(turn < scene.after, state.hands[slot(seat)], 0)
    top = state.total_plays - state.stock
    for place in range(top, top + min(view.players, state.stock)):
        coming |= 1 << state.deck[slot(place)]
    bonuses, penalties = coming & scene.stakes.bonuses, coming & scene.stakes.penalties
    return (
        _holding(view, scene, others, 0),
        _holding(view, scene, others, 1),
        _holding(view, scene, others, 2),
        _holding(view, scene, others, 3),
        _height(view, scene, 0),
        _height(view, scene, 1),
        _height(view, scene, 2),
        _height(view, scene, 3),
        _prospect(view, scene, later),
        row(_COMING, count_bits(bonuses), count_bits(penalties), situation_of(view)),
    )


# Noting decisions


class Decision:
    """A decision is one turn at which a learner had a choice."""

    seat: int
    situation: int
    start: int  # its choices run from here up to `stop`
    stop: int
    chosen: int
    position_rows: Annotated[Ints, facts.POSITION_FACTS]
    critic_rows: Annotated[Ints, _CRITIC_FACTS]
    gained: float  # what the seat has gained so far in this hand
    expected: float  # what the critic expects it to gain from here on


class Choice:
    """A choice is one card that a decision could play."""

    card: int
    rows: Annotated[Ints, facts.SUIT_FACTS + facts.CARD_FACTS]
    rating: float
    probability: float


class Notes(NamedTuple):
    """Notes cover one hand."""

    decisions: Records[Decision]
    choices: Records[Choice]
    hidden: FloatMatrix  # a row for each choice
    critic_hidden: FloatMatrix  # a row for each decision
    filled: Vector  # one number: how many of `decisions` are in use


@inlined
def rate_choices(
    view: View, scene: Scene, cards: int, weights: FloatCube, notes: Notes, decision: Decision
) -> None:
    """Notes each card as a choice, from `decision.start` on, rated as `best_card` would."""
    decision.situation = situation_of(view)
    own, position = weights[slot(decision.situation)], facts.position_facts(view, scene)
    keep_rows(decision.position_rows, position)
    of_position, place = sum_rows(own, position), decision.start
    while cards:
        suit = suit_of(lowest_bit(cards))
        last = facts.last_lead_of(view, scene, suit)
        suit_rows = facts.suit_facts(view, scene, suit, last)
        of_suit = of_position + sum_rows(own, suit_rows)
        for card in each(in_suit(cards, suit)):
            card_rows = facts.card_facts(view, scene, card, last)
            hidden, choice = of_suit + sum_rows(own, card_rows), notes.choices[slot(place)]
            set_row(notes.hidden, place, hidden)
            keep_rows(choice.rows, suit_rows + card_rows)
            choice.card, choice.rating = card, rating(own, hidden)
            place += 1
        cards ^= in_suit(cards, suit)
    decision.stop = place


@inlined
def exp(power: float) -> float:
    """Approximates e to a power up to 0. Unlike a library's, it gives the same bits anywhere."""
    small = max(power, -30.0) * (1 / 64)
    value = 1 + small * (1 + small * (1 / 2 + small * (1 / 6)))
    for _ in range(6):
        value *= value
    return value


@inlined
def draw_choice(
    choices: Records[Choice], decision: Decision, sharpness: float, uniform: float
) -> int:
    """Draws a card by a softmax of `sharpness` times the ratings. `uniform` is in [0, 1)."""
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
    return choices[slot(decision.chosen)].card


# The gradient


class Learner(NamedTuple):
    """A learner is a network in training, with its critic. Its arrays go by situation and row."""

    weights: FloatCube
    gradient: FloatCube  # summed since the last step
    spread: FloatMatrix  # the recent mean square of each row's gradient


@inlined
def add_policy_gradient(
    learner: Learner, notes: Notes, decision: Decision, advantage: float, entropy_bonus: float
) -> None:
    """Adds the gradient of `advantage * log(chosen.probability) + entropy_bonus * entropy`."""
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
        weights, gradient = learner.weights[part], learner.gradient[part]
        spread = learner.spread[part]
        for index in range(len(spread)):
            slope = row_of(gradient, index)
            square = dot(slope, slope) / WIDTH
            if square > 0:
                spread[index] += (_DECAY_RATE if spread[index] else 1) * (square - spread[index])
                add_to_rows(weights, (index,), slope * (rate / math.sqrt(spread[index] + _EPSILON)))
                set_row(gradient, index, slope * 0.0)
