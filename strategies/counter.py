"""A heuristic that counts cards. It shows plain helper functions, constants and `view.rules`."""

from typing import NamedTuple

from omi_sim import View, strategy
from omi_sim.cards import ACES, above, count, highest, in_suit, lowest


class Weights(NamedTuple):
    """What each fact about a card and its suit is worth. Self-play tuning found the values."""

    base: int
    sure: int  # no unseen card is higher
    higher: int  # for each unseen card that is
    ace_unseen: int
    ace_held: int
    length: int  # for each card held
    unseen: int  # for each card unseen


# Each pair is for when the stock is gone, and for while it lasts.
LEAD_HIGH = Weights(4, 38, -21, -40, -50, 18, -12), Weights(3, 2, 3, -67, -24, 18, -16)
LEAD_LOW = Weights(1, -17, 1, -23, -60, 13, -2), Weights(-54, 13, -3, 13, -28, 18, -8)
DISCARD = Weights(0, -63, 11, 49, 12, -3, -5), Weights(0, -13, 10, 32, 37, -3, -4)
WORTHLESS = -(1 << 20)


def rating(view: View, suit: int, card: int, weights: tuple[Weights, Weights]) -> int:
    """A card's worth, with the card in the low six bits: `max` then picks one with no branch."""
    weight = weights[1] if view.stock else weights[0]
    unseen, held = in_suit(view.unseen, suit), in_suit(view.held, suit)
    higher = count(unseen >> (card & 63))
    worth = weight.base + weight.sure * (higher == 0) + weight.higher * higher
    worth += weight.ace_unseen * count(unseen & ACES) + weight.ace_held * count(held & ACES)
    worth += weight.length * count(held) + weight.unseen * count(unseen)
    return 64 * (worth + WORTHLESS * (card < 0)) + (card & 63)


def lead(view: View) -> int:
    """The top or the bottom card of the most promising suit."""
    plain = view.legal & ~ACES or view.legal
    # A led ace that ranks low is 25 points thrown away. Under other rules it is a sure winner.
    tops = plain if view.rules.led_ace_low else view.legal
    best = 64 * WORTHLESS
    for suit in range(4):
        best = max(best, rating(view, suit, highest(in_suit(tops, suit)), LEAD_HIGH))
        best = max(best, rating(view, suit, lowest(in_suit(plain, suit)), LEAD_LOW))
    return best & 63


def head_the_trick(view: View) -> int:
    """An ace while it scores, else the cheapest card that is sure to win, else the cheapest."""
    threat = highest(in_suit(view.unseen, view.led_suit))
    safe = threat < 0 or view.position + 1 == view.trick_size
    sure = view.beating if safe else view.beating & above(threat)
    if not (sure or view.stock or view.table & ACES):
        return lowest(view.legal)  # every higher card is in someone's hand, so save ours
    return lowest(view.beating & ACES or sure or view.beating)


def discard(view: View) -> int:
    """The low card that will be missed least, and an ace only when there is nothing else."""
    plain = view.legal & ~ACES or view.legal
    best = 64 * WORTHLESS
    for suit in range(4):
        best = max(best, rating(view, suit, lowest(in_suit(plain, suit)), DISCARD))
    return best & 63


@strategy
def counter(view: View) -> int:
    """Counts cards to lead winners and long suits, and cashes aces when following."""
    if view.position == 0:
        return lead(view)
    if view.beating:
        return head_the_trick(view)
    if view.legal == in_suit(view.legal, view.led_suit):
        return lowest(view.legal)
    return discard(view)
