"""This bot counts cards. It shows how to use helper functions, constants and `view.rules`.

In several places it multiplies by a truth value. That avoids a branch, for speed.
"""

from typing import NamedTuple

from omi_sim import View, find_strategy, strategy, trick_worth
from omi_sim.cards import (
    ACES,
    CALLS,
    KAPOTHI,
    PASS,
    TRUMP_CALLS,
    count,
    each,
    first,
    in_suit,
    last,
    lowest,
    only,
    rank_of,
    suit_of,
    trump_call,
)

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


def card_for_points(view: View) -> int:
    """Returns the card to play when tricks and aces are worth winning."""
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


# Teams, calls and tokens


def winners(view: View, unseen: int) -> int:
    """Returns the held cards that none of `unseen` in their suit would beat, if they were led."""
    cards = 0
    for suit in range(4):
        threat = last(in_suit(unseen, suit))
        own = in_suit(view.held, suit) >> threat + 1 << threat + 1
        cards |= own & ~ACES if view.rules.led_ace_low and threat >= 0 else own
    return cards


def call(view: View) -> int:
    """Names its longest and strongest suit, and announces Kapothi only when it cannot fail."""
    if view.legal & TRUMP_CALLS:
        best = 0
        for suit in range(4):
            strength = 0
            for card in each(in_suit(view.held, suit)):
                strength += 8 + rank_of(card)
            best = max(best, 4 * strength + suit)
        return trump_call(best & 3)
    unseen, trumps = view.unseen, in_suit(view.unseen, view.rules.trumps)
    if count(trumps) == 1 and in_suit(winners(view, unseen), view.rules.trumps):
        unseen ^= 0 if view.rules.led_ace_free else trumps  # its first lead draws that trump
    sure = winners(view, unseen)
    if in_suit(unseen, view.rules.trumps):
        sure = in_suit(sure, view.rules.trumps)
    return KAPOTHI if count(sure) == 2 and not view.stock else PASS


def lead_for_tokens(view: View) -> int:
    """Draws the trumps if its side is strong in them, then cashes winners, and else leads low."""
    trumps, unseen_trumps = (
        in_suit(view.legal, view.rules.trumps),
        in_suit(view.unseen, view.rules.trumps),
    )
    sure = winners(view, view.unseen)
    is_strong = view.caller % view.rules.sides == view.side or 2 * count(trumps) >= count(
        unseen_trumps
    )
    if sure & trumps and unseen_trumps and (is_strong or view.announcer >= 0):
        return last(sure & trumps)
    best = 64 * WORTHLESS
    for suit in range(4):
        cards, unseen = in_suit(view.legal, suit), count(in_suit(view.unseen, suit))
        if cards & trumps:
            best = max(best, 64 * (count(cards) - 6) + first(cards))
        elif cards & sure and (unseen >= 2 or not unseen_trumps):
            best = max(best, 64 * (20 + unseen) + last(cards & sure))
        elif cards:
            best = max(best, 64 * (-count(cards) if trumps else count(cards)) + first(cards))
    return best & 63


def needs_no_help(view: View) -> bool:
    """Tells whether no card would make the trick that a partner heads any safer or richer."""
    if view.beating & ACES and view.rules.card_points[last(view.beating & ACES)] > 0:
        return False
    head, is_last = view.winning_card, view.position + 1 == view.trick_size
    is_low_ace = view.rules.led_ace_low and head == view.history_card[view.plays - view.position]
    threat = last(in_suit(view.unseen, suit_of(head)))
    if is_last or (threat < head and not (is_low_ace and only(head) & ACES)):
        return True
    suited = in_suit(view.beating, suit_of(head))
    return last(suited) < threat and suited == view.beating


def card_for_tokens(view: View) -> int:
    """Returns the card to play when only the number of tricks counts."""
    if view.position == 0:
        return lead_for_tokens(view)
    suited = in_suit(view.beating, view.led_suit)
    threat = (
        last(in_suit(view.unseen, view.led_suit)) if view.position + 1 < view.trick_size else -1
    )
    if view.beating:
        return first(suited >> threat + 1 << threat + 1 or suited or view.beating)
    spare = view.legal & ~in_suit(view.legal, view.rules.trumps) or view.legal
    return lowest(spare & ~winners(view, view.unseen) or spare)


@strategy(calls=True)
def counter(view: View) -> int:
    """Counts cards to lead winners and long suits, cashes aces, and plays for its side."""
    if view.rules.partnership:
        if view.legal & CALLS:
            return call(view)
        if view.partner_heads and needs_no_help(view):
            return int(greedy(view))  # which leaves the trick to the partner
        if view.rules.tokens:
            return card_for_tokens(view)
    card = card_for_points(view)
    if view.rules.negative_points:
        # The weights ignore negative points. So play as `greedy` does, unless both see a gain.
        wary: int = greedy(view)
        both = only(card) | only(wary)
        if view.beating & both != both or trick_worth(view, view.table | only(card)) <= 0:
            return wary
    return card
