"""Makes other kinds of seat look like a compiled bot to the game loop.

The loop calls one *entry* for each seat. A compiled bot's entry is built from its own code, by
`plugins/compiling/entry.py`. `outside_entry` serves uncompiled bots, batch bots and the agents of
an environment. `slipping_entry` and `supervised_entry` wrap either of those.

A model's seat `waits`. Its game stands still until the seat has been given an answer, which its
entry then returns like any bot's card. So the same checks apply, and so can slips.
"""

import contextlib
import operator
from collections.abc import Callable
from typing import Annotated, cast

from omi_sim.bits import slot
from omi_sim.cards import NO_CARD
from omi_sim.compilable import call_by_address, inlined
from omi_sim.engine import step
from omi_sim.engine.drivers import PAUSE
from omi_sim.engine.generators import take_generators
from omi_sim.engine.observation import Inputs, observe_seat
from omi_sim.engine.seats import Occupant, ask_for_move, copy_game, is_engines_call
from omi_sim.engine.state import NOBODY, Arena, BySeat
from omi_sim.engine.view import call_with_view, seat_data_of, state_of, view_maker
from omi_sim.errors import one_line
from omi_sim.game.view import MAX_SEATS, View, slip, with_trumps
from omi_sim.native.calls import address_of, record_finder
from omi_sim.native.compiling import EntryPoint, Kernel
from omi_sim.native.python_calls import call_catching, call_python
from omi_sim.records import Grid, Records, Vector, new_records, overlay

Policy = Callable[[View], object]

_SLIPS_ONE_IN = 5


class _Callbacks:
    """This record holds the `id` of each Python object that `outside_entry` needs for one bot."""

    start: int
    plays: BySeat
    templates: Annotated[Grid, MAX_SEATS, 5]  # [seat, 1 + trumps]: see `call_with_view`


_callbacks_at: Callable[[int], _Callbacks] = record_finder(_Callbacks)


@EntryPoint
def outside_entry(view: View) -> int:
    """Returns a move that was chosen outside compiled code.

    A seat that waits has been given its answer already. For any other, this calls into Python.
    """
    seat_data, seat = seat_data_of(view), slot(view.seat)
    if seat_data.waits:
        seat_data.has_answer = 0
        return seat_data.answer
    take_generators(view)
    own = _callbacks_at(seat_data.parameters)
    if seat_data.fresh or not own.plays[seat]:
        if not call_python(own.start, view.seat):
            return NO_CARD
        seat_data.fresh = 0
    return call_with_view(own.plays[seat], own.templates[seat, slot(1 + view.rules.trumps)], view)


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


# Supervised bots

ASK, OVERRULE, SKIP = range(3)  # what to do with a move: see `Supervision.ruling`
_FIRST_TIMED = 500
_SLOW_NANOSECONDS = 100_000


class Supervision:
    """This record tells `supervised_entry` about one bot. Its functions are ids, or else 0."""

    entry: int  # the address of the entry that it wraps
    clock: int  # returns nanoseconds
    ruling: int  # returns ASK, or for a move that is known to fail OVERRULE or SKIP
    catch: int  # takes an exception, and returns no card
    forgive: int  # takes a failed move, and returns another
    has_begun: int  # its first decision is left out of the totals, since it may load things
    decisions: int
    nanoseconds: int


_supervision_at: Callable[[int], Supervision] = record_finder(Supervision)


@inlined
def is_worth_timing(own: Supervision) -> bool:
    """Tells whether a bot is new here, or so slow that reading the clock costs it nothing."""
    return own.decisions < _FIRST_TIMED or own.nanoseconds > _SLOW_NANOSECONDS * own.decisions


@EntryPoint
def supervised_entry(view: View) -> int:
    """Returns the wrapped bot's move. It may time the bot, and replace a move that has failed."""
    own = _supervision_at(seat_data_of(view).supervision)
    ruling = call_python(own.ruling, 0) if own.ruling else ASK
    if ruling == SKIP:
        return call_python(own.forgive, NO_CARD)
    is_timed, early, start = own.clock != 0 and is_worth_timing(own), 0, 0
    if is_timed:
        early, start = call_python(own.clock, 0), call_python(own.clock, 0)
    if own.catch:
        move = call_catching(own.entry, view, own.catch)
    else:
        move = call_by_address(own.entry, view)
    if is_timed:
        taken = call_python(own.clock, 0) - start - (start - early)  # less the clock's own time
        if own.has_begun:
            own.decisions, own.nanoseconds = own.decisions + 1, own.nanoseconds + taken
        own.has_begun = 1
    if own.forgive and (ruling == OVERRULE or not step.is_legal(state_of(view), move)):
        return call_python(own.forgive, move)
    return move


