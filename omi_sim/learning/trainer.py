"""Trains a learner: plays a minibatch of hands, takes a step along their gradient, and repeats."""

import math
from typing import NamedTuple

import numpy as np

from omi_sim.bits import count_bits, lowest_bit, shift_right, slot
from omi_sim.compilable import inlined
from omi_sim.engine.drivers import Shuffle, new_shuffles, play_next_hand
from omi_sim.engine.seats import GameKeys, ask_for_move, open_game
from omi_sim.engine.state import Arena, State
from omi_sim.engine.view import view_on
from omi_sim.game.rng import advance, subkey, word_at
from omi_sim.game.view import MAX_SEATS, side_of
from omi_sim.learning import facts, gradient, race_facts, rewards
from omi_sim.learning.checkpoint import Checkpoint
from omi_sim.learning.critic_facts import critic_facts, team_critic_facts
from omi_sim.learning.facts import Stakes
from omi_sim.learning.gradient import CRITIC, Choice, Decision, Learner, Trajectory
from omi_sim.learning.network import candidates, has_race_facts, has_team_facts, rating
from omi_sim.learning.rewards import Prospect, Reward
from omi_sim.learning.schedule import ReplicaRound, Setup
from omi_sim.learning.win_chance import WinModel, best_score, fit_to_hand
from omi_sim.native.compiling import Kernel
from omi_sim.records import Records, new_records
from omi_sim.vectors import WIDTH, keep_rows, set_row, sum_rows

_MINIBATCH_HANDS = 256
_CACHE_LINE = 64
GAE_LAMBDA = 0.6  # the share of a later advantage that is credited to the decision before it
_GREEDY = 1e9  # a sharpness at which the best rated card is always played


class Minibatch(NamedTuple):
    """A minibatch says which hands to play, and how to learn from them."""

    key: int
    hands: int
    stakes: Stakes
    alone: int  # 1 for the learner on one side, among the bots that are seated; 0 for self-play
    win_model: WinModel  # which is fitted along the way
    reward: Reward
    is_evaluation: int = 0  # 1 to play its best, finish the last game and learn nothing
    entropy_bonus: float = 0.0
    fitting_rate: float = 0.0  # the learning rate of the win model


class NextStep:
    """This holds what followed a seat's decision, while a hand is gone through backwards."""

    value: float  # gained up to its next decision, plus what the critic expected from there
    advantage: float  # the advantage of that next decision


class Scratch(NamedTuple):
    """This is scratch space for the kernel, which allocates nothing."""

    trajectory: Trajectory
    next_steps: Records[NextStep]  # by seat
    prospects: Records[Prospect]  # by side
    shuffles: Records[Shuffle]


@inlined
def _decide(
    arena: Arena, learner: Learner, minibatch: Minibatch, scratch: Scratch, number: int, moves: int
) -> int:
    state, trajectory = arena.state, scratch.trajectory
    decision = trajectory.decisions[slot(number)]
    view = view_on(state, arena.seats[slot(state.seat)])
    context = facts.context_of(view, minibatch.stakes)
    decision.seat = state.seat
    decision.gained = rewards.gained(state, state.seat, minibatch.reward, scratch.prospects)
    decision.start = trajectory.decisions[slot(number - 1)].stop if number else 0
    if has_race_facts(learner.weights):
        pace = minibatch.win_model.pace
        keep_rows(decision.race_rows, race_facts.position_facts(view, context, pace))
    gradient.rate_choices(view, context, moves, learner.weights, trajectory, decision)

    critic, hidden_facts = learner.weights[CRITIC], critic_facts(state, view, context)
    keep_rows(decision.critic_rows, hidden_facts)
    hidden = sum_rows(critic, decision.position_rows) + sum_rows(critic, hidden_facts)
    if has_race_facts(learner.weights):
        hidden = hidden + sum_rows(critic, decision.race_rows)
    if has_team_facts(learner.weights):
        keep_rows(decision.critic_team_rows, team_critic_facts(state))
        hidden = hidden + sum_rows(critic, decision.team_rows)
        hidden = hidden + sum_rows(critic, decision.critic_team_rows)
    set_row(trajectory.critic_hidden, number, hidden)
    decision.expected = rating(critic, hidden)

    view.stream[0] = advance(view.stream[0])
    uniform = shift_right(word_at(view.stream[0]), 11) * 2.0**-53
    sharpness = _GREEDY if minibatch.is_evaluation else 1.0
    return gradient.draw_choice(trajectory.choices, decision, sharpness, uniform)


@inlined
def _next_move(context: tuple[Arena, Learner, Minibatch, Scratch, int]) -> int:
    """Returns the move of the seat on turn, and notes each real choice that the learner makes."""
    arena, learner, minibatch, scratch, own_side = context
    state, trajectory = arena.state, scratch.trajectory
    if minibatch.reward.per_chance and state.plays == state.trick_start:
        if state.plays == 0:
            rewards.open_prospects(scratch.prospects, minibatch.win_model, state)
        elif not state.rules.tokens:
            rewards.update_prospects(scratch.prospects, minibatch.win_model, state)
    if minibatch.alone and side_of(state.rules, state.seat) != own_side:
        return ask_for_move(arena)
    moves = candidates(view_on(state, arena.seats[slot(state.seat)]))
    if count_bits(moves) == 1:
        return lowest_bit(moves)
    number = trajectory.filled[0]
    trajectory.filled[0] = number + 1
    return _decide(arena, learner, minibatch, scratch, number, moves)


