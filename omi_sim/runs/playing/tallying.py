"""Turns a log of games into tallies: first a row of totals for each block, and then their sums.

A seat here stands for its side. The first seats of a game are those of its different sides.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from omi_sim.bits import choose, slot
from omi_sim.compilable import inlined
from omi_sim.engine.state import NOBODY, Arena
from omi_sim.game.rules import SOURCES
from omi_sim.game.view import RulesView, side_of
from omi_sim.metrics.definition import GameOutline
from omi_sim.native.calls import calling_each
from omi_sim.native.compiling import Kernel
from omi_sim.records import Cube, Ints, Matrix, Records, Vector, overlay
from omi_sim.runs import tallies
from omi_sim.runs.game_log import Log, LoggedGame
from omi_sim.runs.playing.summing import moments
from omi_sim.runs.tallies import ENTRANT_MEASURES, GAME_MEASURES, PAIR_MEASURES, KeyedSums, Tally

_SEATS, _WINS, _HANDS, _POINTS, _FIRST_SOURCE = map(
    ENTRANT_MEASURES.index, ("seats", "wins", "hands", "points", f"{SOURCES[0]}_points")
)
_FIRST_SEAT_WINS = GAME_MEASURES.index(tallies.SEAT_WINS[0])


class BlockTotals(NamedTuple):
    """A block's totals are kept by slot: an entrant's first place in that row of `groups`."""

    groups: Matrix  # [block, place]: the entrants of all sides, in ascending order
    entrants: Cube  # [block, slot, ENTRANT_MEASURES]; zero for a slot that is nobody's
    ahead: Cube  # [block, slot, slot]: see PAIR_MEASURES
    games: Matrix  # [block, GAME_MEASURES]


class Outcomes(NamedTuple):
    """Holds the values for histograms, each packed as `value * entrants + entrant`."""

    entrants: int
    hand_points: Matrix
    final_scores: Matrix


_game_counts = calling_each(list(tallies.GAME_COUNTERS.values()))
_GAME_COLUMNS = tuple(map(GAME_MEASURES.index, tallies.GAME_COUNTERS))


# These functions run for every game. They add truth values in place of branching, because the
# processor cannot predict who wins or where an entrant sits.
@inlined
def find_slots(game: LoggedGame, slots: Ints) -> None:
    for seat in range(len(slots)):
        slots[seat] = 0
        for other in range(len(slots)):
            slots[seat] += game.entrants[other] < game.entrants[seat]


@inlined
def _add_seats(game: LoggedGame, final: Ints, slots: Ints, totals: BlockTotals, block: int) -> None:
    for seat in range(len(slots)):
        row = totals.entrants[block, slots[seat]]
        row[_SEATS] += 1
        row[_WINS] += game.winner == seat
        row[_HANDS] += game.hands
        row[_POINTS] += final[seat]
        for source in range(len(SOURCES)):
            row[_FIRST_SOURCE + source] += game.earned[source, seat]
        for other in range(len(slots)):
            halves = (final[seat] > final[other]) + (final[seat] >= final[other])
            totals.ahead[block, slots[seat], slots[other]] += halves


@inlined
def _add_seat_win(game: LoggedGame, rules: RulesView, row: Ints) -> None:
    if game.winner != NOBODY:
        offset = game.winner - side_of(rules, game.first_dealer)
        row[_FIRST_SEAT_WINS + offset + choose(offset < 0, rules.sides, 0)] += 1


@inlined
def _list_outcomes(
    game: LoggedGame, scores: Matrix, entrants: int, points: Matrix, finals: Ints
) -> None:
    for seat in range(len(finals)):
        before = 0
        for hand in range(game.hands):
            points[hand, seat] = (scores[hand, seat] - before) * entrants + game.entrants[seat]
            before = scores[hand, seat]
        finals[seat] = before * entrants + game.entrants[seat]


@Kernel
def _add_games(
    arenas: Records[Arena], log: Log, totals: BlockTotals, outcomes: Outcomes, slots: Vector
) -> None:
    """Adds each game to its block's row."""
    rules, start = arenas[0].state.rules, 0
    for number in range(len(log.games)):
        game, block = log.games[number], number // rules.sides
        scores, points = log.scores[start:], outcomes.hand_points[start:]
        find_slots(game, slots)
        _add_seats(game, scores[game.hands - 1], slots, totals, block)
        _add_seat_win(game, rules, totals.games[block])
        outline = GameOutline(
            rules, game.hands, game.winner, game.sweeps, game.tricks, game.paid_out, scores
        )
        counts = _game_counts(outline)
        for index in range(len(counts)):
            totals.games[block, slot(_GAME_COLUMNS[index])] += counts[index]
        _list_outcomes(game, scores, outcomes.entrants, points, outcomes.final_scores[number])
        start += game.hands


def summarise(arenas: Records[Arena], log: Log, entrants: int) -> tuple[BlockTotals, Outcomes]:
    """Returns the totals and outcomes of a log of whole blocks, played under the arena's rules."""
    sides = overlay(Arena, arenas).state.rules.sides
    games, hands = len(log.games), len(log.scores)
    blocks = games // sides
    totals = BlockTotals(
        np.sort(log.games["entrants"][::sides, :sides], axis=1),
        np.zeros((blocks, sides, len(ENTRANT_MEASURES)), np.int64),
        np.zeros((blocks, sides, sides), np.int64),
        np.zeros((blocks, len(GAME_MEASURES)), np.int64),
    )
    points, finals = np.empty((hands, sides), np.int64), np.empty((games, sides), np.int64)
    outcomes = Outcomes(entrants, points, finals)
    _add_games(arenas, log, totals, outcomes, np.empty(sides, np.int64))
    return totals, outcomes


