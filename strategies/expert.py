"""This is the bundled learned player. `make expert` trains it, and writes its weights."""

from _expert_weights import WEIGHTS

import omi_sim.learned

NETWORKS = omi_sim.learned.load(*WEIGHTS.values())


@omi_sim.strategy(learned=list(WEIGHTS), calls=True)
def expert(view: omi_sim.View, slips: float = 0.0) -> int:
    """Taught itself the standard game at every table size, and the Sri Lankan game."""
    return omi_sim.learned.play(view, NETWORKS, slips)
