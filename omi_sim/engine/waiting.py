"""Games that go on side by side, so that a model can decide for many at once.

A model's seat `waits`. Its game stands still until the seat has been given an answer, which its
entry then returns like any bot's card. So the same checks apply, and so can slips.
"""

from omi_sim.bits import slot
from omi_sim.compilable import inlined
from omi_sim.engine import loop, step
from omi_sim.engine.observation import Inputs, observe_seat
from omi_sim.engine.state import NOBODY, Arena
from omi_sim.engine.view import seat_data_of
from omi_sim.game.view import View
from omi_sim.native.kernels import EntryPoint, Kernel
from omi_sim.records import Records, Vector


@EntryPoint
def _answering_entry(view: View) -> int:
    seat_data = seat_data_of(view)
    seat_data.has_answer = 0
    return seat_data.answer


def waiting_occupant() -> loop.Occupant:
    """For a seat whose cards come from `answer`."""
    return loop.Occupant(_answering_entry.load().address, 0, 0, waits=1)


@inlined
def is_waiting(arena: Arena) -> bool:
    """Whether the game cannot go on without an answer."""
    if arena.state.seat == NOBODY:
        return False
    seat_data = arena.seats[slot(arena.state.seat)]
    return seat_data.waits != 0 and seat_data.has_answer == 0


@inlined
def answer(arena: Arena, card: int) -> None:
    """For the seat that is waiting."""
    seat_data = arena.seats[slot(arena.state.seat)]
    seat_data.answer, seat_data.has_answer = card, 1


@inlined
def play_until_waiting(arena: Arena, shuffles: Records[loop.Shuffle]) -> bool:
    """Deals if a hand is due, and plays on. Returns whether it came to the end of the hand."""
    if arena.state.seat == NOBODY:
        loop.shuffle_and_deal(arena, shuffles)
    while arena.state.seat != NOBODY and not is_waiting(arena):
        step.play_card(arena.state, loop.ask_for_card(arena))
    return arena.state.seat == NOBODY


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
    """With a card for each of the games that `gather` listed."""
    for row in range(len(places)):
        answer(arenas[places[row]], cards[row])


@Kernel
def put_on_stage(stage: Records[Arena], arenas: Records[Arena], place: int) -> None:
    """Copies one game to the arena in which a fault or a hang is looked for."""
    loop.copy_game(stage[0], arenas[place])
