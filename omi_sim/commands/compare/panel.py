"""Seats a comparison's panel: the line-ups of given bots, and those of trained players."""

import dataclasses
import zlib
from collections.abc import Mapping, Sequence

from omi_sim.game.rng import subkey
from omi_sim.plugins.entrants import find_bots
from omi_sim.plugins.learners import player_with, rules_signature
from omi_sim.plugins.plugin import Plugin
from omi_sim.runs.plan import BASE, LineUp, Match, Plan, Training, line_ups_for
from omi_sim.runs.progress import TrainingProgress


def _slipping(bot: Plugin) -> Plugin:
    return dataclasses.replace(bot, label=f"{bot.label} (slipping)", slips=True)


def with_bots(plan: Plan, main: Sequence[Plugin], stronger: Plugin, weaker: Plugin) -> Plan:
    """The comparison of the plan's variants, played by these."""
    bots = *main, stronger, weaker, *find_bots("random"), _slipping(stronger)
    best, *opponents = range(len(main), len(bots))
    skill, random, slips = ((best, opponent) for opponent in opponents)
    line_ups = (
        LineUp("main", tuple(range(len(main))), False, ()),
        LineUp("skill", skill, True, ()),
        LineUp("first_lead", (best,), False, ()),
        LineUp("random", random, True, ()),
        LineUp("slips", slips, True, ()),
    )
    return with_all_matches(dataclasses.replace(plan, bots=bots, line_ups=line_ups))


def with_all_matches(plan: Plan) -> Plan:
    """With the same bots for each purpose, playing every match that the plan now has."""
    casts = dict.fromkeys((each.purpose, each.bots, each.against) for each in plan.line_ups)
    line_ups = (
        line_up
        for purpose, bots, against in casts
        for line_up in line_ups_for(purpose, bots, plan.matches, against)
    )
    return dataclasses.replace(plan, line_ups=tuple(line_ups))


def _by_what_is_learned(plan: Plan) -> dict[str, list[Match]]:
    """The matches that one set of players serves, by the title of the first.

    A length-matched form has the players of its variant: they play each hand for its own points.
    """
    given = {match.name: match.rules for match in plan.matches if not match.length_matched}
    served: dict[object, list[Match]] = {}
    for match in plan.matches:
        rules = given[match.name]
        lesson = rules_signature(rules), rules.scoring and rules.scoring.digest
        served.setdefault(lesson, []).append(match)
    return {matches[0].title: matches for matches in served.values()}


def _player_name(number: int, title: str) -> str:
    return f"trained {number} of {title}"


def with_trainings(plan: Plan, count: int, budget: int) -> Plan:
    """With so many trainings under each set of rules.

    A training's chance comes from its rules and not from their place among the variants. So
    another comparison with the same seed finds the same players.
    """
    trainings, taken = [], set[int]()
    for title, matches in _by_what_is_learned(plan).items():
        root = zlib.crc32(rules_signature(matches[0].rules).encode())
        while root in taken:  # the spread between trainings is only valid if all are independent
            root += 1
        taken.add(root)
        trainings += [
            Training(_player_name(number, title), budget, match=title, salt=subkey(root, number))
            for number in range(1, count + 1)
        ]
    return dataclasses.replace(plan, trainings=tuple(trainings))


def with_trained_players(plan: Plan, trained: Mapping[str, TrainingProgress]) -> Plan:
    """With line-ups for each trained player. A variant's nth is measured among the base's nth."""
    served, bots, line_ups = _by_what_is_learned(plan), list(plan.bots), list(plan.line_ups)
    count = len(plan.trainings) // len(served)
    index_of: dict[str, int] = {}
    for number, training in enumerate(plan.trainings):  # the base's come first
        player = player_with(trained[training.name].player or "", training.name)
        own = index_of[training.name] = len(bots)
        base_player = index_of[_player_name(number % count + 1, BASE)]
        bots += [player, _slipping(player)]
        matches = tuple(served[training.match])
        variants = tuple(match for match in matches if match.name != BASE)
        line_ups += [
            LineUp(purpose, entrants, len(entrants) > 1, played, salt=training.salt, one_of=count)
            for purpose, entrants, played in (
                ("trained_equals", (own,), matches),
                ("trained_slips", (own, own + 1), matches),
                ("trained_base", (own, base_player), variants),
            )
            if played
        ]
    return dataclasses.replace(plan, bots=tuple(bots), line_ups=tuple(line_ups))
