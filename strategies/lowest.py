"""A set of cards goes in, and one card comes out."""

from omi_sim import View, cards, strategy


@strategy
def lowest(view: View) -> int:
    """Always plays its lowest legal card."""
    return cards.lowest(view.legal)
