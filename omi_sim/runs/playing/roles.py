"""Counts how each entrant's hands went as caller and as defender, and how it won its tokens."""

from typing import NamedTuple

import numpy as np

from omi_sim.bits import choose, slot
from omi_sim.compilable import inlined
from omi_sim.engine.scores import sole_leader, tokens_for
from omi_sim.engine.state import AWARDS, NOBODY, Arena
from omi_sim.engine.step import left_of
from omi_sim.game.view import RulesView
from omi_sim.native.compiling import Kernel
from omi_sim.records import ByteMatrix, Cube, Matrix, Records, Vector, overlay
from omi_sim.runs.game_log import Log
from omi_sim.runs.playing.tallying import Measured, find_slots, sum_every
from omi_sim.runs.tallies import HAND_MEASURES, ROLE_COUNTS, ROLE_MEASURES

_HANDS, _WON, _TIED, _POINTS = range(len(ROLE_COUNTS))
_AS_DEFENDER, _FIRST_AWARD, _WAITING, _KAPOTHIS = map(
    ROLE_MEASURES.index, ("defender_hands", f"{AWARDS[0]}_tokens", "waiting_tokens", "kapothis")
)
_FOR_KAPOTHI = AWARDS.index("kapothi")


class _Game(NamedTuple):
    """This holds one game's rows of a log, and each side's slot in the totals."""

    first_callers: int
    slots: Vector
    scores: Matrix
    awards: ByteMatrix


# These functions run for every hand. They avoid branches, since nobody can predict who wins.


@inlined
def _add_outcome(totals: Matrix, row: int, role: int, outcome: tuple[int, int, int]) -> None:
    """Adds a hand to one slot's ROLE_COUNTS, which start at the column `role`."""
    totals[slot(row), slot(role + _HANDS)] += 1
    totals[slot(row), slot(role + _WON)] += outcome[0]
    totals[slot(row), slot(role + _TIED)] += outcome[1]
    totals[slot(row), slot(role + _POINTS)] += outcome[2]


@inlined
def _add_token_hands(rules: RulesView, game: _Game, totals: Matrix) -> None:
    """Adds the hands of a game for tokens. It has two sides, and only a hand's winner scores."""
    callers, before = game.first_callers, 0
    for hand in range(len(game.scores)):
        winner, award = game.awards[hand, 0], game.awards[hand, 1]
        tokens = game.scores[hand, 0] + game.scores[hand, 1] - before
        for side, role in ((callers, 0), (callers ^ 1, _AS_DEFENDER)):
            outcome = side == winner, winner == NOBODY, choose(side == winner, tokens, 0)
            _add_outcome(totals, game.slots[slot(side)], role, outcome)
        row = slot(game.slots[slot(max(winner, 0))])
        awarded = choose(winner == NOBODY, 0, tokens_for(rules, award))
        totals[row, slot(_FIRST_AWARD + award)] += awarded
        totals[row, _WAITING] += tokens - awarded
        totals[row, _KAPOTHIS] += award == _FOR_KAPOTHI
        callers, before = callers ^ 1, before + tokens


@inlined
def _add_point_hands(game: _Game, totals: Matrix, points: Vector) -> None:
    """Adds the hands of a game for points."""
    callers, sides = game.first_callers, len(points)
    for hand in range(len(game.scores)):
        most = -1 << 62
        for side in range(sides):
            before = choose(hand, game.scores[slot(max(hand - 1, 0)), side], 0)
            points[side] = game.scores[hand, side] - before
            most = max(most, points[side])
        winner = sole_leader(points, sides)
        for side in range(sides):
            outcome = side == winner, (winner == NOBODY) & (points[side] == most), points[side]
            role = choose(side == callers, 0, _AS_DEFENDER)
            _add_outcome(totals, game.slots[side], role, outcome)
        callers = left_of(callers, sides)


@Kernel
def add_hands(
    arenas: Records[Arena], log: Log, totals: Cube, slots: Vector, points: Vector
) -> None:
    """Adds each hand to its block's rows. `slots` and `points` are scratch space."""
    rules, start = arenas[0].state.rules, 0
    for number in range(len(log.games)):
        logged, own = log.games[number], totals[number // rules.sides]
        find_slots(logged, slots)
        stop, callers = start + logged.hands, (logged.first_dealer + 1) % rules.sides
        game = _Game(callers, slots, log.scores[start:stop], log.awards[start:stop])
        if rules.tokens:
            _add_token_hands(rules, game, own)
        else:
            _add_point_hands(game, own, points)
        start = stop


def role_totals(arenas: Records[Arena], log: Log) -> Cube:
    """Returns ROLE_MEASURES by block and slot, as in `BlockTotals`, for a log of whole blocks."""
    sides = overlay(Arena, arenas).state.rules.sides
    totals = np.zeros((len(log.games) // sides, sides, len(ROLE_MEASURES)), np.int64)
    add_hands(arenas, log, totals, np.empty(sides, np.int64), np.empty(sides, np.int64))
    return totals


def hand_totals(roles: Cube, blocks_per_deal: int) -> Measured:
    """Returns how the hands went in all, from the totals of each entrant."""
    columns = list(map(ROLE_MEASURES.index, HAND_MEASURES))
    by_block = np.einsum("bsm->bm", roles)  # which is quicker than `sum` over so short an axis
    return Measured(HAND_MEASURES, sum_every(blocks_per_deal, by_block[:, columns]))
