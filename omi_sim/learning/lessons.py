"""Takes a pupil through a lesson: a batch of hands, a step, and again."""

import math

import numpy as np

from omi_sim.engine import loop
from omi_sim.engine.state import Arena
from omi_sim.game.rng import subkey
from omi_sim.game.view import MAX_SEATS
from omi_sim.learning.decisions import MOST_CHOICES, MOST_DECISIONS, Choice, Decision, Notes
from omi_sim.learning.gradient import Pupil, take_step
from omi_sim.learning.knowledge import SHAPE, Knowledge
from omi_sim.learning.practice import Desk, Drill, Later, Marks, practise
from omi_sim.learning.syllabus import Course, Lesson
from omi_sim.records import Records, new_records
from omi_sim.vectors import WIDTH

_BATCH_HANDS = 256
_CACHE_LINE = 64


def _aligned(*shape: int) -> np.ndarray:
    """Zeros, with no row across two cache lines."""
    memory = np.zeros(4 * math.prod(shape) + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start - _CACHE_LINE].view(np.float32).reshape(shape)


class Classroom:
    """A pupil at an arena. In a course that has it alone, and in exams, the seated bots play."""

    def __init__(self, arenas: Records[Arena], knowledge: Knowledge, course: Course) -> None:
        self._arenas, self._course = arenas, course
        self.pupil = Pupil(_aligned(*SHAPE), _aligned(*SHAPE), knowledge.spread.copy())
        self.pupil.weights[:] = knowledge.weights
        notes = Notes(
            new_records(Decision, MOST_DECISIONS),
            new_records(Choice, MOST_CHOICES),
            _aligned(MOST_CHOICES, WIDTH),
            _aligned(MOST_DECISIONS, WIDTH),
        )
        shuffles = new_records(loop.Shuffle, loop.KEPT_SHUFFLES)
        self.desk = Desk(notes, new_records(Later, MAX_SEATS), shuffles)

    @property
    def knowledge(self) -> Knowledge:
        """As it stands."""
        return Knowledge(self.pupil.weights, self.pupil.spread)

    def practise(self, key: int, hands: int, curiosity: float = 0.0) -> Marks:
        """Adds to the gradient, and takes no step."""
        stakes, alone, per_point = self._course
        drill = Drill(key, hands, stakes, int(alone), 0, per_point, curiosity)
        return practise(self._arenas, self.pupil, drill, self.desk)

    def examine(self, key: int, hands: int) -> Marks:
        """Whole games at its best, until so many hands have been played."""
        drill = Drill(key, hands, self._course.stakes, 1, 1, 0.0, 0.0)
        return practise(self._arenas, self.pupil, drill, self.desk)

    def study(self, lesson: Lesson) -> None:
        """Learns from the lesson's hands."""
        batches = -(-lesson.hands // _BATCH_HANDS)
        for batch in range(batches):
            hands = (lesson.hands + batch) // batches
            self.practise(subkey(lesson.key, batch), hands, lesson.curiosity)
            take_step(self.pupil, lesson.rate)
