"""This is the smallest bot that plays cards and makes calls."""

from omi_sim import View, random_below, random_card, strategy
from omi_sim.cards import NO_CARD, PASS, TRUMP_CALLS, trump_call


@strategy(calls=True)
def random(view: View) -> int:
    """Plays any legal card, and makes any legal call."""
    # These draw from this seat's own seeded stream, so a seed always plays the same game.
    card = random_card(view, view.legal)
    if card != NO_CARD:
        return card
    if view.legal & TRUMP_CALLS:
        return trump_call(random_below(view, 4))
    return PASS + random_below(view, 2)  # KAPOTHI comes after PASS
