"""Makes two kinds of seat look like a compiled bot to the game loop.

The loop calls one *entry* for each seat. A compiled bot's entry is built from its own code, by
`plugins/compiling/entry.py`. `outside_entry` serves uncompiled bots, batch bots and the agents of
an environment. `slipping_entry` wraps either of those.

A model's seat `waits`. Its game stands still until the seat has been given an answer, which its
entry then returns like any bot's card. So the same checks apply, and so can slips.
"""

import contextlib
import operator
from collections.abc import Callable
from typing import cast

from omi_sim.bits import choose, slot
from omi_sim.cards import NO_CARD
from omi_sim.compilable import call_by_address, inlined
from omi_sim.engine import step
from omi_sim.engine.drivers import PAUSE
from omi_sim.engine.generators import OwnGenerators, take_generators
from omi_sim.engine.observation import Inputs, observe_seat
from omi_sim.engine.seats import Occupant, ask_for_move, copy_game, is_engines_call
from omi_sim.engine.state import NOBODY, Arena
from omi_sim.engine.view import seat_data_of, state_of, take_snapshot, view_maker
from omi_sim.errors import one_line
from omi_sim.game.view import View, slip
from omi_sim.native.calls import call_python
from omi_sim.native.compiling import EntryPoint, Kernel
from omi_sim.records import Records, Vector

Policy = Callable[[View], object]

_SLIPS_ONE_IN = 5
_FRESH = 8  # a flag above the seat number in the callback's argument


@EntryPoint
def outside_entry(view: View) -> int:
    """Returns a move that was chosen outside compiled code.

    A seat that waits has been given its answer already. For any other, this calls into Python.
    """
    seat_data = seat_data_of(view)
    if seat_data.waits:
        seat_data.has_answer = 0
        return seat_data.answer
    take_snapshot(view)
    take_generators(view)
    fresh, seat_data.fresh = seat_data.fresh, 0
    return call_python(seat_data.parameters, view.seat + choose(fresh, _FRESH, 0))


def waiting_occupant(cards_only: bool = False) -> Occupant:
    return Occupant(outside_entry.load().address, 0, 0, waits=1, cards_only=int(cards_only))


@EntryPoint
def slipping_entry(view: View) -> int:
    """Returns the wrapped bot's move, or for one card in five a random card.

    The bot is asked at every play, since it may be keeping count. A slip never hides its fault.
    """
    card = call_by_address(seat_data_of(view).wrapped, view)
    if not step.is_legal(state_of(view), card):
        return card
    slipped = slip(view, 1, _SLIPS_ONE_IN)
    return card if slipped == NO_CARD else slipped


def slipping(occupant: Occupant) -> Occupant:
    """Returns the same bot, with one card in five played at random."""
    return occupant._replace(address=slipping_entry.load().address, wrapped=occupant.address)


# Uncompiled bots


class NotACardError(Exception):
    """An uncompiled bot returned something other than an integer."""


class PythonCallback:
    """This answers for one uncompiled bot, in whichever seats of one arena it takes.

    `new_player` is called for each seat and game, with the first view, and returns what chooses
    its cards. `take_turn` is called before each play. A failure is kept in `error`, with its
    traceback, and plays no card.
    """

    def __init__(
        self,
        arena: Arena,
        new_player: Callable[[View], Policy],
        take_turn: Callable[[], None],
        generators: OwnGenerators | None,
    ) -> None:
        self.error: BaseException | None = None
        self.cut_floats: set[tuple[str, int]] = set()
        makers: dict[int, Callable[[], View]] = {}
        players: dict[int, Policy] = {}

        def play(seat: int) -> int:
            try:
                take_turn()
                if generators:
                    generators.take_spare_deviate()
                if seat >= _FRESH:
                    seat -= _FRESH
                    if seat not in makers:
                        makers[seat] = view_maker(arena.state, arena.seats[seat], self.cut_floats)
                    players[seat] = new_player(makers[seat]())
                card = players[seat](makers[seat]())
                return card if type(card) is int and 0 <= card < 52 else _as_card(card)
            except BaseException as error:  # SystemExit too: a bot may not end the worker
                self.error = error
                return NO_CARD

        self._play, self.address = play, id(play)


def _as_card(value: object) -> int:
    """Takes whatever Python would index with, such as a NumPy integer or a 0-d array of one."""
    with contextlib.suppress(TypeError):
        if not isinstance(value, bool) and abs(card := operator.index(cast(int, value))) < 2**63:
            return card
    raise NotACardError(one_line(repr, value)[:80])


# Seats that wait


@inlined
def _is_waiting(arena: Arena) -> bool:
    """Tells whether the game cannot go on without an answer."""
    if arena.state.seat == NOBODY:
        return False
    seat_data = arena.seats[slot(arena.state.seat)]
    has_no_answer = seat_data.waits != 0 and seat_data.has_answer == 0
    return has_no_answer and not is_engines_call(arena.state, seat_data)


@inlined
def answer(arena: Arena, move: int) -> None:
    """Gives the waiting seat its move."""
    seat_data = arena.seats[slot(arena.state.seat)]
    seat_data.answer, seat_data.has_answer = move, 1


@inlined
def move_or_pause(arena: Arena) -> int:
    """Returns the move of the seat on turn, or PAUSE if that seat is waiting."""
    return PAUSE if _is_waiting(arena) else ask_for_move(arena)


@Kernel
def gather(arenas: Records[Arena], entrant: int, places: Vector, inputs: Inputs) -> int:
    """Lists the games that wait for this entrant, with what it sees in each. Returns how many."""
    rows = 0
    for place in range(len(arenas)):
        arena = arenas[place]
        if _is_waiting(arena) and arena.entrants[slot(arena.state.seat)] == entrant:
            observe_seat(arena, arena.state.seat, inputs.observations[rows], inputs.masks[rows])
            places[rows] = place
            rows += 1
    return rows


@Kernel
def answer_all(arenas: Records[Arena], places: Vector, moves: Vector) -> None:
    """Gives a move to each of the games that `gather` listed."""
    for row in range(len(places)):
        answer(arenas[places[row]], moves[row])


@Kernel
def copy_to_watched(watched: Records[Arena], arenas: Records[Arena], place: int) -> None:
    """Copies one game to the arena in which a fault or a hang is looked for."""
    copy_game(watched[0], arenas[place])
