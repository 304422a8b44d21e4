"""A plan describes a run: who plays under which rules, how often, and from which seed.

The results of a run are a pure function of its plan. This file has what all runs share. A command
adds its own settings in subclasses of `Plan` and `Options`.

A look is a number of blocks at which a stop rule may end the run. A span is the blocks whose games
go on side by side, to fill a batch bot's batches. A model's rounding and random numbers depend on
its batch, so a span is always played whole.
"""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

from omi_sim.game.rng import DEAL_VERSION, subkey
from omi_sim.game.rules import Rules, Setting
from omi_sim.game.scoring import Scoring
from omi_sim.plugins.folders import LeftOut
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import PluginCode, plugin_of

MAX_GAMES = 10**12
MAX_SEED = 2**63 - 1
BASE = "base"  # the name of the match that is played under the plan's own rules
_FIRST_LOOK = 500  # deals: the sequential methods hold only for large samples
_GAMES_FOR_EACH_BOT = 512
_MOST_GAMES = 4096
_MOST_HANDS = 1 << 20  # that a span's log must have room for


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

    purpose: str  # a key of `Plan.purposes`. Only "main" line-ups keep histograms
    bots: tuple[int, ...]  # indexes into the plan's bots
    against: bool  # whether each bot has one side, and the last bot all the others
    matches: tuple[Match, ...]
    rated: bool = False  # whether the sums that ratings need are kept
    salt: int = 0  # gives it other shuffles than the other line-ups of its purpose
    one_of: int = 1  # how many line-ups share out the plan's number of games
    partner: int | None = None  # the bot that has all but the lowest seat of each entrant's team
    in_depth: bool = False  # whether it has the tally COURSE, and like "main" the user's metrics

    @property
    def players(self) -> int:
        """All its matches have this number of players."""
        return self.matches[0].rules.players

    @property
    def sides(self) -> int:
        """All its matches have this number of sides, and a block has as many games."""
        return self.matches[0].rules.sides

    @property
    def seated(self) -> tuple[int, ...]:
        """Returns the entrants and then any partner, as an arena's `entrants` number them."""
        return self.bots if self.partner is None else (*self.bots, self.partner)

    @functools.cached_property
    def place_of(self) -> dict[str, int]:
        """This maps a match's title to its index."""
        return {match.title: index for index, match in enumerate(self.matches)}


def only_line_up(
    bots: int, rules: Rules, against: bool = False, has_partner: bool = False
) -> tuple[LineUp]:
    """Returns the line-ups of a plan in which all bots play under one set of rules.

    Any partner is the last of the bots.
    """
    entrants, partner = (bots - 1, bots - 1) if has_partner else (bots, None)
    matches = (Match(BASE, rules),)
    return (LineUp("main", tuple(range(entrants)), against, matches, rated=True, partner=partner),)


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
    elo_of_all_or_none: bool = False  # as up to format 2: see `stats.ratings.elo_ratings`

    @property
    def forgives(self) -> bool:
        """Says whether a bot's fault costs it only that move."""
        return self.on_fault == "random"


