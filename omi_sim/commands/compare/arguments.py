"""Reads the variants of a comparison."""

import dataclasses
import itertools
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Unpack

from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import RunArguments
from omi_sim.commands.compare.panel import with_bots, with_trainings
from omi_sim.commands.compare.plan import Comparison
from omi_sim.commands.running import play_new
from omi_sim.engine.step import has_target
from omi_sim.errors import InputError
from omi_sim.game.rule_text import RulesLike, read_settings, rules_from
from omi_sim.game.rules import (
    Rules,
    ScoringLoader,
    Setting,
    read_setting,
    setting_text,
    settings_text,
)
from omi_sim.game.values import Number, real_number, whole_number
from omi_sim.learning.schedule import MAX_BUDGET
from omi_sim.plugins.entrants import BotLike, BotsLike, find_bots
from omi_sim.plugins.finding import FAST_BOTS
from omi_sim.plugins.scoring import ScoringFinder
from omi_sim.runs.plan import BASE, MAX_GAMES, Matching, Options, Plan, Variant

if TYPE_CHECKING:
    from omi_sim.commands.compare.report.result import ComparisonResult


VariantsLike = RulesLike | Iterable[RulesLike] | Mapping[str, RulesLike]
VaryLike = str | Iterable[str] | Mapping[str, Iterable[object]] | None
# The length that variants are also played at: none, the base's, or some hands that the user gave.
Aim = Literal["off", "base", "given"]

MAX_VARIANTS = 400


def _named(variants: VariantsLike) -> list[tuple[str, RulesLike]]:
    """A dict of text or dicts names its variants. Any other variant is named as it was typed."""
    if isinstance(variants, Mapping) and not _sets_switches(variants):
        by_name: Mapping[str, Any] = variants
        return [(str(name), rules) for name, rules in by_name.items()]
    is_one = isinstance(variants, str | Mapping) or not isinstance(variants, Iterable)
    several: Any = [variants] if is_one else variants
    return [(_name_of(each), each) for each in several if each is not None]


def _name_of(variant: RulesLike) -> str:
    if isinstance(variant, str | os.PathLike):
        return str(variant)
    settings = read_settings(variant)
    if callable(function := settings.get("scoring")):
        settings["scoring"] = getattr(function, "__name__", "plugin")
    return settings_text(settings).removeprefix("scoring=")


def _sets_switches(mapping: Mapping[str, object]) -> bool:
    keys, standard = {str(key).partition(".")[0] for key in mapping}, Rules()
    if keys <= standard.as_short_dict().keys():
        return True
    # The names of house rules are good names for variants too: {"points": "double-points"}.
    return keys <= standard.as_dict().keys() and not all(map(_is_switches, mapping.values()))


def _is_switches(value: Any) -> bool:
    try:
        return value is not None and "scoring" not in read_settings(value)
    except InputError:
        return False


def _axis(key: str, values: object) -> tuple[str, list[Setting]]:
    if isinstance(values, str):
        if grouped := re.search(r"\d+,0\d\d\b", values):
            raise InputError(f"--vary {key}: {grouped[0]!r} is ambiguous. Write 1000 or 1_000")
        values = [value.strip() for value in values.split(",") if value.strip()]
    several = (
        itertools.islice(values, MAX_VARIANTS + 1) if isinstance(values, Iterable) else [values]
    )
    settings = [read_setting(key, value) for value in several]
    if not settings:
        raise InputError(f"--vary {key} needs values: write --vary {key}=v1,v2")
    # A plugin's parameter or file can be any object, and a variant keeps its values as JSON.
    plain = (each if isinstance(each, Setting) else setting_text(each) for _, each in settings)
    return settings[0][0], list(plain)


def _grid(vary: VaryLike) -> list[dict[str, Setting]]:
    if isinstance(vary, Mapping):
        axes = [_axis(key, values) for key, values in vary.items()]
    else:
        texts = [vary] if isinstance(vary, str) else vary or []
        axes = [_axis(*text.partition("=")[::2]) for text in texts]
    if len(dict(axes)) < len(axes):
        raise InputError("--vary names one switch twice")
    _check_count(math.prod(len(values) for _, values in axes))
    points = itertools.product(*(values for _, values in axes)) if axes else ()
    return [dict(zip(dict(axes), point, strict=True)) for point in points]


def _check_count(variants: int) -> None:
    if variants > MAX_VARIANTS:
        raise InputError(f"that makes more than the limit of {MAX_VARIANTS} variants")


def read_variants(
    base: Rules, variants: VariantsLike, vary: VaryLike, aim: Aim, load: ScoringLoader
) -> tuple[Variant, ...]:
    """Each of `variants`, then each point of `vary`'s grid, on top of the base rules."""
    wanted: list[tuple[str, RulesLike, dict[str, Setting]]] = [
        (*each, {}) for each in _named(variants)
    ]
    wanted += [(settings_text(point), point, point) for point in _grid(vary)]
    _check_count(len(wanted))
    if not wanted:
        raise InputError("nothing to compare: name a variant, such as double-aces, or use --vary")
    read: dict[str, Variant] = {}
    for name, rules, varied in wanted:
        if name in read or name == BASE:
            raise InputError(f"the variant {name!r} is given twice")
        try:
            changed = base.changed(read_settings(rules), load)
        except InputError as error:
            raise InputError(f"variant {name!r}: {error}") from None
        read[name] = Variant(name, changed, varied, _matching(base, changed, aim))
    return tuple(read.values())


def _matching(base: Rules, rules: Rules, aim: Aim) -> Matching:
    if aim == "off":
        return "off"
    if rules == base and aim == "base":
        return "same"
    if not has_target(rules.as_view()):
        return "fixed"
    return "only_target" if rules.differences(base).keys() == {"target"} else "pending"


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
