"""`omi_sim.compare` plays the base rules and each variant of them, with several line-ups."""

import contextlib
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self, Unpack

from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import RunArguments, ToleranceOptions
from omi_sim.commands.command_plan import CommandPlan, bot_argument, changed_options
from omi_sim.commands.compare import panel
from omi_sim.commands.compare.length_matching import PilotRound, with_matched_lengths
from omi_sim.commands.compare.variants import Aim, Variant, VariantsLike, VaryLike, read_variants
from omi_sim.commands.running import play_new
from omi_sim.commands.train.training import Training, TrainingProgress, train_players
from omi_sim.engine.step import plays_in_a_hand
from omi_sim.errors import InputError
from omi_sim.game.rule_text import RulesLike, read_settings, rules_from
from omi_sim.game.rules import Rules, Setting, setting_text
from omi_sim.game.values import Number, real_number, whole_number
from omi_sim.learning.schedule import MAX_BUDGET
from omi_sim.plugins.finding import FAST_BOTS, BotLike, BotsLike, find_bots
from omi_sim.plugins.scoring import ScoringFinder
from omi_sim.runs.plan import BASE, MAX_GAMES, Disqualified, Match
from omi_sim.runs.runner import Runner

if TYPE_CHECKING:
    from omi_sim.commands.compare.report.result import ComparisonResult

_SKILL_BOTS = ("counter", "greedy")
TRAININGS = 6
BUDGET = 750_000
_MOST_TRAININGS = 100
_SEED_WITH_TRAINING = 0  # fixed, so that the next comparison finds the same players


@dataclass(frozen=True)
class CompareOptions(ToleranceOptions):
    pilot_games: int = 2000  # for each target that length matching tries
    match_length: float | None = None  # the length to aim at, in place of the base's
    length_unit: str = "hands"  # or "cards", which is what new runs match unless told otherwise


@dataclass(frozen=True)
class CompareProgress(TrainingProgress):
    """A comparison also saves its rounds of pilot games, by name."""

    rounds: dict[str, PilotRound] = field(default_factory=dict)


@dataclass(frozen=True)
class ComparePlan(CommandPlan["ComparisonResult"]):
    """A comparison first trains any players, then matches its variants' lengths, and then plays."""

    purposes = panel.PURPOSES
    result_type = "omi_sim.commands.compare.report.result:ComparisonResult"
    progress_type = CompareProgress
    tables = (
        *("effects", "variants", "curves", "standings", "distributions", "histograms"),
        *("panel", "answers", "roles", "tokens"),
    )

    options: CompareOptions = field(default_factory=CompareOptions)
    variants: tuple[Variant, ...] = ()
    trainings: tuple[Training, ...] = ()
    base_target: int | None = None  # at which the base's games last `options.match_length`

    @property
    def given_rules(self) -> list[Rules]:
        return [self.rules, *(variant.rules for variant in self.variants)]

    @property
    def is_in_depth(self) -> bool:
        """Tells whether the run has the tally COURSE.

        Older runs lack it, and match their lengths at the mixed tables.
        """
        return any(line_up.in_depth for line_up in self.line_ups)

    @property
    def matched_among(self) -> str:
        """This is the purpose of the line-ups in whose games the lengths are matched."""
        if not self.is_in_depth:
            return "main"
        return "trained_equals" if self.trainings else "first_lead"

    @property
    def wanted_length(self) -> str:
        """This is what --match-length asks for, such as "200 cards", or else ""."""
        length = self.options.match_length
        return f"{length:,g} {self.options.length_unit}" if length else ""

    @functools.cached_property
    def matches(self) -> list[Match]:
        return [*self.base_matches, *self.variant_matches]

    @functools.cached_property
    def base_matches(self) -> list[Match]:
        """The base is played as given, and under --match-length also at that length."""
        return Variant(BASE, self.rules, {}, "matched", self.base_target).matches

    @functools.cached_property
    def variant_matches(self) -> list[Match]:
        """Each variant comes as given, and then length-matched."""
        return [match for variant in self.variants for match in variant.matches]

    @property
    def base_trainings(self) -> list[Training]:
        """Every other set of rules has as many trainings as the base, with the same budget."""
        return [training for training in self.trainings if training.match == BASE]

    def base_of(self, match: Match) -> Match:
        """Returns the match that a variant's match is compared with."""
        return self.base_matches[-1 if match.length_matched else 0]

    def paired_with(self, match: Match) -> Match | None:
        return None if match.name == BASE else self.base_of(match)

    def match_keys(self, match: Match) -> dict[str, Setting]:
        return {"variant": match.name, "length_matched": match.length_matched}

    def with_rules(self, change: Callable[[Rules], Rules]) -> Self:
        variants = (replace(variant, rules=change(variant.rules)) for variant in self.variants)
        return replace(super().with_rules(change), variants=tuple(variants))

    def play(self, runner: "Runner[ComparePlan, CompareProgress]") -> None:
        plan, trained = self, {}
        if plan.trainings and not plan.line_up_for("trained_equals"):
            trained = train_players(runner, plan.trainings)
        if any(variant.matching == "pending" for variant in plan.variants):
            seated = panel.with_trained_players(plan, trained) if trained else plan
            plan = panel.with_all_matches(with_matched_lengths(runner, seated))
        if trained:
            plan = panel.with_trained_players(plan, trained)
        if plan is not self:
            runner.start_over(plan)
        runner.play_games()

    def without(self, offender: Disqualified) -> Self | None:
        """A bot may rely on its own card being played, and so break when it is made to slip."""
        slips = self.line_up_for("slips")
        if slips is None or offender.bot != self.labels(slips)[-1]:
            return None
        line_ups = tuple(each for each in self.line_ups if each.purpose != "slips")
        return replace(self, line_ups=line_ups, disqualified=(offender,))

    def subject_words(self) -> list[object]:
        axes: dict[str, dict[str, None]] = {}
        words: list[object] = []
        for variant in self.variants:
            for key, value in variant.varied.items():
                axes.setdefault(key, {})[setting_text(value)] = None
            if not variant.varied:
                words.append(_variant_argument(variant, self.rules))
        for key, values in axes.items():
            words += ["--vary", f"{key}={','.join(values)}"]
        for bot in self.line_ups[0].bots:
            words += ["--bot", bot_argument(self.bots[bot])]
        skill = self.line_ups[self.number_of("skill")]
        words += ["--skill", *(bot_argument(self.bots[bot]) for bot in skill.bots)]
        if self.options.match_length:
            unit = self.options.length_unit.removesuffix("hands")
            words += ["--match-length", f"{self.options.match_length:.15g}{unit}"]
        if trainings := self.base_trainings:
            words += ["--train", "--trainings", len(trainings), "--budget", trainings[0].budget]
        if self.variants[0].matching == "off":
            words.append("--no-length-match")
        return words

    def option_words(self) -> list[object]:
        return [*changed_options(self.options, "pilot_games"), *self.options.tolerance_words()]


