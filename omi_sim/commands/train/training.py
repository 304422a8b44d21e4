"""Trains players side by side: hands each round's replicas to the workers, and averages them.

`train` and `compare --train` both use this.
"""

import hashlib
import math
import time
import warnings
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from omi_sim.engine.state import Arena
from omi_sim.errors import OmiWarning
from omi_sim.game.rng import subkey
from omi_sim.game.rules import Rules
from omi_sim.learning import schedule
from omi_sim.learning.checkpoint import Checkpoint
from omi_sim.learning.facts import stakes_under
from omi_sim.learning.network import has_race_facts
from omi_sim.learning.player_file import pack, unpack
from omi_sim.learning.schedule import FOR_POINTS, FOR_THE_WIN, ReplicaRound, Setup, TrainingSchedule
from omi_sim.learning.win_chance import first_model, pace_of
from omi_sim.native import cache
from omi_sim.records import overlay
from omi_sim.runs.plan import BASE
from omi_sim.runs.progress import Progress
from omi_sim.runs.runner import Runner, Status
from omi_sim.runs.tasks import IN_TRAINING
from omi_sim.version import digest_of, modules_behind

if TYPE_CHECKING:
    from omi_sim.learning.trainer import MinibatchResult, Trainer
    from omi_sim.runs.playing.matches import LoadedPlan, MatchInPlay

_SHUFFLES = 4  # as in `Purpose`
_SPARE_TRAININGS = 2
_SECONDS_FOR_AN_ESTIMATE = 5.0  # the first rounds hold evaluations, which makes them slow
_LONG_SECONDS = 180


@dataclass(frozen=True)
class Training:
    """A training makes one player. It is evaluated against the last bot of the main line-up.

    A training with no `file` belongs to a comparison. It is not evaluated, and later runs may reuse
    its player.
    """

    name: str
    budget: int  # of hands
    file: str = ""
    alone: bool = False  # whether it also learns among copies of that bot, in place of self-play
    start: str | None = None  # the packed weights to start from
    start_argument: str = ""  # the BOT that they came from
    knows_rules: bool = False  # whether that bot learned these very rules
    match: str = BASE  # the title of the rules that it learns
    salt: int = 0  # gives it other random numbers than the run's other trainings
    method: int = FOR_POINTS  # which is that of the runs that do not say

    def key(self, seed: int) -> int:
        """Returns the key from which all of its random numbers are derived."""
        key = subkey(seed, _SHUFFLES)
        return subkey(key, self.salt) if self.salt else key


class Evaluation(NamedTuple):
    """An evaluation shows how a player did after it had learned from so many hands."""

    hands: int
    games: int
    wins: int


@dataclass(frozen=True)
class TrainingState:
    """A training that is under way has a `checkpoint`, and a finished one a packed `player`."""

    method: int
    per_point: float | None = None  # gives a hand's points a size of 1, once `_Calibrate` has run
    rounds: int = 0
    hands: int = 0
    seconds: float = 0.0
    curve: tuple[Evaluation, ...] = ()
    checkpoint: Checkpoint | None = None
    player: str | None = None

    @property
    def is_reused(self) -> bool:
        """A reused player was trained by an earlier run."""
        return self.player is not None and not self.rounds

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"checkpoint": self.checkpoint and self.checkpoint.as_text()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "TrainingState":
        """Reads back `to_json`. It drops another method's checkpoint, whose shape may differ."""
        is_ours = stored["checkpoint"] and stored["method"] in (FOR_POINTS, FOR_THE_WIN)
        checkpoint = Checkpoint.from_text(stored["checkpoint"]) if is_ours else None
        curve = tuple(Evaluation(*each) for each in stored["curve"])
        return replace(cls(**stored), checkpoint=checkpoint, curve=curve)


@dataclass(frozen=True)
class TrainingProgress(Progress):
    trainings: dict[str, TrainingState] = field(default_factory=dict)  # by name

    @property
    def holds_work(self) -> bool:
        return super().holds_work or any(each.hands for each in self.trainings.values())


_WithTrainings = TypeVar("_WithTrainings", bound=TrainingProgress)


@dataclass(frozen=True)
class _TrainingTask:
    """A training's task starts from a checkpoint, under the rules of one of the plan's matches."""

    line_up: int
    match: int
    checkpoint: Checkpoint
    setup: Setup

    def _trainer(self, loaded: "LoadedPlan") -> "tuple[MatchInPlay, Trainer]":
        from omi_sim.learning.gradient import take_step
        from omi_sim.learning.trainer import Trainer, play_minibatch
        from omi_sim.runs.playing.matches import MatchInPlay

        play_minibatch.load()
        take_step.load()
        match = MatchInPlay(loaded, self.line_up, self.match)
        overlay(Arena, match.arenas).game = IN_TRAINING
        return match, Trainer(match.arenas, self.checkpoint, self.setup)


