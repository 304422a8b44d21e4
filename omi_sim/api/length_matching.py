"""Plays the pilot games that find each variant's length-matched target."""

import dataclasses
from collections.abc import Callable

from omi_sim.api.variants import parts_for, with_variants
from omi_sim.runs.plan import Match, Plan
from omi_sim.runs.progress import Progress
from omi_sim.stats.length_search import LengthSearch, Trial

PlayPlan = Callable[[Plan], Progress]


def needs_pilot(plan: Plan) -> bool:
    """Whether some target is still to be found."""
    return any(variant.matching == "pending" for variant in plan.variants)


def _try_out(plan: Plan, matches: list[Match], play: PlayPlan) -> dict[str, Trial]:
    """Pilots have shuffles of their own, so that the targets owe nothing to the games reported."""
    parts = parts_for("pilot", plan.parts[0].bots, matches)
    options = dataclasses.replace(plan.options, transcripts=None, per_game=None)
    pilot = dataclasses.replace(
        plan, games=options.pilot_games, parts=tuple(parts), options=options
    )
    trials = {}
    for part, done in zip(parts, play(pilot).parts, strict=True):
        for index, match in enumerate(part.matches):
            sums = done.tally[f"{index}/games"][0]
            hands, unfinished, games = map(sums.total, ("hands", "unfinished", "games"))
            trials[match.name] = Trial(hands / games, unfinished / games)
    return trials


def match_lengths(plan: Plan, play: PlayPlan) -> Plan:
    """The plan with its pending targets found. All variants search side by side."""
    base = plan.matches[0]
    pending = {v.name: v.rules for v in plan.variants if v.matching == "pending"}
    first = _try_out(plan, [base, *(Match(name, rules) for name, rules in pending.items())], play)
    searches = {
        name: LengthSearch(rules, first[base.name], first[name]) for name, rules in pending.items()
    }
    while targets := {name: t for name, search in searches.items() if (t := search.next_target())}:
        matches = [
            Match(name, pending[name].changed({"target": t}), True) for name, t in targets.items()
        ]
        for name, trial in _try_out(plan, matches, play).items():
            searches[name].record(targets[name], trial)
    variants = []
    for variant in plan.variants:
        search = searches.get(variant.name)
        matching, target = search.outcome() if search else (variant.matching, None)
        variants.append(dataclasses.replace(variant, matching=matching, matched_target=target))
    return with_variants(plan, variants)
