"""Rates each card with a small network, and plays the best rated.

A card's facts pick rows of weights. Their sum is the hidden layer, and the rating is its positive
part times the output row. Cards share most of their facts, so most of the sum is made only once.
Leading, following and discarding have weights of their own.
"""

from typing import Any, NamedTuple

import numpy as np

from omi_sim.bits import choose, count_bits, lowest_bit, slot
from omi_sim.cards import each, in_suit, suit_of
from omi_sim.compilable import inlined
from omi_sim.engine.step import without_equals
from omi_sim.game.view import View
from omi_sim.learning import facts
from omi_sim.learning.facts import OUTPUT, Stakes
from omi_sim.vectors import Wide, dot, row_of, sum_rows, where_positive

LEAD, FOLLOW, DISCARD = range(3)
SITUATIONS = 3


class Network(NamedTuple):
    """This is a finished player. Its weights are int8, so it plays alike on every machine."""

    weights: np.ndarray  # by situation and row
    stakes: Stakes
    players: int  # the size of the tables at which it learned


@inlined
def situation_of(view: View) -> int:
    """Returns LEAD, FOLLOW or DISCARD."""
    return choose(view.position, choose(in_suit(view.legal, view.led_suit), FOLLOW, DISCARD), LEAD)


@inlined
def candidates(view: View) -> int:
    """Returns the legal cards, with one for each group that are equal in effect."""
    return without_equals(view.rules, view.legal, view.unseen | view.table)


@inlined
def rating(weights: np.ndarray, hidden: Wide) -> Any:
    """Returns the network's output for a hidden layer."""
    return dot(where_positive(hidden, hidden), row_of(weights, OUTPUT))


@inlined
def best_card(view: View, network: Network) -> int:
    """Returns the best rated card, or the last of several that are rated equally."""
    cards = candidates(view)
    if count_bits(cards) == 1:
        return lowest_bit(cards)
    weights, scene = network.weights[slot(situation_of(view))], facts.scene_of(view, network.stakes)
    of_position = sum_rows(weights, facts.position_facts(view, scene))
    best = -1 << 62
    while cards:
        suit = suit_of(lowest_bit(cards))
        last = facts.last_lead_of(view, scene, suit)
        of_suit = of_position + sum_rows(weights, facts.suit_facts(view, scene, suit, last))
        for card in each(in_suit(cards, suit)):
            hidden = of_suit + sum_rows(weights, facts.card_facts(view, scene, card, last))
            # The card is packed below its rating, so that `max` picks both without a branch.
            best = max(best, 64 * rating(weights, hidden) + card)
        cards ^= in_suit(cards, suit)
    return best & 63
