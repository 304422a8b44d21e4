"""What a worker does for a training."""

import math

from omi_sim.engine.loop import take_seat
from omi_sim.engine.state import Arena
from omi_sim.learning.gradient import take_step
from omi_sim.learning.lessons import Classroom
from omi_sim.learning.practice import practise
from omi_sim.learning.syllabus import SURVEY_HANDS
from omi_sim.records import overlay
from omi_sim.runs.playing.batches import Loaded, MatchInPlay
from omi_sim.runs.tasks import Studied, Study, Survey


def survey(loaded: Loaded, task: Survey) -> float:
    """What a point must count for, so that a hand's outcome has a size of 1 under any rules."""
    match, classroom = _classroom(loaded, task)
    with match.blamed(can_replay=False):
        marks = classroom.practise(task.key, SURVEY_HANDS)
    return 1 / math.sqrt(marks.squares / marks.hands) if marks.squares else 1.0


def study(loaded: Loaded, task: Study) -> Studied:
    """The lesson's exam, and then its hands."""
    match, classroom = _classroom(loaded, task)
    line_up, arena = loaded.plan.line_ups[task.line_up], overlay(Arena, match.arenas)
    opponent = loaded.player(line_up.bots[-1]).join(arena)
    for seat in range(line_up.players):
        take_seat(arena, seat, len(line_up.bots) - 1, opponent)
    with match.blamed(can_replay=False):
        exam = classroom.examine(task.lesson.exam_key, task.lesson.exam_hands)
        classroom.study(task.lesson)
    return Studied(classroom.knowledge, exam.games, exam.wins)


def _classroom(loaded: Loaded, task: Survey | Study) -> tuple[MatchInPlay, Classroom]:
    practise.load()
    take_step.load()
    match = MatchInPlay(loaded, task.line_up, task.match)
    return match, Classroom(match.arenas, task.knowledge, task.course)
