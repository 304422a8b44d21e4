"""This bot counts cards. It shows how to use helper functions, constants and `view.rules`.

In several places it multiplies by a truth value. That avoids a branch, for speed.
"""

from typing import NamedTuple

from omi_sim import View, find_strategy, strategy, trick_worth
from omi_sim.cards import ACES, count, each, first, in_suit, last, only, suit_of

greedy = find_strategy("greedy")


class Weights(NamedTuple):
    """These say what each fact about a card and its suit is worth. `make counter` tunes them."""

    base: int
    sure: int  # no unseen card is higher
    higher: int  # for each unseen card that is higher
    ace_unseen: int
    ace_held: int
    length: int  # for each card held
    unseen: int  # for each card unseen


# Early is while the stock lasts, and late is after that.
EARLY_HIGH_LEAD = Weights(3, 2, 3, -67, -24, 18, -16)
EARLY_LOW_LEAD = Weights(-54, 13, -3, 13, -28, 18, -8)
EARLY_DISCARD = Weights(0, -13, 10, 32, 37, -3, -4)
LATE_HIGH_LEAD = Weights(4, 38, -21, -40, -50, 18, -12)
LATE_LOW_LEAD = Weights(1, -17, 1, -23, -60, 13, -2)
LATE_DISCARD = Weights(0, -63, 11, 49, 12, -3, -5)
WORTHLESS = -(1 << 20)


def rating(view: View, suit: int, card: int, weight: Weights) -> int:
    """Returns a card's worth, with the card itself in the low six bits.

    So `max` picks the best card with no branch.
    """
    unseen, held = in_suit(view.unseen, suit), in_suit(view.held, suit)
    higher = count(unseen >> (card & 63))
    worth = weight.base + weight.sure * (higher == 0) + weight.higher * higher
    worth += weight.ace_unseen * count(unseen & ACES) + weight.ace_held * count(held & ACES)
    worth += weight.length * count(held) + weight.unseen * count(unseen)
    return 64 * (worth + WORTHLESS * (card < 0)) + (card & 63)


def unanswerable_aces(view: View) -> int:
    """Returns the aces that nobody can follow or trump. When led, they win however they rank."""
    aces = 0
    for ace in each(view.legal & ACES):
        answers = in_suit(view.unseen, suit_of(ace)) | in_suit(view.unseen, view.rules.trumps)
        aces |= only(ace) * (answers == 0)
    return aces


def lead(view: View, high: Weights, low: Weights) -> int:
    """Returns the top or the bottom card of the most promising suit."""
    if view.legal & ACES:
        certain = unanswerable_aces(view)
        if certain:
            return first(certain)
    plain = view.legal & ~ACES or view.legal
    # A led ace that ranks low is points thrown away. Under other rules it is a sure winner.
    tops = plain if view.rules.led_ace_low else view.legal
    best = 64 * WORTHLESS
    for suit in range(4):
        best = max(best, rating(view, suit, last(in_suit(tops, suit)), high))
        best = max(best, rating(view, suit, first(in_suit(plain, suit)), low))
    return best & 63


def follow(view: View, suited: int) -> int:
    """Returns the card with which to follow suit.

    It prefers an ace that is sure to win, then the lowest sure winner, then the lowest card worth a
    try.
    """
    still_to_play = view.position + 1 < view.trick_size
    threat = last(in_suit(view.unseen, view.led_suit) * still_to_play)
    beating = view.beating & suited
    sure = beating >> threat + 1 << threat + 1
    # Once the stock is gone, every higher card is in someone's hand: try only for an ace.
    hopeful = beating * ((view.stock | view.table & ACES) != 0)
    return first(sure & ACES or sure or hopeful or suited)


def discard(view: View, weight: Weights) -> int:
    """Returns the low card that will be missed least. It is an ace only if nothing else is left."""
    plain = view.legal & ~ACES or view.legal
    plain = plain & ~in_suit(plain, view.rules.trumps) or plain
    best = 64 * WORTHLESS
    for suit in range(4):
        best = max(best, rating(view, suit, first(in_suit(plain, suit)), weight))
    return best & 63


def card_for_tricks(view: View) -> int:
    """Returns the card to play when tricks are worth winning."""
    if view.position == 0:
        if view.stock:
            return lead(view, EARLY_HIGH_LEAD, EARLY_LOW_LEAD)
        return lead(view, LATE_HIGH_LEAD, LATE_LOW_LEAD)
    suited = in_suit(view.legal, view.led_suit)
    if suited:
        return follow(view, suited)
    if view.beating:  # trumps, of which the lowest will do
        return first(view.beating)
    return discard(view, EARLY_DISCARD) if view.stock else discard(view, LATE_DISCARD)


@strategy
def counter(view: View) -> int:
    """Counts cards to lead winners and long suits, and cashes aces when following."""
    card = card_for_tricks(view)
    if view.rules.negative_points:
        # The weights ignore negative points. So play as `greedy` does, unless both see a gain.
        wary: int = greedy(view)
        both_head = count(view.beating & (only(card) | only(wary))) == count(
            only(card) | only(wary)
        )
        if not both_head or trick_worth(view, view.table | only(card)) <= 0:
            return wary
    return card
