"""Counts how each entrant's hands went as caller and as defender, and how it won its tokens."""

import numpy as np

from omi_sim.compilable import inlined
from omi_sim.engine.scores import sole_leader, tokens_for
from omi_sim.engine.state import AWARDS, NOBODY, Arena
from omi_sim.game.view import RulesView
from omi_sim.native.compiling import Kernel
from omi_sim.records import Cube, Records, Vector, overlay
from omi_sim.runs.game_log import Log
from omi_sim.runs.playing.tallying import Measured, find_slots, in_runs_of
from omi_sim.runs.tallies import HAND_MEASURES, ROLE_COUNTS, ROLE_MEASURES

_HANDS, _WON, _TIED, _POINTS = range(len(ROLE_COUNTS))
_AS_DEFENDER, _FIRST_AWARD, _WAITING, _KAPOTHIS = map(
    ROLE_MEASURES.index, ("defender_hands", f"{AWARDS[0]}_tokens", "waiting_tokens", "kapothis")
)
_FOR_KAPOTHI = AWARDS.index("kapothi")


@inlined
def _add_outcome(points: Vector, side: int, winner: int, counts: Vector) -> None:
    """Adds a hand to a side's ROLE_COUNTS. `points` is what each side has scored in it."""
    is_tied = winner == NOBODY
    for others in points:
        is_tied &= points[side] >= others
    counts[_HANDS] += 1
    counts[_WON] += side == winner
    counts[_TIED] += is_tied
    counts[_POINTS] += points[side]


@inlined
def _add_tokens(rules: RulesView, award: int, tokens: int, measures: Vector) -> None:
    awarded = tokens_for(rules, award)
    measures[_FIRST_AWARD + award] += awarded
    measures[_WAITING] += tokens - awarded
    measures[_KAPOTHIS] += award == _FOR_KAPOTHI


@Kernel
def add_hands(
    arenas: Records[Arena], log: Log, totals: Cube, slots: Vector, points: Vector
) -> None:
    """Adds each hand to its block's rows. `slots` and `points` are scratch space."""
    rules, row = arenas[0].state.rules, 0
    for number in range(len(log.games)):
        game, rows = log.games[number], totals[number // rules.sides]
        find_slots(game, slots)
        for hand in range(game.hands):
            for side in range(rules.sides):
                points[side] = log.scores[row, side] - (log.scores[row - 1, side] if hand else 0)
            callers = (game.first_dealer + hand + 1) % rules.sides
            if rules.tokens:
                winner = log.awards[row, 0]
                if winner != NOBODY:
                    _add_tokens(rules, log.awards[row, 1], points[winner], rows[slots[winner]])
            else:
                winner = sole_leader(points, rules.sides)
            for side in range(rules.sides):
                start = 0 if side == callers else _AS_DEFENDER
                _add_outcome(points, side, winner, rows[slots[side], start:])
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
    return Measured(HAND_MEASURES, in_runs_of(blocks_per_deal, roles[:, :, columns].sum(axis=1)))