@inlined
def _learn_from_hand(
    state: State, learner: Learner, minibatch: Minibatch, scratch: Scratch
) -> None:
    """Adds the gradient from each decision of the hand that has just ended.

    A decision's advantage is how much better the hand went than the critic expected. Later
    advantages count for less and less, since they are mostly luck (generalised advantage
    estimation).
    """
    trajectory, next_steps, prospects, _ = scratch
    for seat in range(state.rules.players):
        next_step = next_steps[seat]
        next_step.value = rewards.gained(state, seat, minibatch.reward, prospects)
        next_step.advantage = 0.0
    for number in range(trajectory.filled[0] - 1, -1, -1):
        decision = trajectory.decisions[slot(number)]
        next_step = next_steps[slot(decision.seat)]
        value = decision.gained + decision.expected
        advantage = next_step.value - value + GAE_LAMBDA * next_step.advantage
        next_step.value, next_step.advantage = value, advantage
        gradient.add_policy_gradient(
            learner, trajectory, decision, advantage, minibatch.entropy_bonus
        )
        gradient.add_critic_gradient(learner, trajectory, number, advantage)


class MinibatchResult(NamedTuple):
    """This says how a minibatch went for the side that the learner has when it is alone."""

    games: int
    wins: int
    hands: int
    squares: float  # the sum of the squares of what it gained in each hand
    best_scores: int  # the sum of the best score in each game


@Kernel
def play_minibatch(
    arenas: Records[Arena], learner: Learner, minibatch: Minibatch, scratch: Scratch
) -> MinibatchResult:
    """Plays games until the minibatch has enough hands, and adds to the learner's gradient."""
    arena, state = arenas[0], arenas[0].state
    games = wins = hands = best_scores = 0
    squares = 0.0
    while hands < minibatch.hands:
        keys = GameKeys(subkey(minibatch.key, 2 * games), subkey(minibatch.key, 2 * games + 1))
        own_side = games % state.rules.sides
        open_game(arena, keys)
        context = arena, learner, minibatch, scratch, own_side
        while hands < minibatch.hands or minibatch.is_evaluation:
            scratch.trajectory.filled[0], waiting_tokens = 0, state.waiting_tokens
            if not play_next_hand(arena, scratch.shuffles, _next_move, context):
                break
            if minibatch.reward.per_chance:
                rewards.update_prospects(scratch.prospects, minibatch.win_model, state)
                fit_to_hand(minibatch.win_model, state, waiting_tokens, minibatch.fitting_rate)
            if not minibatch.is_evaluation:
                _learn_from_hand(state, learner, minibatch, scratch)
            gained = rewards.gained(state, own_side, minibatch.reward, scratch.prospects)
            squares += gained * gained
            hands += 1
        games, wins = games + 1, wins + (state.winner == own_side)
        best_scores += best_score(state.rules, state.scores)
    return MinibatchResult(games, wins, hands, squares, best_scores)


def _aligned(*shape: int) -> np.ndarray:
    """Returns an array of zeros in which no row crosses two cache lines."""
    memory = np.zeros(4 * math.prod(shape) + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start - _CACHE_LINE].view(np.float32).reshape(shape)


class Trainer:
    """This trains a learner in an arena. The seated bots play in evaluations, and when `alone`."""

    def __init__(self, arenas: Records[Arena], checkpoint: Checkpoint, setup: Setup) -> None:
        self._arenas, self._setup = arenas, setup
        shape = checkpoint.weights.shape
        self.learner = Learner(_aligned(*shape), _aligned(*shape), checkpoint.mean_square.copy())
        self.learner.weights[:] = checkpoint.weights
        trajectory = Trajectory(
            new_records(Decision, gradient.MOST_DECISIONS),
            new_records(Choice, gradient.MOST_CHOICES),
            _aligned(gradient.MOST_CHOICES, WIDTH),
            _aligned(gradient.MOST_DECISIONS, WIDTH),
            np.zeros(1, np.int64),
        )
        by_seat = new_records(NextStep, MAX_SEATS), new_records(Prospect, MAX_SEATS)
        self.scratch = Scratch(trajectory, *by_seat, new_shuffles())
        self._win_model = checkpoint.win_model._replace(weights=checkpoint.win_model.weights.copy())

    @property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.learner.weights, self.learner.mean_square, self._win_model)

    def accumulate_gradient(
        self,
        key: int,
        hands: int,
        entropy_bonus: float = 0.0,
        fitting_rate: float = 0.0,
        win_share: float = 0.0,
    ) -> MinibatchResult:
        """Plays some hands and adds to the gradient, but takes no step. See `ReplicaRound`."""
        stakes, alone, per_point = self._setup
        reward = Reward((1 - win_share) * per_point, win_share)
        minibatch = Minibatch(
            key, hands, stakes, int(alone), self._win_model, reward, 0, entropy_bonus, fitting_rate
        )
        return play_minibatch(self._arenas, self.learner, minibatch, self.scratch)

    def evaluate(self, key: int, hands: int) -> MinibatchResult:
        """Plays whole games with the best rated cards, until so many hands have been played."""
        stakes, model = self._setup.stakes, self._win_model
        minibatch = Minibatch(key, hands, stakes, 1, model, Reward(0.0), is_evaluation=1)
        return play_minibatch(self._arenas, self.learner, minibatch, self.scratch)

    def learn(self, replica_round: ReplicaRound) -> None:
        """Learns from the round's hands, with one step after each minibatch."""
        minibatches = math.ceil(replica_round.hands / _MINIBATCH_HANDS)
        settings = replica_round.entropy_bonus, replica_round.fitting_rate, replica_round.win_share
        for number in range(minibatches):
            hands = (replica_round.hands + number) // minibatches
            key = subkey(replica_round.key, number)
            self.accumulate_gradient(key, hands, *settings)
            gradient.take_step(self.learner, replica_round.rate)
