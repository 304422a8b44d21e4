"""Trains a plan's players side by side: hands rounds to a pool, and averages what comes back."""

import dataclasses
import hashlib
import time
import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future

from omi_sim.errors import OmiWarning
from omi_sim.game.rules import Rules
from omi_sim.learning.checkpoint import Checkpoint
from omi_sim.learning.facts import stakes_under
from omi_sim.learning.player_file import pack, unpack
from omi_sim.learning.schedule import METHOD, Setup, TrainingSchedule
from omi_sim.native import cache
from omi_sim.runs.plan import Plan, Training
from omi_sim.runs.progress import Evaluation, TrainingProgress
from omi_sim.runs.runner import Observer, Runner
from omi_sim.runs.tasks import Calibrate, Job, Learn, ReplicaResult
from omi_sim.runs.workers.pool import Pool, result_of
from omi_sim.version import source_digest

_SPARE_TRAININGS = 2


class _ActiveTraining:
    """One training in progress. `progress` is replaced whole, so an interrupt cannot tear it."""

    def __init__(self, plan: Plan, training: Training, saved: TrainingProgress | None) -> None:
        self.name = training.name
        (self._where,) = plan.places["main", training.match]  # its line-up and match
        rules = plan.line_ups[self._where[0]].matches[self._where[1]].rules
        self._rules = rules.as_view()
        self._alone = training.alone
        self._start = unpack(training.start) if training.start else None
        self._has_exams = bool(training.file)
        key = training.key(plan.seed)
        self._cache_key = None if training.file else cache_key(rules, training.budget, key)
        self._schedule = TrainingSchedule(key, training.budget, gentle=training.knows_rules)
        if saved and saved.method != METHOD and not saved.player:
            message = f"another version began to train {self.name}, so it starts again"
            warnings.warn(message, OmiWarning, stacklevel=1)
            saved = None
        if saved is None and self._cache_key and (kept := kept_player(self._cache_key)):
            saved = TrainingProgress(METHOD, hands=training.budget, player=kept)
        if saved is None:
            first = Checkpoint.at_start(self._schedule.weights_key, self._start)
            saved = TrainingProgress(METHOD, checkpoint=first)
        self.progress = saved
        self._futures: list[Future[object]] = []
        self._since = 0.0

    @property
    def is_finished(self) -> bool:
        return self.progress.player is not None

    def submit(self, pool: Pool, job: Job) -> None:
        """Queues what comes next: the survey, or a round's replica_rounds."""
        self._since = time.perf_counter()
        self._futures = [pool.submit(job, task) for task in self._tasks()]

    def _tasks(self) -> Iterator[Calibrate | Learn]:
        checkpoint, per_point = self.progress.checkpoint, self.progress.per_point
        assert checkpoint is not None
        stakes = stakes_under(self._rules)
        if per_point is None:
            setup = Setup(stakes, alone=False, per_point=1.0)
            yield Calibrate(*self._where, checkpoint, setup, self._schedule.calibration_key)
            return
        for planned in self._schedule.replica_rounds(self.progress.rounds):
            lesson = planned if self._has_exams else planned._replace(evaluation_hands=0)
            yield Learn(*self._where, checkpoint, Setup(stakes, self._alone, per_point), lesson)

    def collect(self, pool: Pool, not_before: float) -> None:
        """Waits for what it queued, and adds that. The time up to `not_before` is another's."""
        results = [result_of(future, pool) for future in self._futures]
        if self.progress.per_point is None:
            self.progress = dataclasses.replace(self.progress, per_point=results[0])
        else:
            self._add_round(results, time.perf_counter() - max(self._since, not_before))
        if self._cache_key and self.progress.player:
            keep_player(self._cache_key, self.progress.player)

    def _add_round(self, lanes: list[ReplicaResult], seconds: float) -> None:
        before, rounds = self.progress, self.progress.rounds + 1
        exam = Evaluation(before.hands, sum(x.games for x in lanes), sum(x.wins for x in lanes))
        checkpoint = Checkpoint.mean_of([lane.checkpoint for lane in lanes])
        is_done = rounds > self._schedule.rounds
        self.progress = dataclasses.replace(
            before,
            rounds=rounds,
            hands=self._schedule.hands_before(rounds),
            seconds=before.seconds + seconds,
            curve=(*before.curve, exam) if exam.games else before.curve,
            checkpoint=None if is_done else checkpoint,
            player=pack(checkpoint.finished(self._rules, self._start)) if is_done else None,
        )


def train_players(runner: Runner, pool: Pool, observer: Observer) -> dict[str, TrainingProgress]:
    """Does what is left of the plan's trainings. A plugin's fault comes out as `PlayFaultError`."""
    plan, saved = runner.plan, runner.progress.trainings
    unbegun = (_ActiveTraining(plan, each, saved.get(each.name)) for each in plan.trainings)
    active: deque[_ActiveTraining] = deque()

    def note(training: _ActiveTraining) -> None:
        runner.keep_trainings(runner.progress.trainings | {training.name: training.progress})

    def begin_more() -> None:
        # Only enough to keep the workers busy, since every checkpoint holds all that are under way.
        while len(active) < pool.size + _SPARE_TRAININGS and (training := next(unbegun, None)):
            if training.is_finished:
                note(training)
            else:
                training.submit(pool, runner.job)
                active.append(training)

    begin_more()
    runner.prepare(pool, observer)  # the other workers compile meanwhile
    collected = 0.0
    try:
        while active:
            training = active.popleft()
            training.collect(pool, not_before=collected)
            collected = time.perf_counter()
            if not training.is_finished:  # first, so that no worker waits for a checkpoint
                training.submit(pool, runner.job)
                active.append(training)
            note(training)
            begin_more()
            observer.trained(plan, runner.progress)
    finally:
        runner.checkpoint()
    return runner.progress.trainings


def cache_key(rules: Rules, budget: int, chance: int) -> str:
    """Of the player that self-play makes from these. `chance` is the training's key."""
    source = source_digest("omi_sim.learning.trainer", "omi_sim.plugins.compiling.scorer")
    origin = source, METHOD, rules.as_dict(), rules.scoring and rules.scoring.digest
    return "player-" + hashlib.sha256(ascii((*origin, budget, chance)).encode()).hexdigest()


def kept_player(key: str) -> str | None:
    """Its packed weights, if they are there."""
    packed = cache.load(key)
    return packed.decode() if packed else None


def keep_player(key: str, packed: str) -> None:
    """If there is somewhere to keep it."""
    cache.save(key, packed.encode())
