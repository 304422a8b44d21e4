"""Looking ahead: sample a world that fits the view, and play on in it by the engine's own rules.

All of this works in compiled and in plain-Python bots, with the same results. A world lasts to the
end of the hand.
"""

from collections.abc import Callable

import numpy as np

from omi_sim.cards import NO_CARD
from omi_sim.compilable import for_bots
from omi_sim.engine import step
from omi_sim.engine.search import endgame, world_steps
from omi_sim.engine.search.world_steps import PLACES, WORLD, data_of
from omi_sim.engine.search.worlds import World
from omi_sim.engine.state import NOBODY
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

_LEVEL = dtype_of(endgame.Level)


@for_bots
def _checked_seat(world: World, seat: int) -> int:
    if not 0 <= seat < data_of(world).state.rules.players:
        raise IndexError("there is no such seat")
    return seat


@for_bots
def sample_world(view: View) -> World:
    """A random deal of the unseen cards that agrees with everything that the play has shown."""
    world = np.zeros(1, WORLD)
    world_steps.sample(world, np.zeros(1, PLACES), view)
    return world


@for_bots
def copy(world: World) -> World:
    """An independent world, with the same cards and the same random numbers to come."""
    return world.copy()


@for_bots
def seat_to_play(world: World) -> int:
    """Whose turn it is; -1 when the hand is over."""
    return data_of(world).state.seat


@for_bots
def is_over(world: World) -> bool:
    """Whether the hand has ended."""
    return seat_to_play(world) == NOBODY


@for_bots
def legal_cards(world: World) -> int:
    """What the seat on turn may play."""
    return data_of(world).state.legal


@for_bots
def held(world: World, seat: int) -> int:
    """The cards that a seat holds."""
    return data_of(world).state.hands[_checked_seat(world, seat)]


@for_bots
def play(world: World, card: int) -> None:
    """Plays a card for the seat on turn."""
    world_steps.play(world, card)


@for_bots
def view_of(world: World) -> View:
    """What the seat on turn would know. Its `memory` is scratch, shared by all seats."""
    if is_over(world):
        raise ValueError("the world's hand is over, so no seat has a view")
    return world_steps.seat_view(world)


@for_bots
def rollout(world: World, policy: Callable[[View], int]) -> None:
    """Plays the hand out, with one strategy or function of a view in every seat."""
    while not is_over(world):
        world_steps.play(world, policy(world_steps.seat_view(world)))


@for_bots
def points(world: World, seat: int) -> int:
    """What a seat has scored since the world was sampled."""
    seat = _checked_seat(world, seat)
    return data_of(world).state.scores[seat] - data_of(world).scores_at_start[seat]


@for_bots
def winner(world: World) -> int:
    """The seat that has won the whole game in this world; -1 if none has."""
    return data_of(world).state.winner


@for_bots
def distinct_cards(view: View) -> int:
    """The legal cards, with only the lowest of those that are equal in effect."""
    return step.without_equals(view.rules, view.legal, view.unseen | view.table)


@for_bots
def exact_card(view: View) -> int:
    """The best card in a two-player ending with nothing hidden, or NO_CARD anywhere else.

    Best means winning the game if it can, and then the widest margin. Hands of more than eight
    cards are not solved.
    """
    if not endgame.is_solvable(view):
        return NO_CARD
    return world_steps.solve(sample_world(view), np.empty(endgame.LEVELS, _LEVEL))
