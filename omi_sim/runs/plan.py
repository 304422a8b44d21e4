"""The description of a run. Its results are a pure function of this."""

from dataclasses import dataclass, field, replace
from typing import Literal

from omi_sim.game.rng import subkey
from omi_sim.game.rules import Rules, Setting
from omi_sim.plugins.bot import Bot

MAX_GAMES = 10**12
MAX_SEED = 2**63 - 1
BASE = "base"

Kind = Literal["tournament", "compare", "duel"]
# What a part is for. Each purpose has shuffles of its own, keyed by its place here.
PURPOSES = ("main", "skill", "first_lead", "pilot")


@dataclass(frozen=True)
class Match:
    """One set of rules to play under."""

    name: str
    rules: Rules
    length_matched: bool = False

    @property
    def title(self) -> str:
        """Its name, unique within a run."""
        return self.name + " (length-matched)" * self.length_matched


# How a variant's length matching came out. Its target is a new one only when "matched".
Matching = Literal["pending", "matched", "same", "impossible", "only_target", "off"]


@dataclass(frozen=True)
class Variant:
    """Rules to compare with the base. `varied` holds its values of the --vary switches."""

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
class Part:
    """A line-up that plays each of some matches on the same shuffles and seatings.

    `bots` index the plan's. With `against`, each sits alone among copies of the last.
    """

    purpose: str
    bots: tuple[int, ...]
    against: bool
    matches: tuple[Match, ...]

    @property
    def players(self) -> int:
        """The table size, which all its matches share. A block has that many games."""
        return self.matches[0].rules.players

    def key(self, seed: int) -> int:
        """The root of all its chance."""
        return subkey(subkey(seed, PURPOSES.index(self.purpose)), self.players)

    def blocks_for(self, games: int) -> int:
        """Whole blocks for `games` in all, or with `against` for each entrant."""
        return -(-games // self.players) * (len(self.bots) - 1 if self.against else 1)


@dataclass(frozen=True)
class Options:
    """Settings besides who plays what."""

    confidence: float = 0.95
    move_timeout: float = 10.0
    on_fault: str = "stop"
    transcripts: str | None = None
    per_game: str | None = None
    rate_tolerance: float = 0.01
    relative_tolerance: float = 0.02  # of the base value, for figures that are not rates
    precision: float | None = None
    pilot_games: int = 2000


@dataclass(frozen=True)
class Disqualified:
    """An entrant that was dropped, and why."""

    bot: str
    reason: str


@dataclass(frozen=True)
class Plan:
    """Who plays what, how often, from which seed."""

    kind: Kind
    seed: int
    rules: Rules
    games: int
    bots: tuple[Bot, ...]
    parts: tuple[Part, ...]
    options: Options = field(default_factory=Options)
    variants: tuple[Variant, ...] = ()
    disqualified: tuple[Disqualified, ...] = ()

    def without(self, offender: Disqualified) -> "Plan | None":
        """The tournament as if one entrant had never come; None if it cannot go on so."""
        part = self.parts[0]
        entrants = self.labels(part)[: -1 if part.against else None]
        if self.kind != "tournament" or offender.bot not in entrants or len(entrants) == 1:
            return None
        bots = tuple(bot for bot in self.bots if bot.label != offender.bot)
        parts = (replace(part, bots=tuple(range(len(bots)))),)
        return replace(self, bots=bots, parts=parts, disqualified=(*self.disqualified, offender))

    @property
    def matches(self) -> list[Match]:
        """The base, then each variant's."""
        return [Match(BASE, self.rules), *(m for variant in self.variants for m in variant.matches)]

    def match_keys(self, match: Match) -> dict[str, Setting]:
        """What tells this match's games from the others', in a comparison."""
        keys: dict[str, Setting] = {"variant": match.name, "length_matched": match.length_matched}
        return keys if self.kind == "compare" else {}

    def labels(self, part: Part) -> list[str]:
        """The labels of a part's entrants."""
        return [self.bots[index].label for index in part.bots]
