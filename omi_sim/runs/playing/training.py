"""What a worker does for a training."""

import math

from omi_sim.engine.loop import take_seat
from omi_sim.engine.state import Arena
from omi_sim.learning.gradient import take_step
from omi_sim.learning.practice import play_batch
from omi_sim.learning.schedule import CALIBRATION_HANDS
from omi_sim.learning.trainer import Trainer
from omi_sim.records import overlay
from omi_sim.runs.playing.matches import LoadedPlan, MatchInPlay
from omi_sim.runs.tasks import IN_TRAINING, Calibrate, Learn, ReplicaResult


def survey(loaded: LoadedPlan, task: Calibrate) -> float:
    """What a point must count for, so that a hand's outcome has a size of 1 under any rules."""
    match, trainer = _trainer(loaded, task)
    with match.blamed(can_replay=False):
        marks = trainer.practise(task.key, CALIBRATION_HANDS)
    return 1 / math.sqrt(marks.squares / marks.hands) if marks.squares else 1.0


def learn(loaded: LoadedPlan, task: Learn) -> ReplicaResult:
    """The lesson's exam, and then its hands."""
    match, trainer = _trainer(loaded, task)
    if task.lesson.evaluation_hands or task.setup.alone:
        line_up, arena = loaded.plan.line_ups[task.line_up], overlay(Arena, match.arenas)
        opponent = loaded.player(line_up.bots[-1]).join(arena)
        for seat in range(line_up.players):
            take_seat(arena, seat, len(line_up.bots) - 1, opponent)
    with match.blamed(can_replay=False):
        exam = trainer.evaluate(task.lesson.evaluation_key, task.lesson.evaluation_hands)
        trainer.learn(task.lesson)
    return ReplicaResult(trainer.checkpoint, exam.games, exam.wins)


def _trainer(loaded: LoadedPlan, task: Calibrate | Learn) -> tuple[MatchInPlay, Trainer]:
    play_batch.load()
    take_step.load()
    match = MatchInPlay(loaded, task.line_up, task.match)
    overlay(Arena, match.arenas).game = IN_TRAINING
    return match, Trainer(match.arenas, task.checkpoint, task.setup)
