"""Defines one bot for every player whose weights are run-time data, so it is compiled only once."""

from typing import Annotated

from omi_sim.compilable import inlined
from omi_sim.game.view import View
from omi_sim.learning.facts import ROWS, Stakes
from omi_sim.learning.network import SITUATIONS, Network, best_card
from omi_sim.native.calls import record_finder
from omi_sim.records import Bytes, Ints, Records, new_records
from omi_sim.vectors import WIDTH


class StoredNetwork:
    """This record holds a `Network`."""

    weights: Annotated[Bytes, SITUATIONS, ROWS, WIDTH]
    stakes: Annotated[Ints, len(Stakes._fields)]


_network_at = record_finder(StoredNetwork)


def stored(network: Network) -> Records[StoredNetwork]:
    """Returns the network as a record, whose address `stored_player` takes."""
    records = new_records(StoredNetwork)
    records["weights"][0], records["stakes"][0] = network.weights, network.stakes
    return records


@inlined
def _best_card_by(view: View, address: int) -> int:
    own: StoredNetwork = _network_at(address)
    stakes = Stakes(own.stakes[0], own.stakes[1], own.stakes[2])
    return best_card(view, Network(own.weights, stakes, view.players))  # type: ignore[arg-type]


def stored_player(view: View, address: int) -> int:
    """Returns the card that a player's file would, if it held the network at this address."""
    return _best_card_by(view, address)
