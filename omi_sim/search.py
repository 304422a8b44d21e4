"""Lets a bot look ahead: it samples a world that fits its view, and plays on in that world.

All of this works in compiled and in uncompiled bots, with the same results. A world follows the
engine's own rules, and lasts to the end of the hand. For a bot with `calls=True`, a call is a move
in it like any card. For other bots, the world makes every call itself.
"""

from collections.abc import Callable

import numpy as np

from omi_sim.bits import as_word, unlikely
from omi_sim.cards import CALLS, NO_CARD, contains
from omi_sim.compilable import for_bots
from omi_sim.engine import search, step
from omi_sim.engine.search import PLACES, WORLD, data_of
from omi_sim.engine.state import NOBODY
from omi_sim.engine.worlds import World
from omi_sim.game.view import View
from omi_sim.records import dtype_of

__all__ = [
    "World",
    "copy",
    "distinct_cards",
    "exact_card",
    "held",
    "is_over",
    "legal_cards",
    "play",
    "points",
    "rollout",
    "sample_world",
    "seat_to_play",
    "view_of",
    "winner",
]

_LEVEL = dtype_of(search.Level)


@for_bots
def _checked_seat(world: World, seat: int) -> int:
    if not 0 <= seat < data_of(world).state.rules.players:
        raise IndexError("there is no such seat")
    return seat


@for_bots
def sample_world(view: View) -> World:
    """Returns a random deal of the unseen cards that agrees with all that the play has shown.

    >>> from omi_sim import make_view
    >>> view = make_view("2S 3S 4S 5S 6S 7S 8S")
    >>> held(sample_world(view), view.seat) == view.held
    True
    """
    world = np.zeros(1, WORLD)
    search.sample(world, np.zeros(1, PLACES), view)
    return world


@for_bots
def copy(world: World) -> World:
    """Returns an independent world, with the same cards and the same random numbers to come.

    >>> from omi_sim import cards, make_view
    >>> world = sample_world(make_view("2S 3S 4S 5S 6S 7S 8S"))
    >>> trial = copy(world)
    >>> play(trial, cards.parse_card("2S"))
    >>> seat_to_play(world), seat_to_play(trial)
    (0, 1)
    """
    return world.copy()


@for_bots
def seat_to_play(world: World) -> int:
    """Returns the seat on turn, or -1 when the hand is over.

    >>> from omi_sim import make_view
    >>> seat_to_play(sample_world(make_view("2S 3S 4S 5S 6S 7S 8S", table="QH 3H")))
    2
    """
    return data_of(world).state.seat


@for_bots
def is_over(world: World) -> bool:
    """Tells whether the hand has ended.

    >>> from omi_sim import make_view
    >>> is_over(sample_world(make_view("2S 3S 4S 5S 6S 7S 8S")))
    False
    """
    return seat_to_play(world) == NOBODY


@for_bots
def legal_cards(world: World) -> int:
    """Returns the cards that the seat on turn may play, or else its calls.

    >>> from omi_sim import cards, make_view
    >>> world = sample_world(make_view("2H 9H 4S 5S 6S 7S 8S", table="QH"))
    >>> cards.cards_text(legal_cards(world))
    '2H 9H'
    """
    return data_of(world).state.legal


@for_bots
def held(world: World, seat: int) -> int:
    """Returns the cards that a seat holds.

    >>> from omi_sim import cards, make_view
    >>> cards.count(held(sample_world(make_view("2S 3S 4S 5S 6S 7S 8S")), 1))
    7
    """
    return data_of(world).state.hands[_checked_seat(world, seat)]


@for_bots
def play(world: World, card: int) -> None:
    """Plays a card or makes a call, for the seat on turn.

    >>> from omi_sim import cards, make_view
    >>> world = sample_world(make_view("2S 3S 4S 5S 6S 7S 8S"))
    >>> play(world, cards.parse_card("8S"))
    >>> cards.cards_text(held(world, 0))
    '2S 3S 4S 5S 6S 7S'
    """
    search.play(world, card)


@for_bots
def view_of(world: World) -> View:
    """Returns what the seat on turn would know. All seats share its `memory` as scratch space.

    >>> from omi_sim import make_view
    >>> view_of(sample_world(make_view("2S 3S 4S 5S 6S 7S 8S", table="QH"))).position
    1
    """
    if is_over(world):
        raise ValueError("the world's hand is over, so no seat has a view")
    return search.seat_view(world)


@for_bots
def rollout(world: World, policy: Callable[[View], int]) -> None:
    """Plays the hand out, with one strategy or function of a view in every seat.

    If a call is due and the policy returns a card, the engine calls for it.

    >>> from omi_sim import cards, make_view
    >>> world = sample_world(make_view("2S 3S 4S 5S 6S 7S 8S"))
    >>> rollout(world, lambda view: cards.lowest(view.legal))
    >>> is_over(world)
    True
    """
    while not is_over(world):
        view = search.seat_view(world)
        move = as_word(policy(view))
        if unlikely(view.legal & CALLS) and not contains(CALLS, move):
            move = step.default_call(view.legal, view.held)
        search.play(world, move)


@for_bots
def points(world: World, seat: int) -> int:
    """Returns what a seat's side has scored since the world was sampled.

    >>> from omi_sim import cards, make_view
    >>> world = sample_world(make_view("AH 3S 4S 5S 6S 7S 8S", table="2H 3H 4H"))
    >>> play(world, cards.parse_card("AH"))
    >>> points(world, 3)
    35
    """
    seat = _checked_seat(world, seat)
    return data_of(world).state.scores[seat] - data_of(world).scores_at_start[seat]


@for_bots
def winner(world: World) -> int:
    """Returns the side that has won the whole game in this world, or -1 if none has.

    >>> from omi_sim import make_view
    >>> winner(sample_world(make_view("2S 3S 4S 5S 6S 7S 8S")))
    -1
    """
    return data_of(world).state.winner


@for_bots
def distinct_cards(view: View) -> int:
    """Returns the legal cards, with only the lowest of those that are equal in effect.

    Where a call is due, it returns the legal calls.

    >>> from omi_sim import cards, make_view
    >>> cards.cards_text(distinct_cards(make_view("2S 3S 4S 9S")))
    '2S 9S'
    """
    return step.without_equals(view.rules, view.legal, view.unseen | view.table)


@for_bots
def exact_card(view: View) -> int:
    """Returns the best card in a two-player ending with nothing hidden, or else NO_CARD.

    Best means winning the game if it can, and then the widest margin. Hands of more than eight
    cards are not solved.

    >>> from omi_sim import make_view
    >>> exact_card(make_view("2S 3S 4S 5S 6S 7S 8S")) == NO_CARD
    True
    """
    if not search.is_solvable(view):
        return NO_CARD
    return search.solve(sample_world(view), np.empty(search.LEVELS, _LEVEL))
