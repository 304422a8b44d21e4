"""Seats bots in an arena, opens their game, and asks them for moves."""

from typing import NamedTuple

from omi_sim.bits import slot, unlikely
from omi_sim.compilable import call_by_address, inlined
from omi_sim.engine import step
from omi_sim.engine.state import Arena, SeatData, State
from omi_sim.engine.view import view_on
from omi_sim.game.rng import first_dealer_of, subkey
from omi_sim.game.view import MEMORY_SLOTS
from omi_sim.records import Matrix


class IllegalPlayError(Exception):
    """A bot returned `arena.offered`, which is not legal. The state has not changed."""


class GameKeys(NamedTuple):
    """A game's two keys decide all its random numbers: its shuffles, and its seats' streams."""

    deals: int
    streams: int


class Occupant(NamedTuple):
    """An occupant holds the fields of `SeatData` that say which bot has the seat."""

    address: int
    parameters: int
    generators: int
    wrapped: int = 0
    waits: int = 0
    cards_only: int = 0
    supervision: int = 0


@inlined
def take_seat(arena: Arena, seat: int, entrant: int, occupant: Occupant) -> None:
    seat_data = arena.seats[seat]
    arena.entrants[seat] = entrant
    seat_data.address, seat_data.parameters = occupant.address, occupant.parameters
    seat_data.generators, seat_data.wrapped = occupant.generators, occupant.wrapped
    seat_data.waits, seat_data.cards_only = occupant.waits, occupant.cards_only
    seat_data.supervision = occupant.supervision


@inlined
def occupant_in(occupants: Matrix, entrant: int) -> Occupant:
    """Returns an entrant's occupant, from a matrix with a row for each entrant."""
    row = occupants[entrant]
    return Occupant(row[0], row[1], row[2], row[3], row[4], row[5], row[6])


@inlined
def copy_game(to: Arena, source: Arena) -> None:
    """Copies a game with its players and everything that they remember."""
    to.state, to.deal_key, to.game = source.state, source.deal_key, source.game
    for seat in range(source.state.rules.players):
        to.seats[seat] = source.seats[seat]  # type: ignore[index]
        to.entrants[seat] = source.entrants[seat]


@inlined
def open_game(arena: Arena, keys: GameKeys) -> None:
    """Starts a game, and clears what the seats remember of the one before."""
    players = arena.state.rules.players
    step.start_game(arena.state, first_dealer_of(keys.deals, players))
    arena.deal_key = keys.deals
    for seat in range(players):
        seat_data = arena.seats[seat]
        seat_data.fresh, seat_data.has_answer = 1, 0
        seat_data.stream[0] = subkey(keys.streams, seat)
        for index in range(MEMORY_SLOTS):
            seat_data.memory[index] = 0


@inlined
def is_engines_call(state: State, seat_data: SeatData) -> bool:
    """Tells whether a call is due from a bot that makes none."""
    return step.is_call_due(state) and seat_data.cards_only != 0


@inlined
def ask_for_move(arena: Arena) -> int:
    """Returns the move of the seat on turn, or raises IllegalPlayError."""
    state = arena.state
    if unlikely(is_engines_call(state, arena.seats[slot(state.seat)])):
        return step.default_call(state.legal, step.held_cards(state))
    return ask_bot(arena)


@inlined
def ask_bot(arena: Arena) -> int:
    """Does the work of `ask_for_move` where the move is known to be the bot's own."""
    state = arena.state
    seat_data = arena.seats[slot(state.seat)]
    move = call_by_address(seat_data.address, view_on(state, seat_data))
    if unlikely(not step.is_legal(state, move)):
        arena.offered = move
        raise IllegalPlayError
    return move
