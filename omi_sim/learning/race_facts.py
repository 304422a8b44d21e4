"""A player that plays for the win sees these facts too, about the race between the scores.

Their rows follow those of `facts.py`, so a player without them is the start of one with them.
Gaps are measured by the game's pace, so they mean the same whatever a trick pays.
"""

import math

from omi_sim.bits import choose, count_bits, slot
from omi_sim.compilable import inlined
from omi_sim.engine.step import from_player
from omi_sim.game.view import View
from omi_sim.learning import facts
from omi_sim.learning.facts import Context, row
from omi_sim.learning.win_chance import Pace, hands_to_come

VERSION = 2
_layout = facts.Layout(facts.ROWS)
_SIZES = 7

_LEAD = _layout.fact(2 * _SIZES, 5, 3)  # over the best rival; the lateness; the part of the hand
_TAIL = _layout.fact(2 * _SIZES, 3, 3)  # likewise, over the worst rival
_HEAD = _layout.fact(2 * _SIZES + 1, 3, 2)  # over the seat that heads; whether it is the best rival
_FINISH = _layout.fact(_SIZES, _SIZES, 3)  # how far it and the best rival are from the target
_RIVAL = _layout.fact(6, 6, 2)  # the best rival's seat; seats to come; whether the game is late
_DEAL = _layout.fact(3, 6, 3)  # whether it was first or last at the deal; the caller's seat
ROWS = _layout.rows
FACTS = 6


@inlined
def _size(gap: int, per_spread: float) -> int:
    """Returns the size of a gap, in steps that are finest near 0."""
    return min(int(math.sqrt(max(gap, 0) * per_spread) * 3.5), _SIZES - 1)


@inlined
def _signed_size(gap: int, per_spread: float) -> int:
    size = _size(abs(gap), per_spread)
    return choose(gap > 0, _SIZES + size, _SIZES - 1 - size)


@inlined
def position_facts(view: View, context: Context, pace: Pace) -> tuple[int, ...]:
    """Returns the rows that all the seat's moves share."""
    rules, scores, at_deal = view.rules, view.scores, view.scores_at_deal
    own, own_at_deal = scores[slot(view.seat)], at_deal[slot(view.seat)]
    per_spread = 1 / pace.spread
    ranked, worst, ahead_at_deal, behind_at_deal = -1 << 62, 1 << 62, 0, 0
    for side in range(rules.sides):
        # The side is packed below its score, so that `max` picks both without a branch.
        ranked = max(ranked, choose(side == view.side, ranked, 8 * scores[slot(side)] + side))
        worst = min(worst, choose(side == view.side, worst, scores[slot(side)]))
        ahead_at_deal |= at_deal[slot(side)] > own_at_deal
        behind_at_deal |= at_deal[slot(side)] < own_at_deal
    best, rival = ranked >> 3, ranked & 7
    time = hands_to_come(rules, pace, max(own, best), view.hand_number)
    lateness = int(time < 3) + int(time < 1.5) + int(time < 0.6) + int(time <= 0)
    part = (count_bits(view.held) + context.draws) >> 2
    head = scores[slot(max(view.winning_seat, 0))]
    over_head = choose(view.position, _signed_size(own - head, per_spread), 2 * _SIZES)
    short = _size(rules.target - own, per_spread / 2), _size(rules.target - best, per_spread / 2)
    place = choose(behind_at_deal, choose(ahead_at_deal, 0, 1), 2)
    return (
        row(_LEAD, _signed_size(own - best, per_spread), lateness, part),
        row(_TAIL, _signed_size(own - worst, per_spread), lateness >> 1, part),
        row(_HEAD, over_head, lateness >> 1, int(head == best)),
        row(_FINISH, choose(rules.hands, 0, short[0]), choose(rules.hands, 0, short[1]), part),
        row(_RIVAL, from_player(view, rival), context.after, lateness >> 1),
        row(_DEAL, place, from_player(view, view.caller), lateness >> 1),
    )
