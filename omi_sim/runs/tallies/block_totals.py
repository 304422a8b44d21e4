"""Sums a log of games into one row for each block, since the block is the statistical sample."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from omi_sim.bits import choose
from omi_sim.compilable import inlined
from omi_sim.engine.state import NOBODY, Arena
from omi_sim.game.rules import SOURCES
from omi_sim.metrics.definition import GameOutline
from omi_sim.native.kernels import Kernel
from omi_sim.records import Cube, Ints, Matrix, Records, Vector, overlay
from omi_sim.runs.game_log import Log, LoggedGame
from omi_sim.runs.tallies.measures import ENTRANT_MEASURES, GAME_COUNTERS, GAME_MEASURES, SEAT_WINS

SEATS, WINS, _HANDS, _POINTS, _FIRST_SOURCE = map(
    ENTRANT_MEASURES.index, ("seats", "wins", "hands", "points", f"{SOURCES[0]}_points")
)
_FIRST_SEAT_WINS = GAME_MEASURES.index(SEAT_WINS[0])


class BlockTotals(NamedTuple):
    """In these totals, an entrant's slot is its first place in the block's row of `groups`."""

    groups: Matrix  # [block, place]: the entrants of all seats, in ascending order
    entrants: Cube  # [block, slot, ENTRANT_MEASURES]; zero for a slot that is nobody's
    ahead: Cube  # [block, slot, slot]: see PAIR_MEASURES
    games: Matrix  # [block, GAME_MEASURES]


class Outcomes(NamedTuple):
    """Holds the values for histograms, each packed as `value * entrants + entrant`."""

    entrants: int
    hand_points: Matrix
    final_scores: Matrix


def _adder_of(names: Sequence[str]) -> Callable[[GameOutline, Ints], None]:
    """Returns a function that adds each of these measures to its column.

    Compiled code cannot loop over a list of functions. So this splits the list in two, builds a
    function for each half, and has both inlined.
    """
    if len(names) == 1:
        count, column = GAME_COUNTERS[names[0]], GAME_MEASURES.index(names[0])

        def add_one(game: GameOutline, row: Ints) -> None:
            row[column] += count(game)

        return inlined(add_one)
    add_first, add_rest = _adder_of(names[: len(names) // 2]), _adder_of(names[len(names) // 2 :])

    def add_both(game: GameOutline, row: Ints) -> None:
        add_first(game, row)
        add_rest(game, row)

    return inlined(add_both)


_add_game_measures = _adder_of(list(GAME_COUNTERS))


# These functions run for every game. They add truth values in place of branching, because the
# processor cannot predict who wins or where an entrant sits.
@inlined
def _find_slots(game: LoggedGame, slots: Ints) -> None:
    for seat in range(len(slots)):
        slots[seat] = 0
        for other in range(len(slots)):
            slots[seat] += game.entrants[other] < game.entrants[seat]


@inlined
def _add_seats(game: LoggedGame, final: Ints, slots: Ints, totals: BlockTotals, block: int) -> None:
    for seat in range(len(slots)):
        row = totals.entrants[block, slots[seat]]
        row[SEATS] += 1
        row[WINS] += game.winner == seat
        row[_HANDS] += game.hands
        row[_POINTS] += final[seat]
        for source in range(len(SOURCES)):
            row[_FIRST_SOURCE + source] += game.earned[source, seat]
        for other in range(len(slots)):
            halves = (final[seat] > final[other]) + (final[seat] >= final[other])
            totals.ahead[block, slots[seat], slots[other]] += halves


@inlined
def _add_seat_win(game: LoggedGame, players: int, row: Ints) -> None:
    if game.winner != NOBODY:
        offset = game.winner - game.first_dealer
        row[_FIRST_SEAT_WINS + offset + choose(offset < 0, players, 0)] += 1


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
def add_games(
    arenas: Records[Arena], log: Log, totals: BlockTotals, outcomes: Outcomes, slots: Vector
) -> None:
    """Adds each game to its block's row."""
    rules, start = arenas[0].state.rules, 0
    for number in range(len(log.games)):
        game, block = log.games[number], number // rules.players
        scores, points = log.scores[start:], outcomes.hand_points[start:]
        _find_slots(game, slots)
        _add_seats(game, scores[game.hands - 1], slots, totals, block)
        _add_seat_win(game, rules.players, totals.games[block])
        outline = GameOutline(
            rules, game.hands, game.winner, game.sweeps, game.tricks, game.paid_out, scores
        )
        _add_game_measures(outline, totals.games[block])
        _list_outcomes(game, scores, outcomes.entrants, points, outcomes.final_scores[number])
        start += game.hands


def summarise(arenas: Records[Arena], log: Log, entrants: int) -> tuple[BlockTotals, Outcomes]:
    """Returns the totals and outcomes of a log of whole blocks, played under the arena's rules."""
    players = overlay(Arena, arenas).state.rules.players
    games, hands = len(log.games), len(log.scores)
    blocks = games // players
    totals = BlockTotals(
        np.sort(log.games["entrants"][::players, :players], axis=1),
        np.zeros((blocks, players, len(ENTRANT_MEASURES)), np.int64),
        np.zeros((blocks, players, players), np.int64),
        np.zeros((blocks, len(GAME_MEASURES)), np.int64),
    )
    outcomes = Outcomes(
        entrants, np.empty((hands, players), np.int64), np.empty((games, players), np.int64)
    )
    add_games(arenas, log, totals, outcomes, np.empty(players, np.int64))
    return totals, outcomes
