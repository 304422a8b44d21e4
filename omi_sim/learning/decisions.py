"""Draws a learner's card by the ratings, and notes all that the gradient will need."""

from typing import Annotated, NamedTuple

from omi_sim.bits import lowest_bit, slot
from omi_sim.cards import each, in_suit, suit_of
from omi_sim.compilable import inlined
from omi_sim.game.view import View
from omi_sim.learning import facts
from omi_sim.learning.critic import CRITIC_FACTS
from omi_sim.learning.facts import CARD_FACTS, POSITION_FACTS, SUIT_FACTS, Scene
from omi_sim.learning.network import rating, situation_of
from omi_sim.records import FloatCube, FloatMatrix, Ints, Records, Vector
from omi_sim.vectors import keep_rows, set_row, sum_rows

MOST_DECISIONS = 52
MOST_CHOICES = 52 * 26


class Decision:
    """A decision is one turn at which a learner had a choice."""

    seat: int
    situation: int
    start: int  # its choices run from here up to `stop`
    stop: int
    chosen: int
    position_rows: Annotated[Ints, POSITION_FACTS]
    critic_rows: Annotated[Ints, CRITIC_FACTS]
    gained: float  # what the seat has gained so far in this hand
    expected: float  # what the critic expects it to gain from here on


class Choice:
    """A choice is one card that a decision could play."""

    card: int
    rows: Annotated[Ints, SUIT_FACTS + CARD_FACTS]
    rating: float
    probability: float


class Notes(NamedTuple):
    """Notes cover one hand.

    Each choice has a row of `hidden`, and each decision has a row of `critic_hidden`.
    """

    decisions: Records[Decision]
    choices: Records[Choice]
    hidden: FloatMatrix
    critic_hidden: FloatMatrix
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
