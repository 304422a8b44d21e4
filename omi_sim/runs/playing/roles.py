"""Counts how each entrant's hands went as caller and as defender, and how it won its tokens."""

import numpy as np

from omi_sim.bits import choose, slot
from omi_sim.compilable import inlined
from omi_sim.engine.scores import sole_leader, tokens_for
from omi_sim.engine.state import AWARDS, NOBODY, Arena
from omi_sim.engine.step import left_of
from omi_sim.native.compiling import Kernel
from omi_sim.records import Cube, Matrix, Records, Vector, overlay
from omi_sim.runs.game_log import Log
from omi_sim.runs.playing.tallying import Measured, find_slots, sum_every
from omi_sim.runs.tallies import HAND_MEASURES, ROLE_COUNTS, ROLE_MEASURES

_HANDS, _WON, _TIED, _POINTS = range(len(ROLE_COUNTS))
_AS_DEFENDER, _FIRST_AWARD, _WAITING, _KAPOTHIS = map(
    ROLE_MEASURES.index, ("defender_hands", f"{AWARDS[0]}_tokens", "waiting_tokens", "kapothis")
)
_FOR_KAPOTHI = AWARDS.index("kapothi")


# These functions run for every hand. They avoid branches, since nobody can predict who wins.


@inlined
def _add_outcome(totals: Matrix, row: int, role: int, outcome: tuple[int, int, int]) -> None:
    """Adds a hand to one slot's ROLE_COUNTS, which start at the column `role`."""
    totals[slot(row), slot(role + _HANDS)] += 1
    totals[slot(row), slot(role + _WON)] += outcome[0]
    totals[slot(row), slot(role + _TIED)] += outcome[1]
    totals[slot(row), slot(role + _POINTS)] += outcome[2]


@inlined
def _add_tokens(totals: Matrix, row: int, award: int, awarded: int, tokens: int) -> None:
    """Adds a hand's tokens to the winner's slot. Any beyond those `awarded` had been waiting."""
    totals[slot(row), slot(_FIRST_AWARD + award)] += awarded
    totals[slot(row), _WAITING] += tokens - awarded
    totals[slot(row), _KAPOTHIS] += award == _FOR_KAPOTHI


@Kernel
def add_hands(
    arenas: Records[Arena], log: Log, totals: Cube, slots: Vector, points: Vector
) -> None:
    """Adds each hand to its block's rows. `slots` and `points` are scratch space."""
    rules, row = arenas[0].state.rules, 0
    sides, has_tokens = rules.sides, rules.tokens
    for number in range(len(log.games)):
        game, own = log.games[number], totals[number // sides]
        find_slots(game, slots)
        callers = game.first_dealer % sides
        for hand in range(game.hands):
            callers, most = left_of(callers, sides), -1 << 62
            for side in range(sides):
                before = choose(hand, log.scores[slot(max(row - 1, 0)), side], 0)
                points[side] = log.scores[slot(row), side] - before
                most = max(most, points[side])
            winner = log.awards[slot(row), 0] if has_tokens else sole_leader(points, sides)
            for side in range(sides):
                outcome = side == winner, (winner == NOBODY) & (points[side] == most), points[side]
                _add_outcome(own, slots[side], choose(side == callers, 0, _AS_DEFENDER), outcome)
            if has_tokens:
                award = log.awards[slot(row), 1]
                awarded = choose(winner == NOBODY, 0, tokens_for(rules, award))
                _add_tokens(own, slots[slot(max(winner, 0))], award, awarded, most)
            row += 1


def role_totals(arenas: Records[Arena], log: Log) -> Cube:
    """Returns ROLE_MEASURES by block and slot, as in `BlockTotals`, for a log of whole blocks."""
    sides = overlay(Arena, arenas).state.rules.sides
    totals = np.zeros((len(log.games) // sides, sides, len(ROLE_MEASURES)), np.int64)
    add_hands(arenas, log, totals, np.empty(sides, np.int64), np.empty(sides, np.int64))
    return totals


def hand_totals(roles: Cube, blocks_per_deal: int) -> Measured:
    """Returns how the hands went in all, from the totals of each entrant."""
    columns = list(map(ROLE_MEASURES.index, HAND_MEASURES))
    return Measured(HAND_MEASURES, sum_every(blocks_per_deal, roles[:, :, columns].sum(axis=1)))
