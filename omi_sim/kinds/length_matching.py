"""Plays the pilot games that find each variant's length-matched target."""

import dataclasses

from omi_sim.engine.step import has_target
from omi_sim.runs.plan import BASE, Match, Plan, line_ups_for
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
