"""Plays whole games between bots, with no Python and no allocation."""

from typing import Any, NamedTuple

import numpy as np

from omi_sim.bits import slot, unlikely
from omi_sim.engine.state import NOBODY, Arena, record
from omi_sim.engine.step import deal, is_legal, play_card, start_game
from omi_sim.engine.view import view_on
from omi_sim.game.rng import first_dealer_of, shuffle_deck, subkey
from omi_sim.game.view import MEMORY_SLOTS
from omi_sim.native.calls import call_by_address
from omi_sim.native.compiling import inlined, shared

# The rotations of a block play the same shuffles, so each is made once and kept for a while.
KEPT_SHUFFLES = 64
SHUFFLE = record("key", ("deck", np.int8, 52))


class IllegalPlayError(Exception):
    """A bot returned `arena.offered`. The state is as it was when the bot was asked."""


class GameKeys(NamedTuple):
    """All the chance in one game."""

    deals: int
    streams: int


@inlined
def open_game(arena: Arena, keys: GameKeys) -> None:
    """Starts a game, with nothing left in any mind from the one before."""
    players = arena.state.rules.players
    start_game(arena.state, first_dealer_of(keys.deals, players))
    for seat in range(players):
        mind = arena.minds[seat]
        mind.fresh = 1
        mind.stream[0] = subkey(keys.streams, seat)
        for index in range(MEMORY_SLOTS):
            mind.memory[index] = 0


@inlined
def shuffle_and_deal(arena: Arena, keys: GameKeys, kept: Any) -> None:
    """Starts the next hand."""
    state = arena.state
    key = subkey(keys.deals, state.hand_number + 1)
    shuffle = kept[(state.hand_number + 1) & KEPT_SHUFFLES - 1]
    if shuffle.key != key:
        shuffle.key = key
        shuffle_deck(shuffle.deck, key)
    for place in range(52):
        state.deck[place] = shuffle.deck[place]
    deal(state)


@inlined
def ask_for_card(arena: Arena) -> int:
    """The legal card that the bot on turn chooses."""
    state = arena.state
    mind = arena.minds[slot(state.seat)]
    card: int = call_by_address(mind.address, view_on(state, mind))
    if unlikely(not is_legal(state, card)):
        arena.offered = card
        raise IllegalPlayError
    return card


@shared
def play_hand(arena: Arena) -> None:
    """Plays a hand that has been dealt."""
    while arena.state.seat != NOBODY:
        play_card(arena.state, ask_for_card(arena))
