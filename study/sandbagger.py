"""Holds a bot that tries to abuse a catch-up rule."""

from omi_sim import View, strategy
from omi_sim.cards import highest, lowest
from strategies.counter import counter


@strategy
def sandbagger(view: View) -> int:
    """Throws the first hand, and then plays like counter."""
    if view.hand_number > 0:
        return counter(view)
    losing = view.legal & ~view.beating
    return highest(losing) if losing and view.position else lowest(view.legal)
