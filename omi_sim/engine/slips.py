"""Makes any bot slip: play some of its cards at random."""

from omi_sim.compilable import call_by_address
from omi_sim.engine.loop import Occupant
from omi_sim.engine.step import is_legal
from omi_sim.engine.view import seat_data_of, state_of
from omi_sim.game.view import View, draw_below, random_card
from omi_sim.native.kernels import EntryPoint

_ONE_IN = 5


@EntryPoint
def slipping_entry(view: View) -> int:
    """The bot is asked at every play, since it may be keeping count. No slip hides a fault."""
    card = call_by_address(seat_data_of(view).wrapped, view)
    if is_legal(state_of(view), card) and draw_below(view, _ONE_IN) == 0:
        return random_card(view, view.legal)
    return card


def slipping(occupant: Occupant) -> Occupant:
    """The same bot, with one card in five played at random."""
    return occupant._replace(address=slipping_entry.load().address, wrapped=occupant.address)