@dataclass(frozen=True)
class _Calibrate(_TrainingTask):
    """Plays some hands without learning, which shows how large the setup's reward is."""

    key: int

    def run(self, loaded: "LoadedPlan") -> "MinibatchResult":
        match, trainer = self._trainer(loaded)
        with match.blamed(can_replay=False):
            return trainer.accumulate_gradient(self.key, schedule.CALIBRATION_HANDS)


class _ReplicaResult(NamedTuple):
    """This is what a replica knows after a round, and how its evaluation before the round went."""

    checkpoint: Checkpoint
    games: int
    wins: int


@dataclass(frozen=True)
class _Learn(_TrainingTask):
    """Takes one replica through a round. Its opponent is the last bot of the line-up."""

    round: ReplicaRound

    def run(self, loaded: "LoadedPlan") -> _ReplicaResult:
        from omi_sim.engine.seats import take_seat

        match, trainer = self._trainer(loaded)
        if self.round.evaluation_hands or self.setup.alone:
            line_up, arena = loaded.plan.line_ups[self.line_up], overlay(Arena, match.arenas)
            opponent = loaded.player(line_up.bots[-1]).join(arena)
            for seat in range(line_up.players):
                take_seat(arena, seat, len(line_up.bots) - 1, opponent)
        with match.blamed(can_replay=False):
            evaluation = trainer.evaluate(self.round.evaluation_key, self.round.evaluation_hands)
            trainer.learn(self.round)
        return _ReplicaResult(trainer.checkpoint, evaluation.games, evaluation.wins)


def _cache_key(runner: Runner[Any, Any], rules: Rules, training: Training, key: int) -> str | None:
    """Hashes all that decides a player, or returns None if a change to that could go unnoticed."""
    scoring = None
    if rules.scoring:  # only its fingerprint covers the helpers that it has from installed packages
        fingerprint = runner.progress.fingerprints.get(str(runner.plan.index_of(rules.scoring)))
        if fingerprint is None:
            return None
        scoring = rules.scoring.digest, fingerprint.partition(":")[2]
    learning = modules_behind("omi_sim.learning.trainer", "omi_sim.plugins.compiling.scorer")
    source = digest_of({*learning, __name__, pack.__module__})
    origin = source, training.method, rules.as_dict(), scoring, training.budget, key
    return "player-" + hashlib.sha256(ascii(origin).encode()).hexdigest()


def kept_player(key: str) -> str | None:
    packed = cache.load(key)
    return packed.decode() if packed else None


def keep_player(key: str, packed: str) -> None:
    """Saves a player's packed weights in the cache, if that can be written."""
    cache.save(key, packed.encode())


