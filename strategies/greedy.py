"""This bot shows that sets are integers: `a & ~b` removes b from a, and an empty set is false."""

from omi_sim import View, strategy, trick_worth
from omi_sim.cards import ACES, count, each, highest, in_suit, lowest, only, rank_of


def likely_worth(view: View, cards: int, more: int) -> float:
    """Returns what a trick of these cards would pay after `more` average unseen cards join it."""
    all_unseen = trick_worth(view, view.unseen) - trick_worth(view, 0)
    return trick_worth(view, cards) + more * all_unseen / max(count(view.unseen), 1)


def gainful(view: View) -> int:
    """Returns the cards that beat the trick so far, and neither cost points nor are likely to."""
    cards, to_come = 0, view.trick_size - view.position - 1
    for card in each(view.beating):
        trick = view.table | only(card)
        if trick_worth(view, trick) >= 0 and likely_worth(view, trick, to_come) >= 0:
            cards |= only(card)
    return cards


def duck(view: View) -> int:
    """Returns the worst card to give the winner, or the least risky one if every card would win."""
    losers = view.legal & ~view.beating
    sheds_high = losers != 0 and likely_worth(view, 0, view.players) < 0
    best, least = -1, 1 << 40
    for card in each(losers or view.legal):
        points = view.rules.card_points[card] * (1 if losers else -1)
        rank = rank_of(card) + 13 * count(in_suit(only(card), view.rules.trumps))
        cost = 64 * points + (-rank if sheds_high else rank)
        if cost < least:
            best, least = card, cost
    return best


def cheapest(view: View, cards: int) -> int:
    """Returns the lowest of the cards, and a trump only if they are all trumps."""
    return lowest(cards & ~in_suit(cards, view.rules.trumps) or cards)


def support(view: View) -> int:
    """Returns a card that leaves the trick to a partner if it can, and costs the side nothing."""
    spare, harmless = view.legal & ~view.beating or view.legal, 0
    for card in each(spare):
        if view.rules.card_points[card] >= 0:
            harmless |= only(card)
    return cheapest(view, harmless or spare)


@strategy
def greedy(view: View) -> int:
    """Leads high, heads the trick with its highest card if it can, and else plays low."""
    if view.partner_heads:
        return support(view)
    wanted = view.beating
    if view.rules.negative_points:
        wanted = gainful(view)
        if not wanted:
            return duck(view)
    if view.position == 0:
        # `x or y` falls back on y when x is empty: here, when only aces are left.
        return highest(wanted & ~ACES or wanted) if view.rules.led_ace_low else highest(wanted)
    if wanted:
        suited = in_suit(wanted, view.led_suit)
        return highest(suited) if suited else lowest(wanted)  # the lowest trump will do
    return cheapest(view, view.legal)
