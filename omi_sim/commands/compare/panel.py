"""Seats a comparison's panel: the line-ups of given bots, and those of trained players."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from omi_sim.commands.train.training import Training
from omi_sim.game.rng import subkey
from omi_sim.learning.player_file import makes_calls
from omi_sim.learning.schedule import METHOD
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.learners import player_with, rules_signature
from omi_sim.plugins.plugin import Plugin
from omi_sim.runs.plan import BASE, LineUp, Match, Plan, Purpose

if TYPE_CHECKING:
    from omi_sim.commands.compare.plan import ComparePlan

PURPOSES = {
    **Plan.purposes,
    "skill": Purpose(1),
    "first_lead": Purpose(2),
    "pilot": Purpose(3),  # trainings have 4
    "random": Purpose(5),
    "slips": Purpose(6),
    "trained_equals": Purpose(7),
    "trained_slips": Purpose(8),
    "trained_base": Purpose(9),
}


def _slipping(bot: Plugin) -> Plugin:
    return replace(bot, label=f"{bot.label} (slipping)", slips=True)


def with_bots(
    plan: "ComparePlan", main: Sequence[Plugin], stronger: Plugin, weaker: Plugin
) -> "ComparePlan":
    """Returns the plan with these bots in the line-ups of its panel."""
    bots = *main, stronger, weaker, *find_bots("random"), _slipping(stronger)
    best, *opponents = range(len(main), len(bots))
    skill, random, slips = ((best, opponent) for opponent in opponents)
    has_odd_hands = any(rules.hands % 2 for rules in plan.given_rules)  # see `comeback_halves`
    line_ups = (
        LineUp("main", tuple(range(len(main))), False, (), in_depth=has_odd_hands),
        LineUp("skill", skill, True, ()),
        LineUp("first_lead", (best,), False, (), in_depth=True),
        LineUp("random", random, True, ()),
        LineUp("slips", slips, True, ()),
    )
    return with_all_matches(replace(plan, bots=bots, line_ups=line_ups))


def with_all_matches(plan: "ComparePlan") -> "ComparePlan":
    """Returns the plan with each of its line-ups playing every match that it now has.

    A line-up becomes several if the matches differ in their numbers of players or sides.
    """
    line_ups = [
        replace(line_up, matches=tuple(x for x in plan.matches if x.rules.seating == seating))
        for line_up in dict.fromkeys(replace(each, matches=()) for each in plan.line_ups)
        for seating in dict.fromkeys(match.rules.seating for match in plan.matches)
    ]
    return replace(plan, line_ups=tuple(line_ups))


def _by_what_is_learned(plan: "ComparePlan") -> dict[str, list[Match]]:
    """Groups the matches that can share their trained players, by the title of the first.

    A length-matched form has the players of its variant: they read the scores by how many hands
    are left, which suits any target.
    """
    given = {match.name: match.rules for match in plan.matches if not match.length_matched}
    served: dict[object, list[Match]] = {}
    for match in plan.matches:
        rules = given[match.name]
        learned = rules_signature(rules), rules.scoring and rules.scoring.digest
        served.setdefault(learned, []).append(match)
    return {matches[0].title: matches for matches in served.values()}


def with_trainings(plan: "ComparePlan", count: int, budget: int) -> "ComparePlan":
    """Returns the plan with `count` trainings under each set of rules.

    A training's random numbers come from its rules, not from their place among the variants. So
    another comparison with the same seed finds the same players.
    """
    trainings, taken = [], set[int]()
    for title, matches in _by_what_is_learned(plan).items():
        root = zlib.crc32(rules_signature(matches[0].rules).encode())
        while root in taken:  # the spread between trainings is only valid if all are independent
            root += 1
        taken.add(root)
        for number in range(1, count + 1):
            name = f"trained {number} of {title}"
            salt = subkey(root, number)
            trainings.append(Training(name, budget, match=title, salt=salt, method=METHOD))
    return replace(plan, trainings=tuple(trainings))


def with_trained_players(plan: "ComparePlan", trained: Mapping[str, str]) -> "ComparePlan":
    """Returns the plan with line-ups for the trained players, whose weights are given by name.

    A variant's nth player is measured among copies of the base's nth player.
    """
    served, bots, line_ups = _by_what_is_learned(plan), list(plan.bots), list(plan.line_ups)
    count = len(plan.trainings) // len(served)
    # The base's trainings come first, and each adds two bots.
    for number, training in enumerate(plan.trainings):
        weights = trained[training.name]
        player = player_with(weights, training.name, makes_calls(weights))
        own, base_player = len(bots), len(plan.bots) + 2 * (number % count)
        bots += [player, _slipping(player)]
        matches = tuple(served[training.match])
        variants = tuple(match for match in matches if match.name != BASE)
        line_ups += [
            LineUp(
                purpose,
                entrants,
                len(entrants) > 1,
                played,
                salt=training.salt,
                one_of=count,
                in_depth=plan.is_in_depth and len(entrants) == 1,
            )
            for purpose, entrants, played in (
                ("trained_equals", (own,), matches),
                ("trained_slips", (own, own + 1), matches),
                ("trained_base", (own, base_player), variants),
            )
            if played
        ]
    return replace(plan, bots=tuple(bots), line_ups=tuple(line_ups))