class _ActiveTraining:
    """This is one training in progress. `state` is replaced whole, so Ctrl-C cannot tear it."""

    def __init__(self, runner: Runner[Any, _WithTrainings], training: Training) -> None:
        plan, self._runner, self.training = runner.plan, runner, training
        ((self._line_up, self._match),) = plan.places["main", training.match]
        rules = plan.line_ups[self._line_up].matches[self._match].rules
        self._rules = rules.as_view()
        self._start = unpack(training.start) if training.start else None
        key = training.key(plan.seed)
        self._cache_key = None if training.file else _cache_key(runner, rules, training, key)
        self._schedule = TrainingSchedule(
            key, training.budget, training.knows_rules, training.method
        )
        self.state = self._first_state(runner.progress.trainings.get(training.name))
        self._futures: list[Future[Any]] = []
        self._since = 0.0

    def _first_state(self, saved: TrainingState | None) -> TrainingState:
        method = self.training.method
        if saved and (saved.method == method or saved.player):
            return saved
        if saved:
            message = f"another version began to train {self.training.name}, so it starts again"
            warnings.warn(message, OmiWarning, stacklevel=1)
        if self._cache_key and (kept := kept_player(self._cache_key)):
            return TrainingState(method, hands=self.training.budget, player=kept)
        key = self._schedule.weights_key
        first = Checkpoint.at_start(key, self._rules, self._start, method == FOR_THE_WIN)
        return TrainingState(method, checkpoint=first)

    def submit(self) -> None:
        """Queues what comes next: the calibration, or a task for each replica of a round."""
        assert self.state.checkpoint is not None
        start = self._line_up, self._match, self.state.checkpoint
        stakes = stakes_under(self._rules)
        self._since = time.perf_counter()
        if self.state.per_point is None:
            setup = Setup(stakes, alone=False, per_point=1.0)
            task = _Calibrate(*start, setup, self._schedule.calibration_key)
            self._futures = [self._runner.submit(task)]
            return
        setup = Setup(stakes, self.training.alone, self.state.per_point)
        rounds = self._schedule.replica_rounds(self.state.rounds)
        if not self.training.file:
            rounds = [each._replace(evaluation_hands=0) for each in rounds]
        self._futures = [self._runner.submit(_Learn(*start, setup, each)) for each in rounds]

    def collect(self, not_before: float) -> None:
        """Waits for what it queued, and adds that. Another training has counted earlier time."""
        results = list(map(self._runner.wait_for, self._futures))
        if self.state.per_point is None:
            self._add_calibration(results[0])
        else:
            self._add_round(results, time.perf_counter() - max(self._since, not_before))
        if self._cache_key and self.state.player:
            keep_player(self._cache_key, self.state.player)

    def _add_calibration(self, played: "MinibatchResult") -> None:
        """Sets the reward's size, and gives a new win model the pace of these rules."""
        start, checkpoint = self._start, self.state.checkpoint
        assert checkpoint is not None
        if start and self.training.knows_rules and has_race_facts(start.weights):
            checkpoint = checkpoint._replace(win_model=start.win_model)
        elif has_race_facts(checkpoint.weights):
            pace = pace_of(self._rules.sides, played.hands, played.squares, played.best_scores)
            checkpoint = checkpoint._replace(win_model=first_model(pace))
        per_point = 1 / math.sqrt(played.squares / played.hands) if played.squares else 1.0
        self.state = replace(self.state, per_point=per_point, checkpoint=checkpoint)

    def _add_round(self, replicas: list[_ReplicaResult], seconds: float) -> None:
        before, rounds = self.state, self.state.rounds + 1
        games, wins = sum(x.games for x in replicas), sum(x.wins for x in replicas)
        checkpoint = Checkpoint.mean_of([replica.checkpoint for replica in replicas])
        is_done = rounds > self._schedule.rounds
        self.state = replace(
            before,
            rounds=rounds,
            hands=self._schedule.hands_before(rounds),
            seconds=before.seconds + seconds,
            curve=(*before.curve, Evaluation(before.hands, games, wins)) if games else before.curve,
            checkpoint=None if is_done else checkpoint,
            player=pack(checkpoint.finished(self._rules, self._start)) if is_done else None,
        )


def train_players(
    runner: Runner[Any, _WithTrainings], trainings: Sequence[Training]
) -> dict[str, str]:
    """Does what is left of the trainings, and returns each player's packed weights by its name."""
    unbegun = (_ActiveTraining(runner, training) for training in trainings)
    active: deque[_ActiveTraining] = deque()

    def go_on(each: _ActiveTraining) -> None:
        if each.state.player is None:  # this comes first, so that no worker waits for a checkpoint
            each.submit()
            active.append(each)
        states = runner.progress.trainings | {each.training.name: each.state}
        runner.keep(replace(runner.progress, trainings=states))

    def begin_more() -> None:
        # Only enough to keep the workers busy, since every checkpoint holds all that are under way.
        while len(active) < runner.pool.size + _SPARE_TRAININGS and (each := next(unbegun, None)):
            go_on(each)

    if runner.plan.scorings:
        runner.prepare()  # for their fingerprints
    begin_more()
    runner.prepare()  # the other workers compile meanwhile
    collected = 0.0
    while active:
        each = active.popleft()
        each.collect(not_before=collected)
        collected = time.perf_counter()
        go_on(each)
        begin_more()
        _show_progress(runner, trainings)
    return {name: state.player or "" for name, state in runner.progress.trainings.items()}


def _show_progress(runner: Runner[Any, _WithTrainings], trainings: Sequence[Training]) -> None:
    states = list(runner.progress.trainings.values())
    hands, seconds = sum(x.hands for x in states), sum(x.seconds for x in states)
    learned_here = sum(state.hands for state in states if not state.is_reused)
    if not learned_here:
        return
    budget = sum(training.budget for training in trainings)
    seconds_left = seconds * (budget - hands) / learned_here
    if seconds >= _SECONDS_FOR_AN_ESTIMATE and seconds_left > _LONG_SECONDS:
        kept = "After Ctrl-C it can be resumed"
        if not runner.folder:
            kept = "With no `out` folder, an interrupt loses all of it"
        advice = f"{kept}; --budget asks for fewer."
        runner.observer.takes_long(f"Learning from {budget:,} hands", seconds_left, advice)
    text = f"learned from {hands:,} of {budget:,} hands"
    if len(trainings) == 1 and (last := states[0].curve[-1]).hands:
        text += f", won {last.wins / last.games:.0%} at its last evaluation"
    if hands < budget or all(state.player for state in states):
        runner.observer.advanced(Status(hands, budget, text, seconds_left))
