"""Trains a plan's players side by side: hands lessons to a pool, and averages what comes back."""

import dataclasses
import time
from concurrent.futures import Future

from omi_sim.game.rng import subkey
from omi_sim.learning.facts import stakes_under
from omi_sim.learning.knowledge import Knowledge
from omi_sim.learning.packing import pack, unpack
from omi_sim.learning.syllabus import METHOD, Course, Syllabus
from omi_sim.runs.plan import PURPOSES, Plan, Training
from omi_sim.runs.progress import Exam, Schooling
from omi_sim.runs.runner import Observer, Runner
from omi_sim.runs.tasks import Studied, Study, Survey
from omi_sim.runs.workers.pool import Pool, result_of


class _Trainee:
    """One training in progress. `schooling` is replaced whole, so an interrupt cannot tear it."""

    def __init__(self, plan: Plan, training: Training, saved: Schooling | None) -> None:
        self.name = training.name
        self._rules = plan.rules.as_view()
        self._alone = training.alone
        self._start = unpack(training.start) if training.start else None
        key = subkey(plan.seed, PURPOSES.index("training"))
        self._syllabus = Syllabus(key, training.budget)
        if saved is None or (saved.method != METHOD and not saved.player):
            first = Knowledge.at_start(self._syllabus.weights_key, self._start)
            saved = Schooling(METHOD, knowledge=first)
        self.schooling = saved

    def tasks(self) -> list[Survey] | list[Study]:
        """Those of its next round. There are none once it is finished."""
        knowledge, stakes = self.schooling.knowledge, stakes_under(self._rules)
        if knowledge is None:
            return list[Study]()
        if not self.schooling.per_point:
            return [Survey(0, 0, knowledge, Course(stakes, False, 1.0), self._syllabus.survey_key)]
        course = Course(stakes, self._alone, self.schooling.per_point)
        lessons = self._syllabus.lessons(self.schooling.rounds)
        return [Study(0, 0, knowledge, course, lesson) for lesson in lessons]

    def add_survey(self, per_point: float) -> None:
        self.schooling = dataclasses.replace(self.schooling, per_point=per_point)

    def add_round(self, lanes: list[Studied], seconds: float) -> None:
        before, rounds = self.schooling, self.schooling.rounds + 1
        exam = Exam(before.hands, sum(x.games for x in lanes), sum(x.wins for x in lanes))
        knowledge = Knowledge.mean_of([lane.knowledge for lane in lanes])
        is_done = rounds > self._syllabus.rounds
        self.schooling = dataclasses.replace(
            before,
            rounds=rounds,
            hands=self._syllabus.hands_before(rounds),
            seconds=before.seconds + seconds,
            curve=(*before.curve, exam) if exam.games else before.curve,
            knowledge=None if is_done else knowledge,
            player=pack(knowledge.finished(self._rules, self._start)) if is_done else None,
        )


def train_players(runner: Runner, pool: Pool, observer: Observer) -> dict[str, Schooling]:
    """Does what is left of the plan's trainings. A plugin's fault comes out as `PlayFaultError`."""
    plan, saved = runner.plan, runner.progress.trainings
    trainees = [_Trainee(plan, training, saved.get(training.name)) for training in plan.trainings]

    def submit() -> "dict[_Trainee, list[Future[object]]]":
        tasks = {trainee: trainee.tasks() for trainee in trainees}
        return {
            t: [pool.submit(runner.job, each) for each in own] for t, own in tasks.items() if own
        }

    pending = submit()
    runner.prepare(pool, observer)  # the other workers compile meanwhile
    try:
        while pending:
            started = time.perf_counter()
            results = {t: [result_of(each, pool) for each in own] for t, own in pending.items()}
            seconds = (time.perf_counter() - started) / len(results)
            for trainee, lanes in results.items():
                if trainee.schooling.per_point:
                    trainee.add_round(lanes, seconds)
                else:
                    trainee.add_survey(*lanes)
            pending = submit()  # first, so that the workers do not wait for a checkpoint
            runner.keep_trainings({trainee.name: trainee.schooling for trainee in trainees})
            observer.trained(plan, runner.progress)
    finally:
        runner.checkpoint()
    return runner.progress.trainings
