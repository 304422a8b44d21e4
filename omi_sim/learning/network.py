"""Rates each card or call with a small network, and plays the best rated.

A card's facts pick rows of weights. Their sum is the hidden layer, and the rating is its positive
part times the output row. Cards share most of their facts, so most of the sum is made only once.
Leading, following, discarding and calling have weights of their own.
"""

from typing import Any, NamedTuple

import numpy as np

from omi_sim.bits import choose, count_bits, lowest_bit, slot, unlikely
from omi_sim.cards import CALLS, each, each_call, in_suit, suit_of
from omi_sim.compilable import inlined, shared
from omi_sim.engine.step import default_call, without_equals
from omi_sim.game.view import View
from omi_sim.learning import facts, team_facts
from omi_sim.learning.facts import OUTPUT, Stakes
from omi_sim.learning.team_facts import NOTHING_SHOWN
from omi_sim.vectors import WIDTH, Wide, dot, row_of, sum_rows, where_positive

LEAD, FOLLOW, DISCARD, CALL = range(4)
# The shape of a player's weights, by the version of its facts.
SHAPES = {
    facts.VERSION: (DISCARD + 1, facts.ROWS, WIDTH),
    team_facts.VERSION: (CALL + 1, team_facts.ROWS, WIDTH),
}


class Network(NamedTuple):
    """This is a finished player. Its weights are int8, so it plays alike on every machine."""

    weights: np.ndarray  # by situation and row
    stakes: Stakes
    players: int  # the size of the tables at which it learned


@inlined
def has_team_facts(weights: np.ndarray) -> bool:
    """Tells whether these weights, which go by situation and row, have the later version."""
    return bool(weights.shape[1] > facts.ROWS)


@inlined
def situation_of(view: View) -> int:
    """Returns LEAD, FOLLOW or DISCARD."""
    return choose(view.position, choose(in_suit(view.legal, view.led_suit), FOLLOW, DISCARD), LEAD)


@inlined
def candidates(view: View) -> int:
    """Returns the legal moves, with one for each group of cards that are equal in effect."""
    return without_equals(view.rules, view.legal, view.unseen | view.table)


@inlined
def rating(weights: np.ndarray, hidden: Wide) -> Any:
    """Returns the network's output for a hidden layer."""
    return dot(where_positive(hidden, hidden), row_of(weights, OUTPUT))


@inlined
def best_card(view: View, weights: np.ndarray, stakes: Stakes, knows_teams: bool) -> int:
    """Returns the best rated card, or the last of several that are rated equally."""
    cards = candidates(view)
    if count_bits(cards) == 1:
        return lowest_bit(cards)
    own, scene = weights[slot(situation_of(view))], facts.scene_of(view, stakes)
    of_position, shown = sum_rows(own, facts.position_facts(view, scene)), NOTHING_SHOWN
    if knows_teams:
        shown = team_facts.shown_by(view)
        of_position = of_position + sum_rows(own, team_facts.position_facts(view, scene, shown))
    best = -1 << 62
    while cards:
        suit = suit_of(lowest_bit(cards))
        last = facts.last_lead_of(view, scene, suit)
        of_suit = of_position + sum_rows(own, facts.suit_facts(view, scene, suit, last))
        if knows_teams:
            rows = team_facts.suit_facts(view, shown, suit, view.rules.trumps)
            of_suit = of_suit + sum_rows(own, rows)
        for card in each(in_suit(cards, suit)):
            hidden = of_suit + sum_rows(own, facts.card_facts(view, scene, card, last))
            if knows_teams:
                hidden = hidden + sum_rows(own, team_facts.card_facts(view, scene, card))
            # The card is packed below its rating, so that `max` picks both without a branch.
            best = max(best, 64 * rating(own, hidden) + card)
        cards ^= in_suit(cards, suit)
    return best & 63


@shared
def best_call(view: View, weights: np.ndarray, stakes: Stakes) -> int:
    """Returns the best rated call. Of equals it is the engine's, as for a call never learned."""
    own, scene, shown = weights[CALL], facts.scene_of(view, stakes), team_facts.shown_by(view)
    of_position = sum_rows(own, facts.position_facts(view, scene))
    of_position = of_position + sum_rows(own, team_facts.position_facts(view, scene, shown))
    best, usual = -1 << 62, default_call(view.legal, view.held)
    for call in each_call(view.legal):
        hidden = of_position + sum_rows(own, team_facts.call_facts(view, shown, call))
        best = max(best, 128 * rating(own, hidden) + choose(call == usual, 64, 0) + call)
    return best & 63


@inlined
def best_move(view: View, weights: np.ndarray, stakes: Stakes, knows_teams: bool) -> int:
    """Returns a player's move. One without the team facts makes the engine's calls."""
    if unlikely(view.legal & CALLS):
        return (
            best_call(view, weights, stakes) if knows_teams else default_call(view.legal, view.held)
        )
    return best_card(view, weights, stakes, knows_teams)