@Kernel
def _list_pairs(totals: BlockTotals, keys: Vector, values: Matrix) -> int:
    """Writes PAIR_MEASURES for each two entrants that met in a block. Returns how many lines."""
    sides, lines = totals.groups.shape[1], 0
    for block in range(len(totals.groups)):
        group, own, ahead = totals.groups[block], totals.entrants[block], totals.ahead[block]
        for a in range(sides):
            for b in range(a + 1, sides):
                line, meetings = values[slot(lines)], ahead[a, b] + ahead[b, a]
                line[0], line[1] = own[a, _SEATS], own[a, _WINS]
                line[2], line[3] = own[b, _SEATS], own[b, _WINS]
                line[4], line[5] = ahead[a, b], meetings
                keys[slot(lines)] = tallies.pair_key(group[a], group[b])
                lines += meetings > 0  # This avoids a branch: an unused line is overwritten.
    return lines


KERNELS = (_add_games, _list_pairs)


def _pair_moments(totals: BlockTotals) -> KeyedSums:
    most = len(totals.groups) * math.comb(totals.groups.shape[1], 2)
    keys, values = np.empty(most, np.int64), np.empty((most, len(PAIR_MEASURES)), np.int64)
    lines = _list_pairs(totals, keys, values)
    return moments(PAIR_MEASURES, keys[:lines], values[:lines])


def tally_blocks(totals: BlockTotals, blocks_per_deal: int) -> Tally:
    """Returns the sums from which a match's own intervals are computed."""
    tally = {
        "entrants": by_entrant(ENTRANT_MEASURES, totals, totals.entrants, blocks_per_deal),
        "games": _over_all(GAME_MEASURES, sum_every(blocks_per_deal, totals.games)),
        "pairs": _pair_moments(totals),
    }
    if blocks_per_deal > 1:
        tally[tallies.DEALS] = _deal_moments(totals, blocks_per_deal)
    return tally


def sum_every(size: int, values: np.ndarray) -> np.ndarray:
    """Sums every `size` consecutive lines into one line."""
    return (
        values if size == 1 else np.asarray(values.reshape(-1, size, values.shape[1]).sum(axis=1))
    )


def _deal_moments(totals: BlockTotals, entrants: int) -> KeyedSums:
    """Sums `deal_measures`, where each entrant sits alone in one block of every deal."""
    own, opponent = totals.entrants[:, 0], totals.entrants[:, 1]
    wins = own[:, _WINS].reshape(-1, entrants)
    finished = wins + opponent[:, _WINS].reshape(-1, entrants)
    deals = np.column_stack([own[::entrants, _SEATS], wins, finished])
    return _over_all(tallies.deal_measures(entrants), deals)


def _side_by_side(
    tally: str, measures: tuple[str, ...], *both: np.ndarray
) -> tuple[tuple[str, ...], np.ndarray]:
    compared = tallies.compared_measures(tally)
    columns = list(map(measures.index, compared))
    values = np.concatenate([side[..., columns] for side in both], axis=-1)
    return (*compared, *map(tallies.in_base, compared)), values


def tally_paired(variant: BlockTotals, base: BlockTotals) -> Tally:
    """Returns the sums for the differences between two matches on the same blocks."""
    names, entrants = _side_by_side("entrants", ENTRANT_MEASURES, variant.entrants, base.entrants)
    games = _over_all(*_side_by_side("games", GAME_MEASURES, variant.games, base.games))
    return {"paired_entrants": by_entrant(names, base, entrants), "paired_games": games}


class Measured(NamedTuple):
    """An optional tally, such as a user's metric, gives a value for each deal and measure."""

    measures: tuple[str, ...]
    values: Matrix  # [deal, measure]


def tally_measured(measured: Mapping[str, Measured]) -> Tally:
    """Returns the sums of such tallies, which are given by name."""
    return {name: _over_all(*each) for name, each in measured.items()}


def tally_measured_paired(variant: Mapping[str, Measured], base: Mapping[str, Measured]) -> Tally:
    """Does the work of `tally_paired` for those of such tallies that both matches have."""
    return {
        f"paired_{name}": _over_all(
            (*measures, *map(tallies.in_base, measures)), np.hstack([values, base[name].values])
        )
        for name, (measures, values) in variant.items()
        if name in base
    }


def tally_groups(totals: BlockTotals, blocks: int) -> Tally:
    """Sums the wins of each slot in each distinct group of entrants, over the first `blocks`."""
    groups, wins = totals.groups[:blocks], totals.entrants[:blocks, :, _WINS]
    slots = np.arange(groups.shape[1])
    measures = tuple(f"wins_{place}" for place in slots)
    return {tallies.GROUPS: moments(measures, groups @ (1 << tallies.ENTRANT_BITS * slots), wins)}


def by_entrant(
    measures: tuple[str, ...], totals: BlockTotals, values: Cube, blocks_per_deal: int = 1
) -> KeyedSums:
    """Sums values that go by block and slot. A common opponent has one line for each deal."""
    if blocks_per_deal > 1:
        opponent = sum_every(blocks_per_deal, values[:, 1])
        keys = np.concatenate([totals.groups[:, 0], np.full(len(opponent), blocks_per_deal)])
        return moments(measures, keys, np.concatenate([values[:, 0], opponent]))
    keys, lines = totals.groups.ravel(), values.reshape(-1, len(measures))
    seated = totals.entrants[:, :, _SEATS].ravel() > 0
    if not seated.all():
        keys, lines = keys[seated], lines.compress(seated, axis=0)
    return moments(measures, keys, lines)


def _over_all(measures: tuple[str, ...], values: np.ndarray) -> KeyedSums:
    return moments(measures, np.zeros(len(values), np.int64), values)
