"""Finds the target at which a variant's games have a given length, by playing pilot games."""

import dataclasses
from typing import NamedTuple

from omi_sim.engine.step import has_target, score_step
from omi_sim.game.rules import SWITCHES, Rules
from omi_sim.runs.plan import BASE, Match, Matching, Plan, line_ups_for
from omi_sim.runs.progress import Progress
from omi_sim.runs.rounds import Rounds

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


def _try_out(plan: Plan, matches: list[Match], rounds: Rounds) -> dict[str, Trial]:
    """Pilots have shuffles of their own, so that the targets owe nothing to the games reported."""
    line_ups = line_ups_for("pilot", plan.line_ups[0].bots, matches)
    options = dataclasses.replace(plan.options, streams={})
    pilot = dataclasses.replace(
        plan, games=options.pilot_games, line_ups=tuple(line_ups), options=options, metrics=()
    )

    def summarise(progress: Progress) -> dict[str, list[float]]:
        trials = {}
        for line_up, done in zip(line_ups, progress.line_ups, strict=True):
            for index, match in enumerate(line_up.matches):
                sums = done.tally[f"{index}/games"][0]
                hands, unfinished, games = map(sums.total, ("hands", "unfinished", "games"))
                trials[match.name] = [hands / games, unfinished / games]
        return trials

    name = "pilots: " + "; ".join(f"{match.name} to {match.rules.target}" for match in matches)
    return {match: Trial(*trial) for match, trial in rounds.play(name, pilot, summarise).items()}


def with_matched_lengths(plan: Plan, rounds: Rounds) -> Plan:
    """With the pending targets found, and under --match-length the base's. All search at once."""
    hands = plan.options.match_length
    pending = {v.name: v.rules for v in plan.variants if v.matching == "pending"}
    as_given = [Match(name, rules) for name, rules in ({BASE: plan.rules} | pending).items()]
    first = _try_out(plan, as_given, rounds)
    if hands and has_target(plan.rules.as_view()):
        pending = {BASE: plan.rules} | pending
    goal = Trial(hands, 0.0) if hands else first[BASE]
    searches = {name: LengthSearch(rules, goal, first[name]) for name, rules in pending.items()}
    while targets := {name: t for name, search in searches.items() if (t := search.next_target())}:
        matches = [
            Match(name, pending[name].changed({"target": t}), True) for name, t in targets.items()
        ]
        for name, trial in _try_out(plan, matches, rounds).items():
            searches[name].record(targets[name], trial)
    found = {name: search.outcome() for name, search in searches.items()}
    for name, (matching, _) in found.items():
        if hands and matching == "same":  # it still needs a second row, against the base's second
            found[name] = "matched", pending[name].target
    variants = []
    for variant in plan.variants:
        matching, target = found.get(variant.name, (variant.matching, None))
        variants.append(dataclasses.replace(variant, matching=matching, matched_target=target))
    base_target = found[BASE][1] if BASE in found else None
    return dataclasses.replace(plan, variants=tuple(variants), base_target=base_target)
