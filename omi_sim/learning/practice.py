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
from omi_sim.learning.gradient import Learner, teach_critic, teach_player
from omi_sim.learning.network import candidates, rating
from omi_sim.native.kernels import Kernel
from omi_sim.records import Records
from omi_sim.vectors import keep_rows, set_row, sum_rows

GAE_LAMBDA = 0.6  # how much of a later advantage is put down to the decision before it
_SURE = 1e9  # a sharpness at which the best rated card is always played


class HandBatch(NamedTuple):
    """Some hands to play, and how to learn from them."""

    key: int
    hands: int
    stakes: Stakes
    alone: int  # 1 for the learner in one seat, among the bots that are seated; 0 for self-play
    is_exam: int = 0  # 1 to play its best, finish the last game and learn nothing
    per_point: float = 0.0  # what a point counts for
    entropy_bonus: float = 0.0


class Later:
    """Going back through a hand: what followed a seat's decision."""

    gained: float  # up to its next decision, with what the critic expected from there
    advantage: float  # of that next decision


class Scratch(NamedTuple):
    """Working space, since the kernel allocates nothing."""

    notes: Notes
    later: Records[Later]  # by seat
    shuffles: Records[loop.Shuffle]


@inlined
def _gained(state: State, seat: int, batch: HandBatch) -> float:
    """How many more points a seat has scored in this hand than each other seat, summed."""
    players, total = state.rules.players, 0
    for each in range(players):
        total += state.scores[slot(each)] - state.scores_at_deal[slot(each)]
    own = state.scores[slot(seat)] - state.scores_at_deal[slot(seat)]
    return (players * own - total) * batch.per_point


@inlined
def _decide(
    arena: Arena, learner: Learner, batch: HandBatch, notes: Notes, number: int, cards: int
) -> int:
    state, decision = arena.state, notes.decisions[slot(number)]
    view = view_on(state, arena.seats[slot(state.seat)])
    scene = facts.scene_of(view, batch.stakes)
    decision.seat, decision.gained = state.seat, _gained(state, state.seat, batch)
    decision.start = notes.decisions[slot(number - 1)].stop if number else 0
    rate_choices(view, scene, cards, learner.weights, notes, decision)

    critic, hidden_facts = learner.weights[CRITIC], critic_facts(state, view, scene)
    keep_rows(decision.critic_rows, hidden_facts)
    hidden = sum_rows(critic, decision.position_rows) + sum_rows(critic, hidden_facts)
    set_row(notes.critic_hidden, number, hidden)
    decision.expected = rating(critic, hidden)

    view.stream[0] = advance(view.stream[0])
    die = shift_right(word_at(view.stream[0]), 11) * 2.0**-53
    return draw_choice(notes.choices, decision, _SURE if batch.is_exam else 1.0, die)


@inlined
def _play_hand(
    arena: Arena, learner: Learner, batch: HandBatch, notes: Notes, own_seat: int
) -> int:
    """Returns how many decisions were noted."""
    state, decisions = arena.state, 0
    while state.seat != NOBODY:
        if batch.alone and state.seat != own_seat:
            card = loop.ask_for_card(arena)
        else:
            cards = candidates(view_on(state, arena.seats[slot(state.seat)]))
            card = lowest_bit(cards)
            if count_bits(cards) > 1:
                card = _decide(arena, learner, batch, notes, decisions, cards)
                decisions += 1
        step.play_card(state, card)
    return decisions


@inlined
def _learn_from_hand(
    state: State, learner: Learner, batch: HandBatch, scratch: Scratch, decisions: int
) -> None:
    """A decision's advantage is how much better the hand went than the critic expected.

    Later advantages count for less and less, since they are mostly luck (generalised advantage
    estimation).
    """
    for seat in range(state.rules.players):
        scratch.later[seat].gained, scratch.later[seat].advantage = _gained(state, seat, batch), 0.0
    for number in range(decisions - 1, -1, -1):
        decision = scratch.notes.decisions[slot(number)]
        later, foreseen = scratch.later[slot(decision.seat)], decision.gained + decision.expected
        advantage = later.gained - foreseen + GAE_LAMBDA * later.advantage
        later.gained, later.advantage = foreseen, advantage
        teach_player(learner, scratch.notes, decision, advantage, batch.entropy_bonus)
        teach_critic(learner, scratch.notes, number, advantage)


class BatchResult(NamedTuple):
    """How a batch went for the seat that the learner has when it is alone."""

    games: int
    wins: int
    hands: int
    squares: float  # of what it gained in each hand


@Kernel
def play_batch(
    arenas: Records[Arena], learner: Learner, batch: HandBatch, scratch: Scratch
) -> BatchResult:
    """Plays games until the batch's hands are up. What they teach is added to the gradient."""
    arena, state = arenas[0], arenas[0].state
    games = wins = hands = 0
    squares = 0.0
    while hands < batch.hands:
        keys = loop.GameKeys(subkey(batch.key, 2 * games), subkey(batch.key, 2 * games + 1))
        own_seat = games % state.rules.players
        loop.open_game(arena, keys)
        while not state.over and (hands < batch.hands or batch.is_exam):
            loop.shuffle_and_deal(arena, scratch.shuffles)
            decisions = _play_hand(arena, learner, batch, scratch.notes, own_seat)
            if not batch.is_exam:
                _learn_from_hand(state, learner, batch, scratch, decisions)
            gained = _gained(state, own_seat, batch)
            squares += gained * gained
            hands += 1
        games, wins = games + 1, wins + (state.winner == own_seat)
    return BatchResult(games, wins, hands, squares)