def supervised(occupant: Occupant, supervision: int) -> Occupant:
    """Returns the same bot under the `Supervision` at this address, which has its entry."""
    return occupant._replace(address=supervised_entry.load().address, supervision=supervision)


# Uncompiled bots


class NotACardError(Exception):
    """An uncompiled bot returned something other than an integer."""


class PythonCallback:
    """This answers for one uncompiled bot, in whichever seats of one arena it takes.

    `new_player` is called for each seat and game, with a view that has only its memory and stream,
    and returns what chooses its cards. Any `take_turn` is called before the bot's code. A failure
    is kept in `error`, with its traceback, and plays no card.
    """

    def __init__(
        self,
        arena: Arena,
        new_player: Callable[[View], Policy],
        take_turn: Callable[[], None] | None,
    ) -> None:
        self.error: BaseException | None = None
        self.cut_floats: set[tuple[str, int]] = set()
        self._arena, self._new_player, self._take_turn = arena, new_player, take_turn
        self._records = new_records(_Callbacks)
        self._ids, self.address = overlay(_Callbacks, self._records), address_of(self._records)
        # These keep the objects behind the ids alive.
        self._templates: dict[int, list[View]] = {}
        self._plays: dict[int, Callable[[View], int]] = {}
        self._start = self._start_game
        self._ids.start = id(self._start)

    def _start_game(self, seat: int) -> bool:
        try:
            if seat not in self._templates:
                self._make_templates(seat)
            if self._take_turn:
                self._take_turn()
            self._plays[seat] = self._guarded(self._new_player(self._templates[seat][0]))
        except BaseException as error:
            self.error = error
            return False
        self._ids.plays[seat] = id(self._plays[seat])
        return True

    def _make_templates(self, seat: int) -> None:
        view = view_maker(self._arena.state, self._arena.seats[seat], self.cut_floats)()
        views = [view] * 5
        if view.rules.trumps_called:
            views = [view._replace(rules=with_trumps(view.rules, suit)) for suit in range(-1, 4)]
        self._templates[seat] = views
        self._records["templates"][0, seat] = list(map(id, views))

    def _guarded(self, policy: Policy) -> Callable[[View], int]:
        take_turn = self._take_turn

        def play(view: View) -> int:
            try:
                if take_turn:
                    take_turn()
                card = policy(view)
                return card if type(card) is int and 0 <= card < 52 else _as_card(card)
            except BaseException as error:  # SystemExit too: a bot may not end the worker
                self.error = error
                return NO_CARD

        return play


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
def gather(arenas: Records[Arena], entrant: int, places: Vector) -> int:
    """Lists the games that wait for this entrant, and returns how many there are."""
    rows = 0
    for place in range(len(arenas)):
        arena = arenas[place]
        if _is_waiting(arena) and arena.entrants[slot(arena.state.seat)] == entrant:
            places[rows] = place
            rows += 1
    return rows


@Kernel
def observe_turns(arenas: Records[Arena], places: Vector, inputs: Inputs) -> None:
    """Writes what the seat on turn sees in each of these games."""
    for row in range(len(places)):
        arena = arenas[places[row]]
        observe_seat(arena, arena.state.seat, inputs.observations[row], inputs.masks[row])


@Kernel
def answer_all(arenas: Records[Arena], places: Vector, moves: Vector) -> None:
    """Gives a move to each of the games that `gather` listed."""
    for row in range(len(places)):
        answer(arenas[places[row]], moves[row])


@Kernel
def copy_to_watched(watched: Records[Arena], arenas: Records[Arena], place: int) -> None:
    """Copies one game to the arena in which a fault or a hang is looked for."""
    copy_game(watched[0], arenas[place])
