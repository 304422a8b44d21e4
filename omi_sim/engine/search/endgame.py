"""Solves the end of a two-player hand exactly, by alpha-beta search on the engine's own rules."""

from omi_sim.bits import choose, highest_bit
from omi_sim.cards import NO_CARD, count
from omi_sim.compilable import inlined, shared
from omi_sim.engine.state import NOBODY, State
from omi_sim.engine.step import play_card, table_cards, without_equals
from omi_sim.game.view import View
from omi_sim.records import Records

MOST_CARDS_SOLVED = 8  # in each hand; every further card costs several times as much
_WIN = 1 << 40  # more than any margin, since winning the game comes before points
_BEYOND = 1 << 42
LEVELS = 2 * MOST_CARDS_SOLVED + 1


class Level:
    """This is one level of the search. Higher values are better for the searching seat."""

    state: State
    untried: int
    trying: int
    best: int
    best_card: int
    alpha: int
    beta: int


@inlined
def is_solvable(view: View) -> bool:
    """Tells whether two players have few enough cards left, and no card is hidden."""
    nothing_hidden = view.stock == 0 and count(view.unseen) == count(view.held) - view.position
    return view.players == 2 and nothing_hidden and count(view.held) <= MOST_CARDS_SOLVED


@inlined
def _value(state: State, seat: int) -> int:
    ending = choose(state.winner == NOBODY, 0, choose(state.winner == seat, _WIN, -_WIN))
    margin = state.scores[seat] - state.scores[1 - seat]
    return ending + margin


@inlined
def _open(level: Level, seat: int, alpha: int, beta: int) -> None:
    state = level.state
    level.alpha, level.beta, level.best_card = alpha, beta, NO_CARD
    in_play = state.hands[1 - state.seat & 1] | table_cards(state)
    level.untried = without_equals(state.rules, state.legal, in_play)
    if state.seat == NOBODY:
        level.best = _value(state, seat)
    else:
        level.best = -_BEYOND if state.seat == seat else _BEYOND


@inlined
def _take_in(level: Level, seat: int, value: int) -> None:
    is_ours = level.state.seat == seat
    if value > level.best if is_ours else value < level.best:
        level.best, level.best_card = value, level.trying
    if is_ours:
        level.alpha = max(level.alpha, value)
    else:
        level.beta = min(level.beta, value)


@shared
def solve(levels: Records[Level]) -> int:
    """Returns the best card in `levels[0].state`. The other levels are scratch space."""
    seat, depth = levels[0].state.seat, 0
    _open(levels[0], seat, -_BEYOND, _BEYOND)
    while True:
        level = levels[depth]
        if level.untried and level.alpha < level.beta:
            level.trying = highest_bit(level.untried)
            level.untried ^= 1 << level.trying
            depth += 1
            levels[depth].state = level.state
            play_card(levels[depth].state, level.trying)
            _open(levels[depth], seat, level.alpha, level.beta)
        elif depth:
            depth -= 1
            _take_in(levels[depth], seat, level.best)
        else:
            return level.best_card
