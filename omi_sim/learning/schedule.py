"""The schedule of a training: its rounds, their replica_rounds and the settings of each.

In a round, several lanes take the same weights through a lesson each, and their results are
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
_LESSON_HANDS = 4096
# Lanes keep more cores busy, and learn a little less from each hand. By the least budget for each:
_LANES = {0: 1, 1_000_000: 2, 4_000_000: 4, 16_000_000: 8, 64_000_000: 16, 256_000_000: 32}
# These two fall in a straight line, to 0 at the end. See `ReplicaRound`.
_RATE = 0.012  # for one lane. Averaging evens out larger steps
_ENTROPY_BONUS = 0.1
_GENTLE = 0.3  # of both, for a player that knows the rules already and has much to forget
_EXAMS = 10  # after the one at the start

# What a training's key is used for.
_WEIGHTS, _SURVEY, _LESSONS, _EXAM = range(4)


class Setup(NamedTuple):
    """What stays the same throughout a training. See `HandBatch`."""

    stakes: Stakes
    alone: bool
    per_point: float


class ReplicaRound(NamedTuple):
    """One lane's part in one round: perhaps an exam, and then hands to learn from."""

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
        self.lanes = max(lanes for least, lanes in _LANES.items() if budget >= least)
        self.rounds = max(-(-budget // (self.lanes * _LESSON_HANDS)), min(_EXAMS, budget))
        # Exams add 5% to a long training. A short one gives them more, or they would be all noise.
        self._exam_hands = max(budget // 200, min(budget // 20, 5000), 1)
        self.weights_key, self.calibration_key = subkey(key, _WEIGHTS), subkey(key, _SURVEY)

    def hands_before(self, number: int) -> int:
        """Those learned from before a round."""
        return self._budget * min(number, self.rounds) // self.rounds

    def _has_exam(self, number: int) -> bool:
        """They come closer together at the start, where the curve is steep."""
        return number in {self.rounds * exam**2 // _EXAMS**2 for exam in range(_EXAMS + 1)}

    def replica_rounds(self, number: int) -> list[ReplicaRound]:
        """Of a round. After the last comes one more, with an exam and nothing else."""
        start, stop = self.hands_before(number), self.hands_before(number + 1)
        evaluation_hands = -(-self._exam_hands // self.lanes) * self._has_exam(number)
        left = self._pace * (1 - (start + stop) / (2 * self._budget))
        return [
            ReplicaRound(
                subkey(subkey(subkey(self._key, _LESSONS), number), lane),
                (stop - start + lane) // self.lanes,
                _RATE * math.sqrt(min(self.lanes, 4)) * left,
                _ENTROPY_BONUS * left,
                subkey(subkey(self._key, _EXAM), lane),  # the same shuffles for every exam
                evaluation_hands,
            )
            for lane in range(self.lanes)
        ]
