"""Plays whole games between bots, with no Python and no allocation."""

from typing import NamedTuple

from omi_sim.bits import slot, unlikely
from omi_sim.compilable import call_by_address, inlined
from omi_sim.engine import step
from omi_sim.engine.state import NOBODY, Arena, Deck, State
from omi_sim.engine.view import view_on
from omi_sim.game.rng import first_dealer_of, shuffle_deck, subkey
from omi_sim.game.view import MEMORY_SLOTS
from omi_sim.records import Records

KEPT_SHUFFLES = 64


class Shuffle:
    """The rotations of a block play the same shuffles, so each is made once and kept a while."""

    key: int
    deck: Deck


class IllegalPlayError(Exception):
    """A bot returned `arena.offered`. The state is as it was when the bot was asked."""


class GameKeys(NamedTuple):
    """All the chance in one game."""

    deals: int
    streams: int


class Occupant(NamedTuple):
    """The fields of `SeatData` that say which bot has the seat."""

    address: int
    parameters: int
    generators: int
    wrapped: int = 0


@inlined
def take_seat(arena: Arena, seat: int, entrant: int, occupant: Occupant) -> None:
    """Seats a bot."""
    seat_data = arena.seats[seat]
    arena.entrants[seat] = entrant
    seat_data.address, seat_data.parameters = occupant.address, occupant.parameters
    seat_data.generators, seat_data.wrapped = occupant.generators, occupant.wrapped


@inlined
def open_game(arena: Arena, keys: GameKeys) -> None:
    """Starts a game, with nothing left in any seat from the one before."""
    players = arena.state.rules.players
    step.start_game(arena.state, first_dealer_of(keys.deals, players))
    for seat in range(players):
        seat_data = arena.seats[seat]
        seat_data.fresh = 1
        seat_data.stream[0] = subkey(keys.streams, seat)
        for index in range(MEMORY_SLOTS):
            seat_data.memory[index] = 0


@inlined
def fill_deck(state: State, keys: GameKeys, kept: Records[Shuffle]) -> None:
    """With the next hand's shuffle of all 52 cards."""
    key = subkey(keys.deals, state.hand_number + 1)
    shuffle = kept[(state.hand_number + 1) & KEPT_SHUFFLES - 1]
    if shuffle.key != key:
        shuffle.key = key
        shuffle_deck(shuffle.deck, key)
    for place in range(52):
        state.deck[place] = shuffle.deck[place]


@inlined
def shuffle_and_deal(arena: Arena, keys: GameKeys, kept: Records[Shuffle]) -> None:
    """Starts the next hand."""
    fill_deck(arena.state, keys, kept)
    step.shorten_deck(arena.state)
    step.deal(arena.state)


@inlined
def ask_for_card(arena: Arena) -> int:
    """The legal card that the bot on turn chooses."""
    state = arena.state
    seat_data = arena.seats[slot(state.seat)]
    card = call_by_address(seat_data.address, view_on(state, seat_data))
    if unlikely(not step.is_legal(state, card)):
        arena.offered = card
        raise IllegalPlayError
    return card


@inlined
def play_hand(arena: Arena) -> None:
    """Plays a hand that has just been dealt.

    It takes the steps of `play_card` in their known order, which spares two branches a play.
    """
    state = arena.state
    while state.seat != NOBODY:
        to_follow = step.lay_card(state, ask_for_card(arena), True)
        for _ in range(state.trick_end - state.plays):
            step.pass_turn(state, to_follow)
            to_follow = step.lay_card(state, ask_for_card(arena), False)
        step.finish_trick(state)
