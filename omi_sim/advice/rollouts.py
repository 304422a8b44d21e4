"""Tries each move in deals that fit a view, with a judge in every seat until the hand's end.

A deal is likelier the more of the other seats' moves the judge would have made in it. That is only
a soft preference, since they may play nothing like the judge.
"""

from typing import NamedTuple

from omi_sim.bits import count_bits
from omi_sim.cards import NO_CARD, each_move
from omi_sim.compilable import inlined, shared
from omi_sim.engine import beliefs, step
from omi_sim.engine.beliefs import Belief, BeliefData
from omi_sim.engine.drivers import play_on
from omi_sim.engine.seats import ask_for_move
from omi_sim.engine.state import Arena, State
from omi_sim.engine.worlds import World
from omi_sim.game.rng import subkey
from omi_sim.game.view import MEMORY_SLOTS, side_of
from omi_sim.learning.win_chance import WinModel, chances_after
from omi_sim.native.compiling import Kernel
from omi_sim.records import DoubleVector, Records

_RANDOM_SHARE = 0.2  # the share of the other seats' moves that are taken to be random
_STEPS = 12  # of the belief, from one deal to the next


class Totals(NamedTuple):
    """Rollouts add up each move's chances and points over all the deals."""

    chances: DoubleVector
    points: DoubleVector


class Trial(NamedTuple):
    """A trial says which moves to try, and in how many deals."""

    moves: int
    deals: int
    model: WinModel


@shared
def _start_from(arena: Arena, state: State, key: int) -> None:
    """Puts the seated judges into a game, with blank memories."""
    arena.state = state
    for seat in range(state.rules.players):
        seat_data = arena.seats[seat]
        seat_data.fresh, seat_data.stream[0] = 1, subkey(key, seat)
        for index in range(MEMORY_SLOTS):
            seat_data.memory[index] = 0


@inlined
def _advance_belief(arena: Arena, belief: BeliefData) -> None:
    belief.proposals_left += _STEPS
    move = beliefs.next_question(belief, 1.0)
    while move != NO_CARD:
        state = belief.past[belief.asked].state
        _start_from(arena, state, belief.seat_data.stream[0])
        as_judge = (1 - _RANDOM_SHARE) if ask_for_move(arena) == move else 0.0
        move = beliefs.next_question(belief, as_judge + _RANDOM_SHARE / count_bits(state.legal))


@Kernel
def try_moves(
    arenas: Records[Arena], belief: Belief, world: World, trial: Trial, totals: Totals
) -> None:
    """Adds up how each move turns out. All are tried in the same deals. `world` is scratch."""
    arena, state, seat = arenas[0], arenas[0].state, belief[0].world.state.seat
    for _ in range(trial.deals):
        _advance_belief(arena, belief[0])
        world[0] = belief[0].world  # type: ignore[index]
        beliefs.fill_world(belief[0], world[0])
        for move in each_move(trial.moves):
            _start_from(arena, world[0].state, world[0].seat_data.stream[0])
            step.make_move(state, move)
            play_on(state, ask_for_move, arena)
            totals.chances[move] += chances_after(trial.model, state)[side_of(state.rules, seat)]
            totals.points[move] += state.scores[seat] - state.scores_at_deal[seat]
