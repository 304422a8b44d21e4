"""This bot shows the basic pattern: it picks one card from the set of legal cards."""

from omi_sim import View, cards, strategy


@strategy
def lowest(view: View) -> int:
    """Always plays its lowest legal card."""
    return cards.lowest(view.legal)
