"""Sums a log of games into one row for each block, since the block is the statistical sample."""

from typing import Any, NamedTuple

import numba
import numpy as np

from omi_sim.bits import choose
from omi_sim.engine.state import NOBODY, SOURCES
from omi_sim.engine.step import sole_leader
from omi_sim.game.rules import Rules
from omi_sim.native.compiling import array_of, inlined, kernel
from omi_sim.runs.games import GAME
from omi_sim.runs.measures import ENTRANT_MEASURES, GAME_MEASURES

_SEATS, _WINS, _SEAT_HANDS, _POINTS, _FIRST_SOURCE = range(5)
_GAMES, _HANDS, _FINISHED, _UNFINISHED, _MARGIN, _LEAD_CHANGES, _COMEBACKS, _SWEEPS = range(8)
_FIRST_SEAT_WINS = 8


class Sheets(NamedTuple):
    """A row for each block. An entrant's slot is its first place in the row of `table`."""

    table: Any  # [block, place]: the entrants of all seats, in ascending order
    entrants: Any  # [block, slot, ENTRANT_MEASURES]; zero for a slot that is nobody's
    ahead: Any  # [block, slot, slot]: see PAIR_MEASURES
    games: Any  # [block, GAME_MEASURES]


class Outcomes(NamedTuple):
    """Values for histograms, each as `value * entrants + entrant`."""

    hand_points: Any
    final_scores: Any


class _Scale(NamedTuple):
    players: int
    entrants: int
    target: int


@inlined
def _find_slots(game: Any, players: int, slots: Any) -> None:
    for seat in range(players):
        slots[seat] = 0
        for other in range(players):
            slots[seat] += game.entrants[other] < game.entrants[seat]


@inlined
def _add_seats(game: Any, final: Any, slots: Any, sheets: Sheets, block: int) -> None:
    for seat in range(len(slots)):
        row = sheets.entrants[block, slots[seat]]
        row[_SEATS] += 1
        row[_WINS] += game.winner == seat
        row[_SEAT_HANDS] += game.hands
        row[_POINTS] += final[seat]
        for source in range(len(SOURCES)):
            row[_FIRST_SOURCE + source] += game.earned[source, seat]
        for other in range(len(slots)):
            halves = (final[seat] > final[other]) + (final[seat] >= final[other])
            sheets.ahead[block, slots[seat], slots[other]] += halves


@inlined
def _add_course(game: Any, scores: Any, scale: _Scale, row: Any) -> None:
    """Counts lead changes and a comeback, from the scores at the end of each hand."""
    last_leader, past_halfway = NOBODY, False
    for hand in range(game.hands):
        leader = sole_leader(scores[hand], scale.players)
        row[_LEAD_CHANGES] += (leader != NOBODY) & (last_leader != NOBODY) & (leader != last_leader)
        last_leader = choose(leader == NOBODY, last_leader, leader)
        best = _best_except(scores[hand], scale.players, NOBODY)
        at_halfway = (2 * best >= scale.target) & (not past_halfway)
        row[_COMEBACKS] += at_halfway & (game.winner != NOBODY) & (scores[hand, game.winner] < best)
        past_halfway |= at_halfway


@inlined
def _best_except(scores: Any, players: int, left_out: int) -> int:
    best = lowest = -(1 << 62)
    for seat in range(players):
        best = max(best, choose(seat == left_out, lowest, scores[seat]))
    return best


@inlined
def _add_ending(game: Any, final: Any, players: int, row: Any) -> None:
    row[_GAMES] += 1
    row[_HANDS] += game.hands
    row[_SWEEPS] += game.sweeps
    if game.winner == NOBODY:
        row[_UNFINISHED] += 1
        return
    row[_FINISHED] += 1
    row[_MARGIN] += final[game.winner] - _best_except(final, players, game.winner)
    offset = game.winner - game.first_dealer
    row[_FIRST_SEAT_WINS + offset + choose(offset < 0, players, 0)] += 1


@inlined
def _list_outcomes(game: Any, scores: Any, entrants: int, points: Any, finals: Any) -> None:
    for seat in range(len(finals)):
        before = 0
        for hand in range(game.hands):
            points[hand, seat] = (scores[hand, seat] - before) * entrants + game.entrants[seat]
            before = scores[hand, seat]
        finals[seat] = before * entrants + game.entrants[seat]


_WORDS = [array_of(np.int64, dimensions) for dimensions in (0, 1, 2, 3)]


@kernel(
    (
        array_of(GAME),
        _WORDS[2],
        numba.types.NamedUniTuple(numba.int64, 3, _Scale),
        numba.types.NamedTuple((_WORDS[2], _WORDS[3], _WORDS[3], _WORDS[2]), Sheets),
        numba.types.NamedUniTuple(_WORDS[2], 2, Outcomes),
        _WORDS[1],
    )
)
def fill_sheets(
    games: Any, all_scores: Any, scale: _Scale, sheets: Sheets, outcomes: Outcomes, slots: Any
) -> None:
    """Adds each game to its block's row."""
    start = 0
    for number in range(len(games)):
        game, block = games[number], number // scale.players
        scores, points = all_scores[start:], outcomes.hand_points[start:]
        final = scores[game.hands - 1]
        _find_slots(game, scale.players, slots)
        _add_seats(game, final, slots, sheets, block)
        _add_course(game, scores, scale, sheets.games[block])
        _add_ending(game, final, scale.players, sheets.games[block])
        _list_outcomes(game, scores, scale.entrants, points, outcomes.final_scores[number])
        start += game.hands


def summarise(games: Any, scores: Any, rules: Rules, entrants: int) -> tuple[Sheets, Outcomes]:
    """The sheets and outcomes of whole blocks of games, and of the hands that they took."""
    players = rules.players
    blocks = len(games) // players
    sheets = Sheets(
        np.sort(games["entrants"][::players, :players], axis=1),
        np.zeros((blocks, players, len(ENTRANT_MEASURES)), np.int64),
        np.zeros((blocks, players, players), np.int64),
        np.zeros((blocks, len(GAME_MEASURES)), np.int64),
    )
    outcomes = Outcomes(
        np.empty((len(scores), players), np.int64), np.empty((len(games), players), np.int64)
    )
    scale = _Scale(players, entrants, rules.target)
    fill_sheets(games, scores, scale, sheets, outcomes, np.empty(players, np.int64))
    return sheets, outcomes
