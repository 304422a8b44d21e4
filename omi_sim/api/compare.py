"""`omi_sim.compare`."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from omi_sim.api import arguments as read
from omi_sim.api.arguments import Number, RunArguments
from omi_sim.api.running import play_new
from omi_sim.api.variants import Aim, VariantsLike, VaryLike, read_variants
from omi_sim.errors import InputError
from omi_sim.game.numbers import real_number, whole_number
from omi_sim.game.rule_text import RulesLike, rules_from
from omi_sim.game.rules import Rules
from omi_sim.kinds.comparison import Comparison
from omi_sim.kinds.panel import with_bots, with_trainings
from omi_sim.learning.schedule import MAX_BUDGET
from omi_sim.plugins.entrants import BotLike, BotsLike, find_bots
from omi_sim.plugins.finding import FAST_BOTS
from omi_sim.plugins.scoring import ScoringFinder
from omi_sim.runs.plan import MAX_GAMES, Options, Plan

if TYPE_CHECKING:
    from omi_sim.report.comparison import ComparisonResult

SKILL_BOTS = ("counter", "greedy")
TRAININGS = 6
BUDGET = 750_000
_MOST_TRAININGS = 100
_SEED_WITH_TRAINING = 0  # fixed, so that the next comparison finds the same players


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
    match_length: Number | None = None,
    pilot_games: Number | None = None,
    train: bool = False,
    trainings: Number | None = None,
    budget: Number | None = None,
    **run: Unpack[RunArguments],
) -> "ComparisonResult":
    """Plays `rules`, and each variant on top of them, on the same shuffles and seatings.

    A variant is RULES text or a dict of switches. `vary` maps switches to lists of values. `skill`
    is the stronger and the weaker bot of the panel. With `train`, each set of rules also gets
    `trainings` players who learn it from `budget` hands. Other keywords are as for `tournament`.
    """
    load = ScoringFinder()
    execution, base = read.read_execution(run), rules_from(rules, players, load)
    if match_length is not None and not length_match:
        raise InputError("--match-length and --no-length-match contradict each other")
    aim: Aim = "off" if not length_match else "base" if match_length is None else "given"
    wanted = read_variants(base, variants, vary, aim, load)
    if aim == "given" and all(variant.matching != "pending" for variant in wanted):
        raise InputError(
            "--match-length works by setting the target, and each of these variants either has "
            "fixed hands or differs only in its target"
        )
    options = _with_matching(
        read.read_options(run, tolerance, has_variants=True), base, match_length, pilot_games
    )
    if skill and (isinstance(skill, str) or len(skill) != 2):
        raise InputError("skill takes two bots: the stronger and the weaker")
    if options.streams and any(variant.rules.players != base.players for variant in wanted):
        raise InputError("transcripts and rows cover one table size: run each size by itself")
    training = _read_training(train, trainings, budget)
    seed = _SEED_WITH_TRAINING if train and run.get("seed") is None else run.get("seed")
    plan = Plan(
        Comparison.name, read.read_seed(seed), base, read.read_games(games), (), (), options, wanted
    )
    plan = with_bots(plan, find_bots(bots or FAST_BOTS), *find_bots([], skill or SKILL_BOTS))
    plan = dataclasses.replace(plan, metrics=read.read_metrics(run))
    return play_new(Comparison(), with_trainings(plan, *training) if train else plan, execution)


def _with_matching(
    options: Options, base: Rules, match_length: Number | None, pilot_games: Number | None
) -> Options:
    if pilot_games is not None:
        pilot = whole_number("pilot games", pilot_games, 1, MAX_GAMES)
        options = dataclasses.replace(options, pilot_games=pilot)
    if match_length is not None:
        hands = real_number("match length", match_length)
        if not 1 <= hands <= base.max_hands:
            raise InputError(
                f"the match length must be from 1 to {base.max_hands:,} hands (max_hands), "
                f"not {match_length}"
            )
        options = dataclasses.replace(options, match_length=hands)
    return options


def _read_training(train: bool, trainings: Number | None, budget: Number | None) -> tuple[int, int]:
    """How many trainings, and of how many hands. It takes two to see how they differ."""
    if not train and (trainings, budget) != (None, None):
        raise InputError("--trainings and --budget need --train")
    return (
        TRAININGS
        if trainings is None
        else whole_number("trainings", trainings, 2, _MOST_TRAININGS),
        BUDGET if budget is None else whole_number("budget", budget, 1, MAX_BUDGET),
    )
