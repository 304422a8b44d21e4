"""These are the steps of a search. Compiled callers inline them, and others call a kernel."""

import numpy as np

from omi_sim.bits import as_word
from omi_sim.compilable import compiled_as
from omi_sim.engine import step
from omi_sim.engine.scorers import scoring_of
from omi_sim.engine.search import endgame
from omi_sim.engine.search.worlds import Places, World, WorldData, sample_into
from omi_sim.engine.state import Arena
from omi_sim.engine.uncompiled_view import arenas_showing, view_maker
from omi_sim.engine.view import take_snapshot, view_on
from omi_sim.game.view import View
from omi_sim.native.kernels import Kernel
from omi_sim.records import Records, dtype_of, overlay

WORLD, PLACES = dtype_of(WorldData), dtype_of(Places)


def _compiled_data(world: World) -> WorldData:
    return world[0]


def _compiled_sample(world: World, places: Records[Places], seen: View) -> None:
    sample_into(world[0], places[0], seen)


def _compiled_play(world: World, card: int) -> None:
    card = as_word(card)
    if not step.is_legal(world[0].state, card):
        raise ValueError("that card is not legal in the world")
    step.play_card(world[0].state, card)


def _compiled_view(world: World) -> View:
    return view_on(world[0].state, world[0].seat_data)


def _compiled_solve(world: World, levels: Records[endgame.Level]) -> int:
    levels[0].state = world[0].state
    return endgame.solve(levels)


@Kernel
def _sample_kernel(world: World, places: Records[Places], arenas: Records[Arena]) -> None:
    sample(world, places, view_on(arenas[0].state, arenas[0].seats[0]))


@Kernel
def _snapshot_kernel(world: World) -> None:
    take_snapshot(seat_view(world))


_play_kernel = Kernel(_compiled_play)
_solve_kernel = Kernel(_compiled_solve)


def _checked(world: World) -> World:
    given: object = world
    if not (isinstance(given, np.ndarray) and given.dtype == WORLD and given.shape == (1,)):
        raise TypeError("expected a world from sample_world")
    scoring_of(overlay(WorldData, world).state)
    return world


@compiled_as(_compiled_data, "spliced")
def data_of(world: World) -> WorldData:
    """Returns the record that a world holds."""
    return overlay(WorldData, _checked(world))


@compiled_as(_compiled_sample)
def sample(world: World, places: Records[Places], seen: View) -> None:
    """Fills a world, which must hold zeros, with a deal that fits the view."""
    arenas = arenas_showing(seen)
    _sample_kernel(world, places, arenas)
    seen.stream[0] = overlay(Arena, arenas).seats[0].stream[0]


@compiled_as(_compiled_play)
def play(world: World, card: int) -> None:
    """Plays a card, if it is legal."""
    _play_kernel(_checked(world), as_word(card))


@compiled_as(_compiled_view)
def seat_view(world: World) -> View:
    """Returns the view of the seat on turn."""
    data = data_of(world)
    _snapshot_kernel(world)
    return view_maker(data.state, data.seat_data)()


@compiled_as(_compiled_solve)
def solve(world: World, levels: Records[endgame.Level]) -> int:
    """Returns the best card in a solvable endgame."""
    return _solve_kernel(world, levels)
