"""Finds the target at which a variant's games have a given length, by playing pilot games."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from omi_sim.commands.compare.panel import line_ups_for
from omi_sim.commands.compare.variants import Matching
from omi_sim.commands.running import describe
from omi_sim.engine.step import has_target, score_step
from omi_sim.game.rules import SWITCHES, Rules
from omi_sim.runs.plan import BASE, Match
from omi_sim.runs.progress import Progress
from omi_sim.runs.runner import Runner
from omi_sim.runs.tasks import PlayFaultError

if TYPE_CHECKING:
    from omi_sim.commands.compare.plan import ComparePlan, CompareProgress

CompareRunner: TypeAlias = "Runner[ComparePlan, CompareProgress]"

# These are shares of the wanted length. A pilot is noisy, so it must come nearer than is promised.
LENGTH_PROMISED = 0.02
_ALREADY_THE_SAME = 0.015
_NEAR_ENOUGH = 0.004
_MOST_UNFINISHED = 0.01
_MOST_TRIALS = 14
_HIGHEST_TARGET = SWITCHES["target"]["values"][-1]


class Trial(NamedTuple):
    """A trial gives the mean hands of some pilot games, and the share of them that did not end."""

    length: float
    unfinished: float


class LengthSearch:
    """Searches for one variant's target.

    Ask for `next_target`, play it and `record` the trial, until there is no next target.
    """

    def __init__(self, rules: Rules, goal: Trial, as_given: Trial) -> None:
        self._rules = rules
        self._goal = goal
        self._trials = {rules.target: as_given}
        self._step = score_step(rules.as_view())  # a target between two multiples adds nothing

    def record(self, target: int, trial: Trial) -> None:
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
        """Returns how the search came out, and the target if it is a new one."""
        if settled := self._settled_at_once():
            return settled, None
        best = min(self._trials, key=self._miss)
        if self._miss(best) > LENGTH_PROMISED or self._trials[best].unfinished > _MOST_UNFINISHED:
            return "impossible", None
        return ("same", None) if best == self._rules.target else ("matched", best)


@dataclass(frozen=True)
class PilotRound:
    """A round of pilot games has its `outcome` by match, or else says how far it has come."""

    outcome: dict[str, Trial] | None = None
    unfinished: Progress | None = None


class _PilotRunner(Runner["ComparePlan", Progress]):
    """Plays one round of pilot games, and saves it within the comparison's progress."""

    games_noun = "pilot games"
    on_interrupt = "They only find the targets, so Ctrl-C before their end gives no results"

    def __init__(self, run: CompareRunner, name: str, matches: list[Match]) -> None:
        line_ups = tuple(line_ups_for("pilot", run.plan.line_ups[0].bots, matches))
        options = replace(run.plan.options, streams={})
        plan = replace(
            run.plan, games=options.pilot_games, line_ups=line_ups, options=options, metrics=()
        )
        progress = run.progress.rounds.get(name, PilotRound()).unfinished or Progress.at_start(plan)
        super().__init__(plan, progress, lambda: run.pool, run.observer)
        self._run, self._name = run, name

    def _save(self) -> None:
        if self.is_complete:
            state = PilotRound(outcome=self._trials())
        else:
            state = PilotRound(unfinished=self.progress)
        run = self._run
        run.progress = replace(run.progress, rounds=run.progress.rounds | {self._name: state})
        run.checkpoint()

    def _trials(self) -> dict[str, Trial]:
        trials = {}
        for line_up, done in zip(self.plan.line_ups, self.progress.line_ups, strict=True):
            for index, match in enumerate(line_up.matches):
                sums = done.tally[f"{index}/games"][0]
                hands, unfinished, games = map(sums.total, ("hands", "unfinished", "games"))
                trials[match.name] = Trial(hands / games, unfinished / games)
        return trials


def _try_out(run: CompareRunner, matches: list[Match]) -> dict[str, Trial]:
    """Plays a round of pilot games, unless the run has saved its outcome already.

    The round's name says all that sets it apart. So if a later version searches in another way, it
    plays its own rounds and never mistakes them for saved ones.
    """
    name = "pilots: " + "; ".join(f"{match.name} to {match.rules.target}" for match in matches)
    while (outcome := run.progress.rounds.get(name, PilotRound()).outcome) is None:
        pilots = _PilotRunner(run, name, matches)
        try:
            pilots.play_games()
        except PlayFaultError as fault:
            raise describe(fault, pilots.plan, None, repeat_with=run.plan) from None
        pilots.checkpoint()
    return outcome


def with_matched_lengths(run: CompareRunner) -> "ComparePlan":
    """Returns the plan with each pending target found, and under --match-length the base's too.

    All the searches advance together. Pilots have shuffles of their own, so that the targets do not
    depend on the games that are reported.
    """
    plan = run.plan
    hands = plan.options.match_length
    pending = {v.name: v.rules for v in plan.variants if v.matching == "pending"}
    as_given = [Match(name, rules) for name, rules in ({BASE: plan.rules} | pending).items()]
    first = _try_out(run, as_given)
    if hands and has_target(plan.rules.as_view()):
        pending = {BASE: plan.rules} | pending
    goal = Trial(hands, 0.0) if hands else first[BASE]
    searches = {name: LengthSearch(rules, goal, first[name]) for name, rules in pending.items()}
    while targets := {name: t for name, search in searches.items() if (t := search.next_target())}:
        matches = [
            Match(name, pending[name].changed({"target": t}), True) for name, t in targets.items()
        ]
        for name, trial in _try_out(run, matches).items():
            searches[name].record(targets[name], trial)
    found = {name: search.outcome() for name, search in searches.items()}
    for name, (matching, _) in found.items():
        if hands and matching == "same":  # it must still be compared with the matched base
            found[name] = "matched", pending[name].target
    variants = []
    for variant in plan.variants:
        matching, target = found.get(variant.name, (variant.matching, None))
        variants.append(replace(variant, matching=matching, matched_target=target))
    base_target = found[BASE][1] if BASE in found else None
    return replace(plan, variants=tuple(variants), base_target=base_target)
