"""Sets of cards are integers: `a & ~b` removes b from a, and an empty set is false."""

from omi_sim import View, strategy
from omi_sim.cards import ACES, highest, lowest


@strategy
def greedy(view: View) -> int:
    """Leads high, heads the trick with its highest card if it can, and else plays low."""
    if view.position == 0:
        # `x or y` falls back on y when x is empty: here, when only aces are left.
        return highest(view.legal & ~ACES or view.legal)
    if view.beating:
        return highest(view.beating)
    return lowest(view.legal)
