"""Defines one bot for every player whose weights are run-time data, so it is compiled only once."""

from typing import Annotated

from omi_sim.compilable import inlined
from omi_sim.game.view import View
from omi_sim.learning import team_facts
from omi_sim.learning.facts import Stakes
from omi_sim.learning.network import SHAPES, Encoding, Network, best_move, version_of
from omi_sim.learning.win_chance import Pace
from omi_sim.native.calls import record_finder
from omi_sim.records import Bytes, Ints, Records, new_records


class StoredNetwork:
    """This record holds a `Network` of any version."""

    weights: Annotated[Bytes, *SHAPES[team_facts.VERSION]]
    version: int
    stakes: Annotated[Ints, len(Stakes._fields)]
    spread: float
    gain: float


_network_at = record_finder(StoredNetwork)


def stored(network: Network) -> Records[StoredNetwork]:
    """Returns the network as a record, whose address `stored_player` takes."""
    records = new_records(StoredNetwork)
    situations, rows, _ = network.weights.shape
    records["weights"][0, :situations, :rows] = network.weights
    records["version"][0], records["stakes"][0] = version_of(network.weights), network.stakes
    records["spread"][0], records["gain"][0] = network.win_model.pace
    return records


@inlined
def _best_move_by(view: View, address: int) -> int:
    own: StoredNetwork = _network_at(address)
    stakes = Stakes(own.stakes[0], own.stakes[1], own.stakes[2])
    encoding = Encoding(own.version, stakes, Pace(own.spread, own.gain))
    return best_move(view, own.weights, encoding)  # type: ignore[arg-type]


def stored_player(view: View, address: int) -> int:
    """Returns the move that a player's file would, if it held the network at this address."""
    return _best_move_by(view, address)
