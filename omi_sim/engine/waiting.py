"""Lets games go on side by side, so that a model can decide for many at once.

A model's seat `waits`. Its game stands still until the seat has been given an answer, which its
entry then returns like any bot's card. So the same checks apply, and so can slips.
"""

from omi_sim.bits import slot
from omi_sim.compilable import inlined
from omi_sim.engine.drivers import PAUSE
from omi_sim.engine.observation import Inputs, observe_seat
from omi_sim.engine.seats import ask_for_card, copy_game
from omi_sim.engine.state import NOBODY, Arena
from omi_sim.native.kernels import Kernel
from omi_sim.records import Records, Vector


@inlined
def is_waiting(arena: Arena) -> bool:
    """Tells whether the game cannot go on without an answer."""
    if arena.state.seat == NOBODY:
        return False
    seat_data = arena.seats[slot(arena.state.seat)]
    return seat_data.waits != 0 and seat_data.has_answer == 0


@inlined
def answer(arena: Arena, card: int) -> None:
    """Gives the waiting seat its card."""
    seat_data = arena.seats[slot(arena.state.seat)]
    seat_data.answer, seat_data.has_answer = card, 1


@inlined
def card_or_pause(arena: Arena) -> int:
    """Returns the card of the seat on turn, or PAUSE if that seat is waiting."""
    return PAUSE if is_waiting(arena) else ask_for_card(arena)


@Kernel
def gather(arenas: Records[Arena], entrant: int, places: Vector, inputs: Inputs) -> int:
    """Lists the games that wait for this entrant, with what it sees in each. Returns how many."""
    rows = 0
    for place in range(len(arenas)):
        arena = arenas[place]
        if is_waiting(arena) and arena.entrants[slot(arena.state.seat)] == entrant:
            observe_seat(arena, arena.state.seat, inputs.observations[rows], inputs.masks[rows])
            places[rows] = place
            rows += 1
    return rows


@Kernel
def answer_all(arenas: Records[Arena], places: Vector, cards: Vector) -> None:
    """Gives a card to each of the games that `gather` listed."""
    for row in range(len(places)):
        answer(arenas[places[row]], cards[row])


@Kernel
def copy_to_watched(watched: Records[Arena], arenas: Records[Arena], place: int) -> None:
    """Copies one game to the arena in which a fault or a hang is looked for."""
    copy_game(watched[0], arenas[place])
