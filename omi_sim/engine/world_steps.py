"""The steps of a search. Compiled callers get them inlined; plain Python goes through a kernel."""

import operator
from typing import Any

import numba
import numpy as np

from omi_sim.engine import ending, step, worlds
from omi_sim.engine.python_seat import arenas_behind, view_maker
from omi_sim.engine.state import ARENA
from omi_sim.engine.view import take_snapshot, view_on
from omi_sim.engine.worlds import WORLD, World
from omi_sim.game.view import View
from omi_sim.native.compiling import array_of, compiled_as, kernel

_WORLDS = array_of(WORLD)


def _compiled_sample(world: World, seen: View) -> None:
    worlds.sample_into(world[0], seen)


def _compiled_play(world: World, card: int) -> None:
    if not step.is_legal(world[0].state, card):
        raise ValueError("that card is not legal in the world")
    step.play_card(world[0].state, card)


def _compiled_view(world: World) -> Any:
    return view_on(world[0].state, world[0].mind)


def _compiled_solve(world: World, levels: Any) -> int:
    levels[0].state = world[0].state
    return ending.solve(levels)


@kernel((_WORLDS, array_of(ARENA)))
def _sample_kernel(world: World, arenas: Any) -> None:
    sample(world, view_on(arenas[0].state, arenas[0].minds[0]))


@kernel((_WORLDS,))
def _snapshot_kernel(world: World) -> None:
    take_snapshot(seat_view(world), world[0].mind)


_play_kernel = kernel((_WORLDS, numba.int64))(_compiled_play)
_solve_kernel = kernel((_WORLDS, array_of(ending.LEVEL)))(_compiled_solve)


def _checked(world: World) -> World:
    if not (isinstance(world, np.ndarray) and world.dtype == WORLD and world.shape == (1,)):
        raise TypeError("expected a world from sample_world")
    return world


@compiled_as(_compiled_sample)
def sample(world: World, seen: View) -> None:
    """Fills a world of zeros."""
    arenas = arenas_behind(seen)
    _sample_kernel(world, arenas)
    seen.stream[0] = int(arenas["minds"]["stream"][0, 0, 0])


@compiled_as(_compiled_play)
def play(world: World, card: int) -> None:
    """Plays a card, if it is legal."""
    _play_kernel(_checked(world), operator.index(card))


@compiled_as(_compiled_view)
def seat_view(world: World) -> View:
    """The view of the seat on turn."""
    _snapshot_kernel(_checked(world))
    return view_maker(world)()


@compiled_as(_compiled_solve)
def solve(world: World, levels: Any) -> int:
    """The best card in a solvable ending."""
    return int(_solve_kernel(world, levels))