def _variant_argument(variant: Variant, base: Rules) -> str:
    """Returns RULES for a variant: its name, unless that is a file or was given from Python."""
    with contextlib.suppress(InputError):
        is_file = ".toml" in variant.name.lower()
        if not is_file and base.changed(read_settings(variant.name)) == variant.rules:
            return variant.name
    return variant.rules.as_text(base)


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
    `trainings` players who learn it from `budget` hands. `match_length` is a number of hands, or
    text such as "200cards". Other keywords are as for `tournament`.

    >>> result = compare("double-points", games=200, length_match=False, seed=1, quiet=True)
    >>> result.effects.set_index("metric").verdict["hands_per_game"]
    'lower'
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
    options = CompareOptions(**read.read_tolerance(tolerance))
    options = read.read_options(run, options, [base, *(variant.rules for variant in wanted)])
    options = _with_matching(options, base, match_length, pilot_games)
    if skill and (isinstance(skill, str) or len(skill) != 2):
        raise InputError("skill takes two bots: the stronger and the weaker")
    if options.streams and any(variant.rules.seating != base.seating for variant in wanted):
        raise InputError(
            "transcripts and rows cover one table size and one number of sides: run each by itself"
        )
    training = _read_training(train, trainings, budget)
    seed = _SEED_WITH_TRAINING if train and run.get("seed") is None else run.get("seed")
    seed, games = read.read_seed(seed), read.read_games(games)
    plan = ComparePlan("compare", seed, base, games, (), (), options, variants=wanted)
    plan = panel.with_bots(plan, find_bots(bots or FAST_BOTS), *find_bots([], skill or _SKILL_BOTS))
    plan = replace(plan, metrics=read.read_metrics(run))
    return play_new(panel.with_trainings(plan, *training) if train else plan, execution)


def _with_matching(
    options: CompareOptions, base: Rules, match_length: Number | None, pilot_games: Number | None
) -> CompareOptions:
    if pilot_games is not None:
        pilot = whole_number("pilot games", pilot_games, 1, MAX_GAMES)
        options = replace(options, pilot_games=pilot)
    if match_length is None:
        return replace(options, length_unit="cards")
    amount, unit = re.split(
        r"\s*(?=(?:cards?|hands?)?$)", str(match_length).lower().strip(), maxsplit=1
    )
    unit = "cards" if unit.startswith("card") else "hands"
    length = real_number("match length", amount)
    most = base.max_hands * (plays_in_a_hand(base.as_view()) if unit == "cards" else 1)
    if not 1 <= length <= most:
        raise InputError(
            f"the match length must be from 1 to {most:,} {unit}, which is what max_hands allows, "
            f"not {match_length}. A bare number is hands, and 200cards is cards"
        )
    return replace(options, match_length=length, length_unit=unit)


def _read_training(train: bool, trainings: Number | None, budget: Number | None) -> tuple[int, int]:
    """Returns the number of trainings and their hands. Their spread shows only with two or more."""
    if not train and (trainings, budget) != (None, None):
        raise InputError("--trainings and --budget need --train")
    trainings = TRAININGS if trainings is None else trainings
    count = whole_number("trainings", trainings, 2, _MOST_TRAININGS)
    return count, whole_number("budget", BUDGET if budget is None else budget, 1, MAX_BUDGET)