@dataclass(frozen=True)
class Disqualified:
    """`command` shows the fault again, and `known_as` is the bot's name in reports."""

    bot: str
    reason: str
    source: str = ""
    command: str = ""
    known_as: str = ""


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
    left_out: tuple[LeftOut, ...] = ()
    deal_version: int = DEAL_VERSION
    # Only a run with a batch bot sets these two, for `span_of`.
    has_looks: bool = False  # whether a stop rule may end it early
    earlier_games: tuple[int, ...] = ()  # the totals at which it ended before it was extended

    # A plan with more than one set of rules overrides the next five.

    @property
    def given_rules(self) -> list[Rules]:
        """Returns the sets of rules that the user asked for, with the base rules first."""
        return [self.rules]

    @property
    def matches(self) -> list[Match]:
        """Returns all the matches of the run, with the base first."""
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
        """Returns the different scoring plugins, by their digests."""
        return {
            rules.scoring.digest: plugin
            for rules in self.given_rules
            if rules.scoring and (plugin := plugin_of(rules))
        }

    @functools.cached_property
    def plugins(self) -> tuple[Plugin, ...]:
        """The bots come first, then the metrics, and then the scoring plugins."""
        return (*self.bots, *self.metrics, *self.scorings.values())

    def index_of(self, scoring: Scoring) -> int:
        """Returns the place of a scoring plugin among `plugins`."""
        return len(self.bots) + len(self.metrics) + list(self.scorings).index(scoring.digest)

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

    def bot_labelled(self, label: str) -> Plugin:
        return next(bot for bot in self.bots if bot.label == label)

    def has_batch_bot(self, line_up: LineUp | None = None) -> bool:
        """Says whether the line-up has a batch bot, or with no line-up whether the plan has."""
        batch_bots = {index for index, bot in enumerate(self.bots) if bot.batch}
        return bool(batch_bots.intersection(line_up.seated) if line_up else batch_bots)

    def has_program(self, line_up: LineUp) -> bool:
        return any(bot.command and index in line_up.seated for index, bot in enumerate(self.bots))

    # Line-ups

    def key_of(self, line_up: LineUp) -> int:
        """Returns the key from which all of a line-up's random numbers are derived."""
        table = line_up.players + 8 * line_up.matches[0].rules.teams
        key = subkey(subkey(self.seed, self.purposes[line_up.purpose].shuffles), table)
        return subkey(key, line_up.salt) if line_up.salt else key

    def blocks_of(self, line_up: LineUp, games: int | None = None) -> int:
        """Returns how many blocks a line-up plays for the plan's games, or for `games`.

        With `against`, each entrant plays that many games.
        """
        if not self.purposes[line_up.purpose].has_games:
            return 0
        blocks = -(-(games or self.games) // (line_up.sides * line_up.one_of))
        return blocks * (len(line_up.bots) - 1) if line_up.against else blocks

    def blocks_per_deal(self, line_up: LineUp) -> int:
        """Returns how many blocks in a row share their shuffles, and so form one deal."""
        return len(line_up.bots) - 1 if line_up.against and self.deal_version > 1 else 1

    def labels(self, line_up: LineUp) -> list[str]:
        return [self.bots[index].label for index in line_up.bots]

    def seated_labels(self, line_up: LineUp) -> list[str]:
        """Returns the entrants' labels, and then any partner's."""
        return [self.bots[index].label for index in line_up.seated]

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


def next_look(blocks: int, per_deal: int = 1) -> int:
    """Returns the first look after this number of blocks. Looks lie 5% apart."""
    look = _FIRST_LOOK
    while look * per_deal <= blocks:
        look += look // 20
    return look * per_deal


def span_size(plan: Plan, line_up: LineUp) -> int:
    """Returns the number of blocks in a full span, which is 1 if there is no batch bot."""
    if not plan.has_batch_bot(line_up):
        return 1
    entrants, sides = len(line_up.bots), line_up.sides
    one_game_in = entrants - 1 if line_up.against else -(-entrants // sides)
    longest = max(match.rules.max_hands for match in line_up.matches)
    games = min(_GAMES_FOR_EACH_BOT * one_game_in, _MOST_GAMES, _MOST_HANDS // longest)
    blocks, per_deal = max(1, games // sides), plan.blocks_per_deal(line_up)
    return blocks // per_deal * per_deal or blocks


def span_of(plan: Plan, line_up: LineUp, block: int) -> range:
    """Returns the span of a block. A span stops wherever the run ends, once ended or may stop."""
    size = span_size(plan, line_up)
    start = block - block % size
    ends = (plan.blocks_of(line_up, games) for games in (plan.games, *plan.earlier_games))
    cuts, look = [start, start + size, *ends], start
    if plan.has_program(line_up):  # it may be slow, so its first spans are short
        cuts += (plan.blocks_per_deal(line_up) << power for power in range(size.bit_length()))
    while plan.has_looks and size > 1 and look <= block:
        cuts.append(look := next_look(look, plan.blocks_per_deal(line_up)))
    return range(max(cut for cut in cuts if cut <= block), min(cut for cut in cuts if cut > block))


def spans_over(plan: Plan, line_up: LineUp, blocks: range) -> Iterator[range]:
    """Yields every span that holds one of these blocks."""
    if not plan.purposes[line_up.purpose].has_games:  # a command's own task is one span
        yield blocks
        return
    block = blocks.start
    while block < blocks.stop:
        yield (span := span_of(plan, line_up, block))
        block = span.stop
