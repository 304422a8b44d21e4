"""One entry for every player whose weights are run-time data, so that none needs compiling."""

from typing import Annotated

from omi_sim.engine.view import seat_data_of
from omi_sim.game.view import View
from omi_sim.learning.facts import ROWS, Stakes
from omi_sim.learning.network import SITUATIONS, Network, best_card
from omi_sim.native.calls import record_finder
from omi_sim.native.kernels import EntryPoint
from omi_sim.records import Bytes, Ints, Records, new_records
from omi_sim.vectors import WIDTH


class StoredNetwork:
    """A `Network` as a record."""

    weights: Annotated[Bytes, SITUATIONS, ROWS, WIDTH]
    stakes: Annotated[Ints, len(Stakes._fields)]


_network_at = record_finder(StoredNetwork)


def stored(network: Network) -> Records[StoredNetwork]:
    """What the entry takes as its parameters."""
    records = new_records(StoredNetwork)
    records["weights"][0], records["stakes"][0] = network.weights, network.stakes
    return records


@EntryPoint
def network_entry(view: View) -> int:
    """Plays the cards that a file with the same weights would."""
    own: StoredNetwork = _network_at(seat_data_of(view).parameters)
    stakes = Stakes(own.stakes[0], own.stakes[1], own.stakes[2])
    return best_card(view, Network(own.weights, stakes, view.players))  # type: ignore[arg-type]
