"""Finds the target at which a variant's games have a given length, by playing pilot games."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from omi_sim.commands.compare.variants import Variant
from omi_sim.commands.faults import describe_fault
from omi_sim.engine.scores import has_target, score_step
from omi_sim.engine.step import plays_in_a_hand
from omi_sim.game.rules import SWITCHES, Rules
from omi_sim.runs.plan import BASE, LineUp, Match
from omi_sim.runs.progress import Progress
from omi_sim.runs.runner import Runner
from omi_sim.runs.tallies import Sums
from omi_sim.runs.tasks import PlayFaultError

if TYPE_CHECKING:
    from omi_sim.commands.compare.plan import ComparePlan, CompareProgress

CompareRunner: TypeAlias = "Runner[ComparePlan, CompareProgress]"

# These are shares of the wanted length. A pilot is noisy, so it must come nearer than is promised.
LENGTH_PROMISED = 0.02
_ALREADY_THE_SAME = 0.015
_BETWEEN_TARGETS = 0.05
_NEAR_ENOUGH = 0.004
_MOST_UNFINISHED = 0.01
_MOST_TRIALS = 14
_HIGHEST_TARGET = SWITCHES["target"]["values"][-1]


def total_length(games: Sums, rules: Rules, unit: str) -> float:
    """Returns the hands or the cards of all these games.

    The cards are exact, except that `finish=trick` can cut off a short last trick.
    """
    if unit == "hands":
        return games.total("hands")
    cards = plays_in_a_hand(rules.as_view())
    return games.total("tricks") * cards / -(-cards // rules.players)


class Trial(NamedTuple):
    """Holds the mean length of some pilot games, and the share of them that did not end."""

    length: float
    unfinished: float

    @property
    def games_end(self) -> bool:
        return self.unfinished <= _MOST_UNFINISHED


class _LengthSearch:
    """Searches for one variant's target. Play each `next_target`, and add it to the `trials`."""

    def __init__(self, variant: Variant, goal: Trial, as_given: Trial) -> None:
        self.variant, self._goal = variant, goal
        self.trials = {variant.rules.target: as_given}
        self._is_the_same = self._miss(variant.rules.target) <= _ALREADY_THE_SAME

    def _miss(self, target: int) -> float:
        return abs(self.trials[target].length / self._goal.length - 1)

    def next_target(self) -> int | None:
        """Returns the next target to try, or None if the search is over.

        Length grows with the target, so this interpolates between the nearest on each side.
        """
        is_near = self._is_the_same or min(map(self._miss, self.trials)) <= _NEAR_ENOUGH
        if is_near or not self._goal.games_end or len(self.trials) >= _MOST_TRIALS:
            return None
        goal = self._goal.length
        step = score_step(self.variant.rules.as_view())  # targets between multiples add nothing
        lengths = {target: trial.length for target, trial in self.trials.items()}
        short = max((target for target in lengths if lengths[target] < goal), default=0)
        long = min((target for target in lengths if lengths[target] > goal), default=0)
        if not long:
            guess = short * max(goal / lengths[short], 1 + len(lengths) ** 2 / 100)
        elif not short:
            guess = long * min(goal / lengths[long], 1 / (1 + len(lengths) ** 2 / 100))
        elif len(lengths) < _MOST_TRIALS // 3:
            rise = lengths[long] - lengths[short]
            guess = short + (long - short) * (goal - lengths[short]) / rise
        else:  # far from linear, as when a game is a hand or two long
            guess = (short + long) / 2
        first = -(-short // step) + 1
        last = -(-long // step) - 1 if long else _HIGHEST_TARGET // step
        return min(max(round(guess / step), first), last) * step if first <= last else None

    def outcome(self, plan: "ComparePlan") -> Variant:
        """Returns the variant with its `matching` settled, and any target that was found."""
        best = min(self.trials, key=self._miss)
        miss, lengths = self._miss(best), [trial.length for trial in self.trials.values()]
        # Scores come in steps: one token more in a target of ten adds a tenth to the length. So if
        # the goal lies between two targets, the nearer one may have to do.
        is_between = min(lengths) <= self._goal.length <= max(lengths)
        will_do = self.variant.rules.has_tokens or (plan.is_in_depth and miss <= _BETWEEN_TARGETS)
        is_near = miss <= LENGTH_PROMISED or (is_between and will_do)
        is_found = is_near and self.trials[best].games_end
        if not (self._goal.games_end and (is_found or self._is_the_same)):
            return replace(self.variant, matching="impossible")
        # Under --match-length, even an unchanged target must be compared with the matched base.
        if best == self.variant.rules.target and not plan.wanted_length:
            return replace(self.variant, matching="same")
        return replace(self.variant, matching="matched", matched_target=best)


@dataclass(frozen=True)
class PilotRound:
    """A round of pilot games has its `outcome` by match, or else says how far it has come."""

    outcome: dict[str, Trial] | None = None
    unfinished: Progress | None = None


def _pilot_line_ups(plan: "ComparePlan", matches: list[Match]) -> tuple[LineUp, ...]:
    """Gives each match to the line-ups in which its length is to be matched."""
    line_ups = []
    for line_up in (each for each in plan.line_ups if each.purpose == plan.matched_among):
        names = {match.name for match in line_up.matches}
        if own := tuple(match for match in matches if match.name in names):
            line_ups.append(replace(line_up, purpose="pilot", matches=own, in_depth=False))
    return tuple(sorted(line_ups, key=lambda line_up: matches.index(line_up.matches[0])))


class _PilotRunner(Runner["ComparePlan", Progress]):
    """Plays one round of pilot games, and saves it within the comparison's progress."""

    games_noun = "pilot games"
    on_interrupt = "They only find the targets, so Ctrl-C before their end gives no results"
    cross_checks = False  # the comparison's own games follow

    def __init__(
        self, run: CompareRunner, seated: "ComparePlan", name: str, matches: list[Match]
    ) -> None:
        line_ups, options = _pilot_line_ups(seated, matches), replace(seated.options, streams={})
        plan = replace(
            seated, games=options.pilot_games, line_ups=line_ups, options=options, metrics=()
        )
        progress = run.progress.rounds.get(name, PilotRound()).unfinished or Progress.at_start(plan)
        super().__init__(plan, progress, lambda: run.pool, run.observer)
        self._run, self._name = run, name

    def save(self) -> None:
        run = self._run
        state = PilotRound(self._trials()) if self.is_complete else PilotRound(None, self.progress)
        run.progress = replace(run.progress, rounds=run.progress.rounds | {self._name: state})
        run.checkpoint()

    def _trials(self) -> dict[str, Trial]:
        lengths, unfinished, games = dict[str, float](), Counter[str](), Counter[str]()
        for line_up, done in zip(self.plan.line_ups, self.progress.line_ups, strict=True):
            for index, match in enumerate(line_up.matches):
                sums, name = done.tally[f"{index}/games"][0], match.name
                length = total_length(sums, match.rules, self.plan.options.length_unit)
                lengths[name] = lengths.get(name, 0) + length
                unfinished[name] += sums.total("unfinished")
                games[name] += sums.total("games")
        return {x: Trial(lengths[x] / games[x], unfinished[x] / games[x]) for x in games}


def _play_pilots(
    run: CompareRunner, seated: "ComparePlan", matches: list[Match]
) -> dict[str, Trial]:
    """Plays a round of pilot games, unless the run has saved its outcome already.

    The round's name says all that sets it apart. So if a later version searches in another way, it
    plays its own rounds and never mistakes them for saved ones.
    """
    name = "pilots: " + "; ".join(f"{match.name} to {match.rules.target}" for match in matches)
    if run.progress.rounds.get(name, PilotRound()).outcome is None:
        pilots = _PilotRunner(run, seated, name, matches)
        try:
            pilots.play_games()
        except PlayFaultError as fault:
            raise describe_fault(fault, pilots.plan, None, repeat_with=run.plan) from None
        pilots.checkpoint()
    outcome = run.progress.rounds[name].outcome
    assert outcome is not None
    return outcome


def with_matched_lengths(run: CompareRunner, seated: "ComparePlan") -> "ComparePlan":
    """Returns the plan with each pending target found, and under --match-length the base's too.

    `seated` is the plan with any trained players. All the searches advance together. Pilots have
    shuffles of their own, so that the targets do not depend on the games that are reported.
    """
    plan, length = run.plan, run.plan.options.match_length
    base = Variant(BASE, plan.rules, {}, "pending")
    pending = [variant for variant in plan.variants if variant.matching == "pending"]
    first = _play_pilots(run, seated, [Match(each.name, each.rules) for each in (base, *pending)])
    if length and has_target(plan.rules.as_view()):
        pending.insert(0, base)
    goal = Trial(length, 0.0) if length else first[BASE]
    searches = {each.name: _LengthSearch(each, goal, first[each.name]) for each in pending}
    while targets := {name: t for name, search in searches.items() if (t := search.next_target())}:
        matches = [searches[name].variant.at_target(target) for name, target in targets.items()]
        for name, trial in _play_pilots(run, seated, matches).items():
            searches[name].trials[targets[name]] = trial
    found = {name: search.outcome(plan) for name, search in searches.items()}
    variants = tuple(found.get(variant.name, variant) for variant in plan.variants)
    return replace(plan, variants=variants, base_target=found.get(BASE, base).matched_target)
