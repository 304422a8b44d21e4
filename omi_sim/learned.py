"""The file of a learned player calls these functions. `omi-sim train` writes such files."""

from omi_sim.cards import NO_CARD
from omi_sim.compilable import inlined
from omi_sim.errors import InputError
from omi_sim.game.view import View, slip
from omi_sim.learning.network import Network, best_move, encoding_of, has_team_facts, network_for
from omi_sim.learning.player_file import unpack

__all__ = ["load", "play"]

_SLIP_STEPS = 1 << 30


def load(*texts: str) -> tuple[Network, ...]:
    """Reads a player's weights: one text, or one for each of several consecutive table sizes.

    After those of a player that knows no teams may come one text for partnership games.
    """
    networks = tuple(map(unpack, texts))
    sizes = [network.players for network in networks]
    if networks and has_team_facts(networks[-1].weights) > has_team_facts(networks[0].weights):
        del sizes[-1]
    if not sizes or sizes != list(range(sizes[0], sizes[-1] + 1)):
        raise InputError(f"learned weights must be for rising table sizes with no gap, not {sizes}")
    return networks


@inlined
def play(view: View, networks: tuple[Network, ...], slips: float) -> int:
    """Returns a learned player's move. `slips` is the share of cards that it plays at random."""
    if slips != 0:
        if not 0 < slips <= 1:
            raise ValueError("slips is a share of the plays, from 0 to 1")
        card = slip(view, slips * _SLIP_STEPS, _SLIP_STEPS)
        if card != NO_CARD:
            return card
    network = network_for(view.rules, networks)
    return best_move(view, network.weights, encoding_of(network))
