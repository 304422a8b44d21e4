"""Lays out a training: its rounds, their replicas, and the settings of each.

In a round, several replicas start from the same weights and learn from different hands, and then
their weights are averaged. The budget alone decides how many replicas there are, so a seed gives
the same player on any number of workers.
"""

import math
from typing import NamedTuple

from omi_sim.game.rng import subkey
from omi_sim.learning.facts import Stakes

# A saved run goes on by the method that it began with. The first plays each hand for its points.
FOR_POINTS, FOR_THE_WIN = 1, 2
METHOD = FOR_THE_WIN
DEFAULT_BUDGET = 4_000_000
MAX_BUDGET = 10**11

CALIBRATION_HANDS = 1000
_ROUND_HANDS = 4096
# More replicas keep more cores busy, but learn a little less from each hand. The keys are the
# smallest budget for each number of replicas.
_REPLICAS = {0: 1, 1_000_000: 2, 4_000_000: 4, 16_000_000: 8, 64_000_000: 16, 256_000_000: 32}
# These fall in a straight line, to 0 at the end. See `ReplicaRound`.
_RATES = {FOR_POINTS: 0.012, FOR_THE_WIN: 0.01}
_ENTROPY_BONUSES = {FOR_POINTS: 0.1, FOR_THE_WIN: 0.07}
_FITTING_RATE = 0.05
_FINE_TUNING_SCALE = 0.3  # scales them all, for a player that could forget rules that it knows
# Points teach faster than wins, so they make up most of the reward at first, and this much at last.
_LAST_POINTS_SHARE = 0.15
_EVALUATIONS = 10  # not counting the one at the start

# A training's key has these uses.
_WEIGHTS, _CALIBRATION, _ROUNDS, _EVALUATION = range(4)


class Setup(NamedTuple):
    """A setup holds what stays the same throughout a training. See `Minibatch`."""

    stakes: Stakes
    alone: bool
    per_point: float  # gives a hand's points a size of 1


class ReplicaRound(NamedTuple):
    """This is one replica's part in one round: perhaps an evaluation, then hands to learn from."""

    key: int
    hands: int
    rate: float  # the learning rate
    entropy_bonus: float  # the reward for staying undecided, which keeps it trying other cards
    fitting_rate: float  # the learning rate of the win model
    win_share: float  # how much of the reward is the chance of winning, and not points
    evaluation_key: int
    evaluation_hands: int


class TrainingSchedule:
    """This is the schedule of a training with this key and this budget of hands."""

    def __init__(
        self, key: int, budget: int, fine_tuning: bool = False, method: int = METHOD
    ) -> None:
        self._scale, self._method = _FINE_TUNING_SCALE if fine_tuning else 1.0, method
        self._key, self._budget = key, budget
        self.replicas = max(replicas for least, replicas in _REPLICAS.items() if budget >= least)
        self.rounds = max(-(-budget // (self.replicas * _ROUND_HANDS)), min(_EVALUATIONS, budget))
        # Evaluations add 5% to a long training. A short one needs more, or they would be all noise.
        self._evaluation_hands = max(budget // 200, min(budget // 20, 5000), 1)
        self.weights_key, self.calibration_key = subkey(key, _WEIGHTS), subkey(key, _CALIBRATION)

    def hands_before(self, number: int) -> int:
        """Returns how many hands have been learned from before a round."""
        return self._budget * min(number, self.rounds) // self.rounds

    def _has_evaluation(self, number: int) -> bool:
        """Tells whether a round has an evaluation. More come early, where the curve is steep."""
        squares = (evaluation**2 for evaluation in range(_EVALUATIONS + 1))
        return number in {self.rounds * square // _EVALUATIONS**2 for square in squares}

    def replica_rounds(self, number: int) -> list[ReplicaRound]:
        """Returns each replica's part in a round. One more round after the last only evaluates."""
        start, stop = self.hands_before(number), self.hands_before(number + 1)
        evaluation_hands = self._evaluation_hands if self._has_evaluation(number) else 0
        left = self._scale * (1 - (start + stop) / (2 * self._budget))
        rate, win_share = _RATES[self._method], (1 - _LAST_POINTS_SHARE) * (1 - left * left)
        if self._method == FOR_POINTS:  # its replicas take larger steps, which averaging evens out
            rate, win_share = rate * math.sqrt(min(self.replicas, 4)), 0.0
        return [
            ReplicaRound(
                subkey(subkey(subkey(self._key, _ROUNDS), number), replica),
                (stop - start + replica) // self.replicas,
                rate * left,
                _ENTROPY_BONUSES[self._method] * left,
                _FITTING_RATE * left,
                win_share,
                subkey(subkey(self._key, _EVALUATION), replica),  # the same in every evaluation
                -(-evaluation_hands // self.replicas),
            )
            for replica in range(self.replicas)
        ]
