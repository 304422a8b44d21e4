"""Workers do these two tasks for a training."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from omi_sim.engine.state import Arena
from omi_sim.learning.checkpoint import Checkpoint
from omi_sim.learning.schedule import CALIBRATION_HANDS, ReplicaRound, Setup
from omi_sim.records import overlay
from omi_sim.runs.faults import IN_TRAINING

if TYPE_CHECKING:
    from omi_sim.learning.trainer import Trainer
    from omi_sim.runs.playing.matches import LoadedPlan, MatchInPlay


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
class Calibrate(_TrainingTask):
    """Returns the reward for a point that gives a hand's outcome a size of 1 under these rules."""

    key: int

    def run(self, loaded: "LoadedPlan") -> float:
        match, trainer = self._trainer(loaded)
        with match.blamed(can_replay=False):
            played = trainer.practise(self.key, CALIBRATION_HANDS)
        return 1 / math.sqrt(played.squares / played.hands) if played.squares else 1.0


class ReplicaResult(NamedTuple):
    """This is what a replica knows after a round, and how its evaluation before the round went."""

    checkpoint: Checkpoint
    games: int
    wins: int


@dataclass(frozen=True)
class Learn(_TrainingTask):
    """Takes one replica through a round. Its opponent is the last bot of the line-up."""

    round: ReplicaRound

    def run(self, loaded: "LoadedPlan") -> ReplicaResult:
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
        return ReplicaResult(trainer.checkpoint, evaluation.games, evaluation.wins)
