"""Takes the steps of a search in a world, and solves the end of a two-player hand exactly."""

import numpy as np

from omi_sim.bits import as_word, choose, highest_bit, unlikely
from omi_sim.cards import KAPOTHI, NO_CARD, PASS, count, only
from omi_sim.compilable import compiled_as, inlined, precompiled
from omi_sim.engine import beliefs, step
from omi_sim.engine.beliefs import Belief, BeliefData
from omi_sim.engine.equal_cards import without_equals
from omi_sim.engine.seats import is_engines_call
from omi_sim.engine.state import NOBODY, Arena, State
from omi_sim.engine.view import arenas_showing, scoring_of, take_snapshot, view_maker, view_on
from omi_sim.engine.worlds import Places, World, WorldData, sample_into
from omi_sim.game.view import View
from omi_sim.native.compiling import Kernel
from omi_sim.records import Records, dtype_of, overlay

WORLD, PLACES, BELIEF = dtype_of(WorldData), dtype_of(Places), dtype_of(BeliefData)
_MOST_CARDS_SOLVED = 8  # in each hand; every further card costs several times as much
_WIN = 1 << 40  # more than any margin, since winning the game comes before points
_BEYOND = 1 << 42
LEVELS = 2 * _MOST_CARDS_SOLVED + 2  # for the cards, an announcement and the end

# The endgame


class Level:
    """This is one level of the search. Higher values are better for the searching seat."""

    state: State
    untried: int
    trying: int
    best: int
    best_card: int
    alpha: int
    beta: int
    barred: int  # the moves that are not searched


@inlined
def is_solvable(view: View) -> bool:
    """Tells whether two players have few enough cards left, and no card is hidden."""
    nothing_hidden = view.stock == 0 and count(view.unseen) == count(view.held) - view.position
    return view.players == 2 and nothing_hidden and count(view.held) <= _MOST_CARDS_SOLVED


@inlined
def _value(state: State, seat: int) -> int:
    ending = choose(state.winner == NOBODY, 0, choose(state.winner == seat, _WIN, -_WIN))
    margin = state.scores[seat] - state.scores[1 - seat]
    return ending + margin


@inlined
def _open(level: Level, seat: int, alpha: int, beta: int) -> None:
    state = level.state
    level.alpha, level.beta, level.best_card = alpha, beta, NO_CARD
    in_play = state.hands[1 - state.seat & 1] | step.table_cards(state)
    level.untried = without_equals(state.rules, state.legal, in_play) & ~level.barred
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


@precompiled
def _alpha_beta(levels: Records[Level]) -> int:
    """Returns the best card in `levels[0].state`. The other levels are scratch space."""
    seat, depth = levels[0].state.seat, 0
    _open(levels[0], seat, -_BEYOND, _BEYOND)
    while True:
        level = levels[depth]
        if level.untried and level.alpha < level.beta:
            level.trying = highest_bit(level.untried)
            level.untried ^= 1 << level.trying
            depth += 1
            levels[depth].state, levels[depth].barred = level.state, level.barred
            step.make_move(levels[depth].state, level.trying)
            _open(levels[depth], seat, level.alpha, level.beta)
        elif depth:
            depth -= 1
            _take_in(levels[depth], seat, level.best)
        else:
            return level.best_card


# The steps. Each has a compiled twin, which uncompiled code reaches through a kernel.


def _compiled_data(world: World) -> WorldData:
    return world[0]


def _compiled_sample(world: World, places: Records[Places], seen: View) -> None:
    sample_into(world[0], places[0], seen)


@precompiled
def _play_in(world: WorldData, move: int) -> None:
    state = world.state
    if not step.is_legal(state, move):
        raise ValueError("that move is not legal in the world. If a call is due, make one")
    step.make_move(state, move)
    if unlikely(is_engines_call(state, world.seat_data)):
        step.make_call(state, PASS)  # trumps were called before such a bot's first turn


