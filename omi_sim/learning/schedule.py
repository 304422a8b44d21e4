"""The schedule of a training: its rounds, their replica_rounds and the settings of each.

In a round, several replicas take the same weights through a lesson each, and their results are
averaged. The budget alone decides how many, so a seed gives one player on any number of workers.
"""

import math
from typing import NamedTuple

from omi_sim.game.rng import subkey
from omi_sim.learning.facts import Stakes

# Any change to what a seed and a budget give needs a new one, or a resumed run would mix the two.
METHOD = 1
DEFAULT_BUDGET = 4_000_000
MAX_BUDGET = 10**11

CALIBRATION_HANDS = 1000
_ROUND_HANDS = 4096
# Replicas keep more cores busy, and learn a little less from each hand. By the least budget for each:
_REPLICAS = {0: 1, 1_000_000: 2, 4_000_000: 4, 16_000_000: 8, 64_000_000: 16, 256_000_000: 32}
# These two fall in a straight line, to 0 at the end. See `ReplicaRound`.
_RATE = 0.012  # for one replica. Averaging evens out larger steps
_ENTROPY_BONUS = 0.1
_GENTLE = 0.3  # of both, for a player that knows the rules already and has much to forget
_EVALUATIONS = 10  # after the one at the start

# What a training's key is used for.
_WEIGHTS, _CALIBRATION, _ROUNDS, _EVALUATION = range(4)


class Setup(NamedTuple):
    """What stays the same throughout a training. See `HandBatch`."""

    stakes: Stakes
    alone: bool
    per_point: float


class ReplicaRound(NamedTuple):
    """One replica's part in one round: perhaps an evaluation, and then hands to learn from."""

    key: int
    hands: int
    rate: float  # the size of its steps
    entropy_bonus: float  # the reward for staying undecided, which keeps it trying other cards
    evaluation_key: int
    evaluation_hands: int


class TrainingSchedule:
    """Of a training with this key and this budget of hands."""

    def __init__(self, key: int, budget: int, gentle: bool = False) -> None:
        self._pace = _GENTLE if gentle else 1.0
        self._key, self._budget = key, budget
        self.replicas = max(replicas for least, replicas in _REPLICAS.items() if budget >= least)
        self.rounds = max(-(-budget // (self.replicas * _ROUND_HANDS)), min(_EVALUATIONS, budget))
        # Evaluations add 5% to a long training. A short one gives them more, or they would be all noise.
        self._evaluation_hands = max(budget // 200, min(budget // 20, 5000), 1)
        self.weights_key, self.calibration_key = subkey(key, _WEIGHTS), subkey(key, _CALIBRATION)

    def hands_before(self, number: int) -> int:
        """Those learned from before a round."""
        return self._budget * min(number, self.rounds) // self.rounds

    def _has_evaluation(self, number: int) -> bool:
        """They come closer together at the start, where the curve is steep."""
        return number in {
            self.rounds * evaluation**2 // _EVALUATIONS**2 for evaluation in range(_EVALUATIONS + 1)
        }

    def replica_rounds(self, number: int) -> list[ReplicaRound]:
        """Of a round. After the last comes one more, with an evaluation and nothing else."""
        start, stop = self.hands_before(number), self.hands_before(number + 1)
        evaluation_hands = (
            -(-self._evaluation_hands // self.replicas) if self._has_evaluation(number) else 0
        )
        left = self._pace * (1 - (start + stop) / (2 * self._budget))
        return [
            ReplicaRound(
                subkey(subkey(subkey(self._key, _ROUNDS), number), replica),
                (stop - start + replica) // self.replicas,
                _RATE * math.sqrt(min(self.replicas, 4)) * left,
                _ENTROPY_BONUS * left,
                subkey(
                    subkey(self._key, _EVALUATION), replica
                ),  # the same shuffles for every evaluation
                evaluation_hands,
            )
            for replica in range(self.replicas)
        ]
