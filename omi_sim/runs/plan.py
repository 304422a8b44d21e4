"""The description of a run. Its results are a pure function of this."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeVar

from omi_sim.game.rng import DEAL_VERSION, subkey
from omi_sim.game.rules import Rules, Setting
from omi_sim.game.values import Parameter
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import PluginCode, plugin_of

MAX_GAMES = 10**12
MAX_SEED = 2**63 - 1
BASE = "base"

Holder = TypeVar("Holder", "Match", "Variant", "Plan")  # of rules

# What a line-up is for. Each purpose has shuffles of its own, keyed by its place here.
PURPOSES = (
    *("main", "skill", "first_lead", "pilot", "training", "random", "slips"),
    *("trained_equals", "trained_slips", "trained_base"),
    *("judge", "search", "importance"),
)
_SEATING_ONLY = ("judge", "search")  # line-ups that others' tasks play, with no games of their own


def match_title(name: str, length_matched: bool) -> str:
    """How a set of rules is named to users."""
    return name + " (length-matched)" * length_matched


@dataclass(frozen=True)
class Match:
    """One set of rules to play under."""

    name: str
    rules: Rules
    length_matched: bool = False

    @property
    def title(self) -> str:
        """Its name, unique within a run."""
        return match_title(self.name, self.length_matched)


# How a variant's length matching came out. Its target is a new one only when "matched".
Matching = Literal["pending", "matched", "same", "impossible", "only_target", "fixed", "off"]


@dataclass(frozen=True)
class Variant:
    """Rules to compare with the base. `varied` holds its values of the --vary switches.

    Under --match-length, one that is "matched" may keep its own target.
    """

    name: str
    rules: Rules
    varied: dict[str, Setting]
    matching: Matching
    matched_target: int | None = None

    @property
    def matches(self) -> list[Match]:
        """As given, and length-matched if a target was found."""
        matches = [Match(self.name, self.rules)]
        if self.matched_target:
            matches.append(
                Match(self.name, self.rules.changed({"target": self.matched_target}), True)
            )
        return matches


@dataclass(frozen=True)
class LineUp:
    """Bots that play each of some matches on the same shuffles and seatings.

    `bots` index the plan's. With `against`, each sits alone among copies of the last.
    `rated` says whether the sums that ratings need are kept. Where several trainings each have a
    line-up for one purpose, those share out the plan's games, and a `salt` gives each its shuffles.
    """

    purpose: str
    bots: tuple[int, ...]
    against: bool
    matches: tuple[Match, ...]
    rated: bool = False
    salt: int = 0
    one_of: int = 1

    @property
    def players(self) -> int:
        """The number of players, which all its matches share. A block has that many games."""
        return self.matches[0].rules.players

    @functools.cached_property
    def place_of(self) -> dict[str, int]:
        """Each match's index, by its title."""
        return {match.title: index for index, match in enumerate(self.matches)}

    def key(self, seed: int) -> int:
        """The root of all its chance."""
        key = subkey(subkey(seed, PURPOSES.index(self.purpose)), self.players)
        return subkey(key, self.salt) if self.salt else key

    def blocks_for(self, games: int) -> int:
        """Whole blocks for `games` in all, or with `against` for each entrant."""
        blocks = 0 if self.purpose in _SEATING_ONLY else -(-games // (self.players * self.one_of))
        return blocks * (len(self.bots) - 1 if self.against else 1)


def line_ups_for(
    purpose: str, bots: Iterable[int], matches: list[Match], against: bool = False
) -> list[LineUp]:
    """A line-up for each number of players among the matches, in the order in which they come."""
    sizes = dict.fromkeys(match.rules.players for match in matches)
    return [
        LineUp(purpose, tuple(bots), against, tuple(m for m in matches if m.rules.players == size))
        for size in sizes
    ]


def only_line_up(entrants: int, rules: Rules, against: bool = False) -> tuple[LineUp]:
    """For a plan in which all bots play under one set of rules."""
    return (LineUp("main", tuple(range(entrants)), against, (Match(BASE, rules),), rated=True),)


@dataclass(frozen=True)
class StreamTarget:
    """A file to stream to, and its columns if it has rows."""

    path: str
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Options:
    """Settings besides who plays what."""

    confidence: float = 0.95
    move_timeout: float = 10.0
    on_fault: str = "stop"
    streams: dict[str, StreamTarget] = field(default_factory=dict)  # by the name of the stream
    rate_tolerance: float = 0.01
    relative_tolerance: float = 0.02  # of the base value, for figures that are not rates
    precision: float | None = None
    require: str | None = None  # what a duel must show: "better" or "not-worse"
    pilot_games: int = 2000
    match_length: float | None = None  # the hands that length matching aims at, if not the base's
    shared_generators: bool = False  # as in format 1: see `engine/generators.py`


@dataclass(frozen=True)
class Disqualified:
    """An entrant that was dropped, and why."""

    bot: str
    reason: str


class Training(NamedTuple):
    """A player to train. Its exams are against the last bot of the plan's first line-up.

    One with no `file` is a comparison's. It takes no exams, and later runs may reuse it.
    """

    name: str
    budget: int  # of hands
    file: str = ""
    alone: bool = False  # whether it learns among copies of that bot too, in place of self-play
    start: str | None = None  # the packed weights to start from
    start_argument: str = ""  # the BOT that they came from
    knows_rules: bool = False  # whether that bot learned these very rules
    match: str = BASE  # the title of the rules that it learns
    salt: int = 0  # sets its chance apart from that of the run's other trainings

    def key(self, seed: int) -> int:
        """The root of all its chance."""
        key = subkey(seed, PURPOSES.index("training"))
        return subkey(key, self.salt) if self.salt else key


class Range(NamedTuple):
    """The values that a tuning may give a parameter. The ends have the parameter's type."""

    name: str
    low: Parameter
    high: Parameter


class Tuning(NamedTuple):
    """A search for the best parameters of the first bot of the plan's "search" line-up."""

    ranges: tuple[Range, ...]
    budget: int  # of games


@dataclass(frozen=True)
class Plan:
    """Who plays what, how often, from which seed."""

    kind: str
    seed: int
    rules: Rules
    games: int
    bots: tuple[Plugin, ...]
    line_ups: tuple[LineUp, ...]
    options: Options = field(default_factory=Options)
    variants: tuple[Variant, ...] = ()
    disqualified: tuple[Disqualified, ...] = ()
    deal_version: int = DEAL_VERSION
    metrics: tuple[Plugin, ...] = ()
    trainings: tuple[Training, ...] = ()
    tuning: Tuning | None = None
    base_target: int | None = None  # at which the base's games last `options.match_length`
    # Only a run with a batch bot notes these two, for `cuts.py`.
    has_looks: bool = False
    earlier_games: tuple[int, ...] = ()  # at which it ended, before it was extended

    @property
    def scorings(self) -> dict[str, Plugin]:
        """Each different scoring plugin, by its digest."""
        return {
            rules.scoring.digest: plugin
            for rules in (self.rules, *(variant.rules for variant in self.variants))
            if rules.scoring and (plugin := plugin_of(rules))
        }

    @functools.cached_property
    def plugins(self) -> tuple[Plugin, ...]:
        """The bots, the metrics and the scoring plugins."""
        return (*self.bots, *self.metrics, *self.scorings.values())

    def with_plugins(self, change: Callable[[Plugin], Plugin]) -> "Plan":
        """With each plugin replaced by another form of itself."""
        codes = {digest: PluginCode(change(plugin)) for digest, plugin in self.scorings.items()}

        def with_code(holder: Holder) -> Holder:
            if not (scoring := holder.rules.scoring):
                return holder
            scoring = replace(scoring, code=codes[scoring.digest])
            return replace(holder, rules=replace(holder.rules, scoring=scoring))

        return replace(
            with_code(self),
            bots=tuple(map(change, self.bots)),
            metrics=tuple(map(change, self.metrics)),
            variants=tuple(map(with_code, self.variants)),
            line_ups=tuple(
                replace(line_up, matches=tuple(map(with_code, line_up.matches)))
                for line_up in self.line_ups
            ),
        )

    @functools.cached_property
    def matches(self) -> list[Match]:
        """The base's, then each variant's."""
        return [*self.base_matches, *self.variant_matches]

    @functools.cached_property
    def variant_matches(self) -> list[Match]:
        """Each variant's, as given and then length-matched."""
        return [match for variant in self.variants for match in variant.matches]

    @functools.cached_property
    def base_matches(self) -> list[Match]:
        """The base as given, and length-matched if it has been."""
        return Variant(BASE, self.rules, {}, "matched", self.base_target).matches

    def base_of(self, match: Match) -> Match:
        """What a variant's match is compared with."""
        return self.base_matches[-1 if match.length_matched else 0]

    @functools.cached_property
    def places(self) -> dict[tuple[str, str], list[tuple[int, int]]]:
        """By a purpose and a match's title: each line-up that plays it, and its index there."""
        places: dict[tuple[str, str], list[tuple[int, int]]] = {}
        for number, line_up in enumerate(self.line_ups):
            for title, index in line_up.place_of.items():
                places.setdefault((line_up.purpose, title), []).append((number, index))
        return places

    def blocks_per_deal(self, line_up: LineUp) -> int:
        """How many blocks in a row have the same shuffles. Together they are one sample."""
        return len(line_up.bots) - 1 if line_up.against and self.deal_version > 1 else 1

    def has_batch_bot(self, line_up: LineUp | None = None) -> bool:
        """In the line-up, or else anywhere."""
        batch_bots = {index for index, bot in enumerate(self.bots) if bot.batch}
        return bool(batch_bots.intersection(line_up.bots) if line_up else batch_bots)

    def line_up_for(self, purpose: str) -> LineUp | None:
        """The first one with this purpose."""
        return next((each for each in self.line_ups if each.purpose == purpose), None)

    @property
    def tuned(self) -> Plugin | None:
        """The bot that a tuning's search has found. It follows the given bot and the opponent."""
        return self.bots[2] if self.tuning and len(self.bots) > 2 else None

    def number_of(self, purpose: str) -> int:
        """The index of that line-up."""
        return [each.purpose for each in self.line_ups].index(purpose)

    def match_keys(self, match: Match) -> dict[str, Setting]:
        """What tells this match's games from the others', if the plan has others."""
        keys: dict[str, Setting] = {"variant": match.name, "length_matched": match.length_matched}
        return keys if self.variants else {}

    def labels(self, line_up: LineUp) -> list[str]:
        """The labels of a line-up's entrants."""
        return [self.bots[index].label for index in line_up.bots]