def _compiled_play(world: World, move: int) -> None:
    """Lays a card that leaves the trick open, and passes any other move to `_play_in`."""
    state, move = world[0].state, as_word(move)
    ends_trick = state.plays + 1 == state.trick_end
    if ends_trick or step.is_call_due(state) or not step.is_legal(state, move):
        _play_in(world[0], move)
    else:
        step.pass_turn(state, step.lay_card(state, move, state.plays == state.trick_start))


def _compiled_view(world: World) -> View:
    return view_on(world[0].state, world[0].seat_data)


def _compiled_solve(world: World, levels: Records[Level]) -> int:
    levels[0].state = world[0].state
    levels[0].barred = choose(world[0].seat_data.cards_only, only(KAPOTHI), 0)
    return _alpha_beta(levels)


def _compiled_open(belief: Belief, world: World) -> None:
    belief[0].world = world[0]
    beliefs.open_belief(belief[0])


def _compiled_first_question(belief: Belief, proposals: int) -> int:
    belief[0].proposals_left += proposals
    return beliefs.next_question(belief[0], 1.0)


def _compiled_next_question(belief: Belief, answer: float) -> int:
    return beliefs.next_question(belief[0], answer)


def _compiled_asked_view(belief: Belief) -> View:
    return beliefs.asked_view(belief[0])


def _compiled_fill(belief: Belief, world: World) -> None:
    world[0] = belief[0].world  # type: ignore[index]
    beliefs.fill_world(belief[0], world[0])


@Kernel
def _asked_snapshot_kernel(belief: Belief) -> None:
    take_snapshot(asked_view(belief))


@Kernel
def _sample_kernel(world: World, places: Records[Places], arenas: Records[Arena]) -> None:
    sample(world, places, view_on(arenas[0].state, arenas[0].seats[0]))


@Kernel
def _snapshot_kernel(world: World) -> None:
    take_snapshot(seat_view(world))


_play_kernel = Kernel(_compiled_play)
_solve_kernel = Kernel(_compiled_solve)
_open_kernel = Kernel(_compiled_open)
_first_question_kernel = Kernel(_compiled_first_question)
_next_question_kernel = Kernel(_compiled_next_question)
_fill_kernel = Kernel(_compiled_fill)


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
def play(world: World, move: int) -> None:
    """Makes a move, if it is legal."""
    _play_kernel(_checked(world), as_word(move))


@compiled_as(_compiled_view)
def seat_view(world: World) -> View:
    """Returns the view of the seat on turn."""
    data = data_of(world)
    _snapshot_kernel(world)
    return view_maker(data.state, data.seat_data)()


@compiled_as(_compiled_solve)
def solve(world: World, levels: Records[Level]) -> int:
    """Returns the best card in a solvable endgame."""
    return _solve_kernel(world, levels)


@compiled_as(_compiled_open)
def open_belief(belief: Belief, world: World) -> None:
    """Sets up a belief, which must hold zeros, from a newly sampled world."""
    _open_kernel(belief, world)


@compiled_as(_compiled_first_question)
def first_question(belief: Belief, proposals: int) -> int:
    """Starts so many proposals, and returns what `next_question` does."""
    given: object = belief
    if not (isinstance(given, np.ndarray) and given.dtype == BELIEF and given.shape == (1,)):
        raise TypeError("expected a belief from new_belief")
    scoring_of(overlay(BeliefData, belief).world.state)
    return _first_question_kernel(belief, as_word(proposals))


@compiled_as(_compiled_next_question)
def next_question(belief: Belief, answer: float) -> int:
    """Takes the likelihood of the last move asked about, and returns the next move or NO_CARD."""
    return _next_question_kernel(belief, float(answer))


@compiled_as(_compiled_asked_view)
def asked_view(belief: Belief) -> View:
    """Returns the view in which the move that is asked about was made."""
    data = overlay(BeliefData, belief)
    _asked_snapshot_kernel(belief)
    return view_maker(data.past[data.asked].state, data.seat_data)()


@compiled_as(_compiled_fill)
def fill_world(belief: Belief, world: World) -> None:
    """Fills a world with the deal that a belief has reached."""
    _fill_kernel(belief, world)
