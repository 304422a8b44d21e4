"""A plan describes a run: who plays under which rules, how often, and from which seed.

The results of a run are a pure function of its plan. This file has what all runs share. A command
adds its own settings in subclasses of `Plan` and `Options`.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

from omi_sim.game.rng import DEAL_VERSION, subkey
from omi_sim.game.rules import Rules, Setting
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import PluginCode, plugin_of

MAX_GAMES = 10**12
MAX_SEED = 2**63 - 1
BASE = "base"  # the name of the match that is played under the plan's own rules


def match_title(name: str, length_matched: bool) -> str:
    """Returns the name by which users know a set of rules."""
    return f"{name} (length-matched)" if length_matched else name


@dataclass(frozen=True)
class Match:
    name: str
    rules: Rules
    length_matched: bool = False

    @property
    def title(self) -> str:
        """The title is unique within a run."""
        return match_title(self.name, self.length_matched)


@dataclass(frozen=True)
class LineUp:
    """A line-up is a group of bots that plays each of some matches on the same shuffles."""

    purpose: str  # a key of `Plan.purposes`. Only "main" line-ups keep histograms and own metrics
    bots: tuple[int, ...]  # indexes into the plan's bots
    against: bool  # whether each bot sits alone among copies of the last one
    matches: tuple[Match, ...]
    rated: bool = False  # whether the sums that ratings need are kept
    salt: int = 0  # gives it other shuffles than the other line-ups of its purpose
    one_of: int = 1  # how many line-ups share out the plan's number of games

    @property
    def players(self) -> int:
        """All its matches have this number of players, and a block has as many games."""
        return self.matches[0].rules.players

    @functools.cached_property
    def place_of(self) -> dict[str, int]:
        """This maps a match's title to its index."""
        return {match.title: index for index, match in enumerate(self.matches)}


def only_line_up(entrants: int, rules: Rules, against: bool = False) -> tuple[LineUp]:
    """Returns the line-ups of a plan in which all bots play under one set of rules."""
    return (LineUp("main", tuple(range(entrants)), against, (Match(BASE, rules),), rated=True),)


class Purpose(NamedTuple):
    shuffles: int  # selects its random numbers, so it must never change once it is released
    has_games: bool = True  # False if it only seats the bots for a command's own tasks


@dataclass(frozen=True)
class StreamTarget:
    path: str
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Options:
    confidence: float = 0.95
    move_timeout: float = 10.0
    on_fault: str = "stop"
    streams: dict[str, StreamTarget] = field(default_factory=dict)  # by the name of the stream
    shared_generators: bool = False  # as in format 1: see `engine/generators.py`


@dataclass(frozen=True)
class Disqualified:
    bot: str
    reason: str


