"""Takes a learner through a lesson: a batch of hands, a step, and again."""

import math

import numpy as np

from omi_sim.engine import loop
from omi_sim.engine.state import Arena
from omi_sim.game.rng import subkey
from omi_sim.game.view import MAX_SEATS
from omi_sim.learning.checkpoint import SHAPE, Checkpoint
from omi_sim.learning.decisions import MOST_CHOICES, MOST_DECISIONS, Choice, Decision, Notes
from omi_sim.learning.gradient import Learner, take_step
from omi_sim.learning.practice import BatchResult, HandBatch, Later, Scratch, play_batch
from omi_sim.learning.schedule import ReplicaRound, Setup
from omi_sim.records import Records, new_records
from omi_sim.vectors import WIDTH

_BATCH_HANDS = 256
_CACHE_LINE = 64


def _aligned(*shape: int) -> np.ndarray:
    """Zeros, with no row across two cache lines."""
    memory = np.zeros(4 * math.prod(shape) + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start - _CACHE_LINE].view(np.float32).reshape(shape)


class Trainer:
    """A learner at an arena. The seated bots play in its exams, and wherever it is `alone`."""

    def __init__(self, arenas: Records[Arena], checkpoint: Checkpoint, setup: Setup) -> None:
        self._arenas, self._setup = arenas, setup
        self.learner = Learner(_aligned(*SHAPE), _aligned(*SHAPE), checkpoint.spread.copy())
        self.learner.weights[:] = checkpoint.weights
        notes = Notes(
            new_records(Decision, MOST_DECISIONS),
            new_records(Choice, MOST_CHOICES),
            _aligned(MOST_CHOICES, WIDTH),
            _aligned(MOST_DECISIONS, WIDTH),
        )
        shuffles = new_records(loop.Shuffle, loop.KEPT_SHUFFLES)
        self.scratch = Scratch(notes, new_records(Later, MAX_SEATS), shuffles)

    @property
    def checkpoint(self) -> Checkpoint:
        """As it stands."""
        return Checkpoint(self.learner.weights, self.learner.spread)

    def practise(self, key: int, hands: int, entropy_bonus: float = 0.0) -> BatchResult:
        """Adds to the gradient, and takes no step."""
        stakes, alone, per_point = self._setup
        batch = HandBatch(
            key, hands, stakes, int(alone), per_point=per_point, entropy_bonus=entropy_bonus
        )
        return play_batch(self._arenas, self.learner, batch, self.scratch)

    def evaluate(self, key: int, hands: int) -> BatchResult:
        """Whole games at its best, until so many hands have been played."""
        batch = HandBatch(key, hands, self._setup.stakes, alone=1, is_exam=1)
        return play_batch(self._arenas, self.learner, batch, self.scratch)

    def learn(self, lesson: ReplicaRound) -> None:
        """Learns from the lesson's hands."""
        batches = -(-lesson.hands // _BATCH_HANDS)
        for batch in range(batches):
            hands = (lesson.hands + batch) // batches
            self.practise(subkey(lesson.key, batch), hands, lesson.entropy_bonus)
            take_step(self.learner, lesson.rate)
