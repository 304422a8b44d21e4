"""The training loop: plays hands, and after each one works out what its decisions teach."""

from typing import NamedTuple

from omi_sim.bits import count_bits, lowest_bit, shift_right, slot
from omi_sim.compilable import inlined
from omi_sim.engine import loop, step
from omi_sim.engine.state import NOBODY, Arena, State
from omi_sim.engine.view import view_on
from omi_sim.game.rng import advance, subkey, word_at
from omi_sim.learning import facts
from omi_sim.learning.critic import CRITIC, critic_facts
from omi_sim.learning.decisions import Notes, draw_choice, rate_choices
from omi_sim.learning.facts import Stakes
from omi_sim.learning.gradient import Pupil, teach_critic, teach_player
from omi_sim.learning.network import candidates, rating
from omi_sim.native.kernels import Kernel
from omi_sim.records import Records
from omi_sim.vectors import keep_rows, set_row, sum_rows

PATIENCE = 0.6  # how much of a later surprise is put down to the decision before it
_SURE = 1e9  # a sharpness at which the best rated card is always played


class Drill(NamedTuple):
    """Some hands to play, and how to learn from them."""

    key: int
    hands: int
    stakes: Stakes
    alone: int  # 1 for the pupil in one seat, among the bots that are seated; 0 for self-play
    is_exam: int  # 1 to play its best, finish the last game and learn nothing
    per_point: float  # what a point counts for
    curiosity: float


class Later:
    """Going back through a hand: what followed a seat's decision."""

    gained: float  # up to its next decision, with what the critic expected from there
    surprise: float  # of that next decision


class Desk(NamedTuple):
    """Working space, since the kernel allocates nothing."""

    notes: Notes
    later: Records[Later]  # by seat
    shuffles: Records[loop.Shuffle]


@inlined
def _gained(state: State, seat: int, drill: Drill) -> float:
    """How many more points a seat has scored in this hand than each other seat, summed."""
    players, total = state.rules.players, 0
    for each in range(players):
        total += state.scores[slot(each)] - state.scores_at_deal[slot(each)]
    own = state.scores[slot(seat)] - state.scores_at_deal[slot(seat)]
    return (players * own - total) * drill.per_point


@inlined
def _decide(arena: Arena, pupil: Pupil, drill: Drill, notes: Notes, number: int, cards: int) -> int:
    state, decision = arena.state, notes.decisions[slot(number)]
    view = view_on(state, arena.seats[slot(state.seat)])
    scene = facts.scene_of(view, drill.stakes)
    decision.seat, decision.gained = state.seat, _gained(state, state.seat, drill)
    decision.start = notes.decisions[slot(number - 1)].stop if number else 0
    rate_choices(view, scene, cards, pupil.weights, notes, decision)

    critic, hidden_facts = pupil.weights[CRITIC], critic_facts(state, view, scene)
    keep_rows(decision.critic_rows, hidden_facts)
    hidden = sum_rows(critic, decision.position_rows) + sum_rows(critic, hidden_facts)
    set_row(notes.critic_hidden, number, hidden)
    decision.expected = rating(critic, hidden)

    view.stream[0] = advance(view.stream[0])
    die = shift_right(word_at(view.stream[0]), 11) * 2.0**-53
    return draw_choice(notes.choices, decision, _SURE if drill.is_exam else 1.0, die)


@inlined
def _play_hand(arena: Arena, pupil: Pupil, drill: Drill, notes: Notes, own_seat: int) -> int:
    """Returns how many decisions were noted."""
    state, decisions = arena.state, 0
    while state.seat != NOBODY:
        if drill.alone and state.seat != own_seat:
            card = loop.ask_for_card(arena)
        else:
            cards = candidates(view_on(state, arena.seats[slot(state.seat)]))
            card = lowest_bit(cards)
            if count_bits(cards) > 1:
                card = _decide(arena, pupil, drill, notes, decisions, cards)
                decisions += 1
        step.play_card(state, card)
    return decisions


@inlined
def _learn_from_hand(state: State, pupil: Pupil, drill: Drill, desk: Desk, decisions: int) -> None:
    """A decision's surprise is how much better the hand went than the critic expected.

    Later surprises count for less and less, since they are mostly luck (generalised advantage
    estimation).
    """
    for seat in range(state.rules.players):
        desk.later[seat].gained, desk.later[seat].surprise = _gained(state, seat, drill), 0.0
    for number in range(decisions - 1, -1, -1):
        decision = desk.notes.decisions[slot(number)]
        later, foreseen = desk.later[slot(decision.seat)], decision.gained + decision.expected
        surprise = later.gained - foreseen + PATIENCE * later.surprise
        later.gained, later.surprise = foreseen, surprise
        teach_player(pupil, desk.notes, decision, surprise, drill.curiosity)
        teach_critic(pupil, desk.notes, number, surprise)


class Marks(NamedTuple):
    """How a drill went for the seat that the pupil has when it is alone."""

    games: int
    wins: int
    hands: int
    squares: float  # of what it gained in each hand


@Kernel
def practise(arenas: Records[Arena], pupil: Pupil, drill: Drill, desk: Desk) -> Marks:
    """Plays games until the drill's hands are up. What they teach is added to the gradient."""
    arena, state = arenas[0], arenas[0].state
    games = wins = hands = 0
    squares = 0.0
    while hands < drill.hands:
        keys = loop.GameKeys(subkey(drill.key, 2 * games), subkey(drill.key, 2 * games + 1))
        arena.game, own_seat = games, games % state.rules.players
        loop.open_game(arena, keys)
        while not state.over and (hands < drill.hands or drill.is_exam):
            loop.shuffle_and_deal(arena, keys, desk.shuffles)
            decisions = _play_hand(arena, pupil, drill, desk.notes, own_seat)
            if not drill.is_exam:
                _learn_from_hand(state, pupil, drill, desk, decisions)
            gained = _gained(state, own_seat, drill)
            squares += gained * gained
            hands += 1
        games, wins = games + 1, wins + (state.winner == own_seat)
    return Marks(games, wins, hands, squares)
