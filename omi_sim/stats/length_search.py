"""Searches for the target at which a variant's games have some length, usually the base game's."""

from typing import NamedTuple

from omi_sim.engine.step import score_step
from omi_sim.game.rules import SWITCHES, Rules
from omi_sim.runs.plan import Matching

# Shares of that length. A pilot is noisy, so it must come nearer than the promised 2%.
LENGTH_PROMISED = 0.02
_ALREADY_THE_SAME = 0.015
_NEAR_ENOUGH = 0.004
_MOST_UNFINISHED = 0.01
_MOST_TRIALS = 14
_HIGHEST_TARGET = SWITCHES["target"]["values"][-1]


class Trial(NamedTuple):
    """How some pilot games went."""

    length: float
    unfinished: float


class LengthSearch:
    """Ask `next_target`, play it, `record` the trial, and repeat until there is no next target."""

    def __init__(self, rules: Rules, goal: Trial, as_given: Trial) -> None:
        self._rules = rules
        self._goal = goal
        self._trials = {rules.target: as_given}
        self._step = score_step(rules.as_view())  # a target between two multiples adds nothing

    def record(self, target: int, trial: Trial) -> None:
        """Notes a pilot's result."""
        self._trials[target] = trial

    def _miss(self, target: int) -> float:
        return abs(self._trials[target].length / self._goal.length - 1)

    def _settled_at_once(self) -> Matching | None:
        if self._goal.unfinished > _MOST_UNFINISHED:
            return "impossible"
        return "same" if self._miss(self._rules.target) <= _ALREADY_THE_SAME else None

    def next_target(self) -> int | None:
        """Length grows with the target, so this interpolates between the nearest on each side."""
        near_enough = min(map(self._miss, self._trials)) <= _NEAR_ENOUGH
        if self._settled_at_once() or near_enough or len(self._trials) >= _MOST_TRIALS:
            return None
        goal, step = self._goal.length, self._step
        lengths = {target: trial.length for target, trial in self._trials.items()}
        short = max((target for target in lengths if lengths[target] < goal), default=0)
        long = min((target for target in lengths if lengths[target] > goal), default=0)
        if not long:
            guess = short * max(goal / lengths[short], 1 + len(lengths) ** 2 / 100)
        elif not short:
            guess = long * min(goal / lengths[long], 1 / (1 + len(lengths) ** 2 / 100))
        elif len(lengths) < _MOST_TRIALS // 3:
            guess = short + (long - short) * (goal - lengths[short]) / (
                lengths[long] - lengths[short]
            )
        else:  # far from linear, as when a game is a hand or two long
            guess = (short + long) / 2
        first = -(-short // step) + 1
        last = -(-long // step) - 1 if long else _HIGHEST_TARGET // step
        return min(max(round(guess / step), first), last) * step if first <= last else None

    def outcome(self) -> tuple[Matching, int | None]:
        """What was found, and the target if it is a new one."""
        if settled := self._settled_at_once():
            return settled, None
        best = min(self._trials, key=self._miss)
        if self._miss(best) > LENGTH_PROMISED or self._trials[best].unfinished > _MOST_UNFINISHED:
            return "impossible", None
        return ("same", None) if best == self._rules.target else ("matched", best)
