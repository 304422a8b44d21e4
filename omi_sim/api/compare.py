"""`omi_sim.compare`."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from omi_sim.api import arguments as read
from omi_sim.api.arguments import Number, RunArguments
from omi_sim.api.running import play_new
from omi_sim.api.variants import VariantsLike, VaryLike, read_variants
from omi_sim.errors import InputError
from omi_sim.game.numbers import whole_number
from omi_sim.game.rule_text import RulesLike, rules_from
from omi_sim.kinds.comparison import Comparison, with_variants
from omi_sim.plugins.entrants import BotLike, BotsLike, find_bots
from omi_sim.plugins.finding import FAST_BOTS
from omi_sim.plugins.scoring import ScoringFinder
from omi_sim.runs.plan import MAX_GAMES, Plan

if TYPE_CHECKING:
    from omi_sim.report.comparison import ComparisonResult

SKILL_BOTS = ("counter", "greedy")


def compare(
    variants: VariantsLike = None,
    bots: BotsLike = (),
    games: Number | None = None,
    players: Number | None = None,
    rules: RulesLike = None,
    *,
    vary: VaryLike = None,
    skill: Sequence[BotLike] | None = None,
    tolerance: Number | None = None,
    length_match: bool = True,
    pilot_games: Number | None = None,
    **run: Unpack[RunArguments],
) -> "ComparisonResult":
    """Plays `rules`, and each variant on top of them, on the same shuffles and seatings.

    A variant is RULES text or a dict of switches. `vary` maps switches to lists of values. `skill`
    is the stronger and the weaker bot that measure skill. Other keywords are as for `tournament`.
    """
    load = ScoringFinder()
    execution, base = read.read_execution(run), rules_from(rules, players, load)
    wanted = read_variants(base, variants, vary, length_match, load)
    seed, budget = read.read_seed(run.get("seed")), read.read_games(games)
    options = read.read_options(run, tolerance, has_variants=True)
    if pilot_games is not None:
        pilot = whole_number("pilot games", pilot_games, 1, MAX_GAMES)
        options = dataclasses.replace(options, pilot_games=pilot)
    if skill and (isinstance(skill, str) or len(skill) != 2):
        raise InputError("skill takes two bots: the stronger and the weaker")
    if options.streams and any(variant.rules.players != base.players for variant in wanted):
        raise InputError("transcripts and rows cover one table size: run each size by itself")
    everyone = *find_bots(bots or FAST_BOTS), *find_bots([], skill or SKILL_BOTS)
    metrics = read.read_metrics(run)
    plan = Plan(Comparison.name, seed, base, budget, everyone, (), options, metrics=metrics)
    return play_new(Comparison(), with_variants(plan, wanted), execution)
