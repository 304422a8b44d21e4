"""Finds the legal cards that are equal in effect, so that a search need try only one of each."""

from omi_sim.bits import lowest_bit
from omi_sim.cards import ACES, ALL_CARDS, each
from omi_sim.compilable import inlined
from omi_sim.game.view import RulesView


@inlined
def without_equals(rules: RulesView, legal: int, in_play: int) -> int:
    """Drops each card that is equal in effect to a lower one in `legal`.

    Two cards of a suit are equal if neither is an ace, they score the same, and no card of
    `in_play` lies between them. Under a scoring plugin no cards are equal, since it can tell any
    two apart. No calls are equal either.
    """
    if rules.scoring or legal > ALL_CARDS:
        return legal
    if not rules.house_points:
        return _lowest_of_each_run(legal, in_play)
    distinct, left = 0, legal
    while left:
        points, alike = rules.card_points[lowest_bit(left)], 0
        for card in each(left):
            alike |= (rules.card_points[card] == points) << card
        distinct |= _lowest_of_each_run(alike, in_play)
        left ^= alike
    return distinct


@inlined
def _lowest_of_each_run(legal: int, in_play: int) -> int:
    """Keeps the lowest of each run of legal cards that no card of `in_play` or ace breaks.

    One addition does this for all runs at once, in place of a loop over the cards. Adding a bit
    just above each legal card sends a carry up through the cards that are out of play. It stops at
    the next card that matters, and if that card is legal too, it is dropped.
    """
    non_aces = legal & ~ACES
    gaps = ~(legal | in_play | ACES)
    return legal & ~((gaps + (non_aces << 1)) & non_aces)
