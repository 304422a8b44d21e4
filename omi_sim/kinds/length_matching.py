"""Plays the pilot games that find each variant's length-matched target."""

import dataclasses

from omi_sim.runs.plan import Match, Plan, Variant, line_ups_for
from omi_sim.runs.progress import Progress
from omi_sim.runs.rounds import Rounds
from omi_sim.stats.length_search import LengthSearch, Trial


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


def match_lengths(plan: Plan, rounds: Rounds) -> list[Variant]:
    """The plan's variants, with their pending targets found. All search side by side."""
    base = plan.matches[0]
    pending = {v.name: v.rules for v in plan.variants if v.matching == "pending"}
    first = _try_out(plan, [base, *(Match(name, rules) for name, rules in pending.items())], rounds)
    searches = {
        name: LengthSearch(rules, first[base.name], first[name]) for name, rules in pending.items()
    }
    while targets := {name: t for name, search in searches.items() if (t := search.next_target())}:
        matches = [
            Match(name, pending[name].changed({"target": t}), True) for name, t in targets.items()
        ]
        for name, trial in _try_out(plan, matches, rounds).items():
            searches[name].record(targets[name], trial)
    variants = []
    for variant in plan.variants:
        search = searches.get(variant.name)
        matching, target = search.outcome() if search else (variant.matching, None)
        variants.append(dataclasses.replace(variant, matching=matching, matched_target=target))
    return variants
