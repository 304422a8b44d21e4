"""The description of a run. Its results are a pure function of this."""

from dataclasses import dataclass, field
from typing import Literal

from omi_sim.game.rng import subkey
from omi_sim.game.rules import Rules
from omi_sim.plugins.bot import Bot

MAX_GAMES = 10**12
MAX_SEED = 2**63 - 1

Kind = Literal["tournament", "compare", "duel"]
# What a part is for. Each purpose has shuffles of its own, keyed by its place here.
PURPOSES = ("main", "skill", "first_lead", "pilot")


@dataclass(frozen=True)
class Match:
    """One set of rules to play under."""

    name: str
    rules: Rules
    length_matched: bool = False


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
    """Settings that do not change which cards are played."""

    confidence: float = 0.95
    move_timeout: float = 10.0
    transcripts: str | None = None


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

    def labels(self, part: Part) -> list[str]:
        """The labels of a part's entrants."""
        return [self.bots[index].label for index in part.bots]