@dataclass(frozen=True)
class Plan:
    purposes: ClassVar[Mapping[str, Purpose]] = {"main": Purpose(0)}

    kind: str  # the name of the command that made it
    seed: int
    rules: Rules
    games: int
    bots: tuple[Plugin, ...]
    line_ups: tuple[LineUp, ...]
    options: Options = field(default_factory=Options)
    metrics: tuple[Plugin, ...] = ()
    disqualified: tuple[Disqualified, ...] = ()
    deal_version: int = DEAL_VERSION
    # Only a run with a batch bot sets these two, for `cuts.py`.
    has_looks: bool = False  # whether a stop rule may end it early
    earlier_games: tuple[int, ...] = ()  # the totals at which it ended before it was extended

    # A plan with more than one set of rules overrides the next five.

    @property
    def given_rules(self) -> list[Rules]:
        """These are the sets of rules that the user asked for, with the base rules first."""
        return [self.rules]

    @property
    def matches(self) -> list[Match]:
        """These are all the matches of the run, with the base first."""
        return [Match(BASE, self.rules)]

    def paired_with(self, match: Match) -> Match | None:
        """Returns the earlier match that this one is compared with, block by block, if any."""
        return None

    def match_keys(self, match: Match) -> dict[str, Setting]:
        """Returns the keys that tell this match's transcripts from those of the other matches."""
        return {}

    def with_rules(self, change: Callable[[Rules], Rules]) -> Self:
        """Returns the plan with `change` applied to every set of rules in it."""

        def changed(line_up: LineUp) -> LineUp:
            matches = (replace(match, rules=change(match.rules)) for match in line_up.matches)
            return replace(line_up, matches=tuple(matches))

        return replace(self, rules=change(self.rules), line_ups=tuple(map(changed, self.line_ups)))

    # Plugins

    @property
    def scorings(self) -> dict[str, Plugin]:
        """These are the different scoring plugins, by their digests."""
        return {
            rules.scoring.digest: plugin
            for rules in self.given_rules
            if rules.scoring and (plugin := plugin_of(rules))
        }

    @functools.cached_property
    def plugins(self) -> tuple[Plugin, ...]:
        """The bots come first, then the metrics, and then the scoring plugins."""
        return (*self.bots, *self.metrics, *self.scorings.values())

    def with_scorings(self, scorings: Mapping[str, Plugin]) -> Self:
        """Returns the plan with the code of its scoring plugins taken from these, by digest."""
        codes = {digest: PluginCode(plugin) for digest, plugin in scorings.items()}

        def with_code(rules: Rules) -> Rules:
            if rules.scoring is None:
                return rules
            return replace(rules, scoring=replace(rules.scoring, code=codes[rules.scoring.digest]))

        return self.with_rules(with_code)

    def with_plugins(self, change: Callable[[Plugin], Plugin]) -> Self:
        """Returns the plan with `change` applied to every plugin in it."""
        scorings = {digest: change(plugin) for digest, plugin in self.scorings.items()}
        bots, metrics = tuple(map(change, self.bots)), tuple(map(change, self.metrics))
        return replace(self.with_scorings(scorings), bots=bots, metrics=metrics)

    def has_batch_bot(self, line_up: LineUp | None = None) -> bool:
        """Says whether the line-up has a batch bot, or with no line-up whether the plan has."""
        batch_bots = {index for index, bot in enumerate(self.bots) if bot.batch}
        return bool(batch_bots.intersection(line_up.bots) if line_up else batch_bots)

    # Line-ups

    def key_of(self, line_up: LineUp) -> int:
        """Returns the key from which all of a line-up's random numbers are derived."""
        key = subkey(subkey(self.seed, self.purposes[line_up.purpose].shuffles), line_up.players)
        return subkey(key, line_up.salt) if line_up.salt else key

    def blocks_of(self, line_up: LineUp, games: int | None = None) -> int:
        """Returns how many blocks a line-up plays for the plan's games, or for `games`.

        With `against`, each entrant plays that many games.
        """
        if not self.purposes[line_up.purpose].has_games:
            return 0
        blocks = -(-(games or self.games) // (line_up.players * line_up.one_of))
        return blocks * (len(line_up.bots) - 1) if line_up.against else blocks

    def blocks_per_deal(self, line_up: LineUp) -> int:
        """Returns how many blocks in a row share their shuffles, and so form one sample."""
        return len(line_up.bots) - 1 if line_up.against and self.deal_version > 1 else 1

    def labels(self, line_up: LineUp) -> list[str]:
        return [self.bots[index].label for index in line_up.bots]

    def line_up_for(self, purpose: str) -> LineUp | None:
        return next((each for each in self.line_ups if each.purpose == purpose), None)

    def number_of(self, purpose: str) -> int:
        return [each.purpose for each in self.line_ups].index(purpose)

    @functools.cached_property
    def places(self) -> dict[tuple[str, str], list[tuple[int, int]]]:
        """This maps a purpose and a match's title to each (line-up, match) that plays it."""
        places: dict[tuple[str, str], list[tuple[int, int]]] = {}
        for number, line_up in enumerate(self.line_ups):
            for title, index in line_up.place_of.items():
                places.setdefault((line_up.purpose, title), []).append((number, index))
        return places
