"""A review keeps sums for each kind of decision, and the worst single decisions."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from omi_sim.runs.progress import ChunkResult, Progress

# The keys of the tally, which has one for each kind of decision and one for all kinds together.
ALL_KINDS, TRUMP_CALL, ANNOUNCEMENT = 6, 7, 8
KINDS = dict(enumerate(itertools.product(("lead", "follow", "discard"), ("early", "late"))))
KINDS |= {TRUMP_CALL: ("call", "trumps"), ANNOUNCEMENT: ("call", "kapothi")}
KEYS = ANNOUNCEMENT + 1
REVIEW = "review"  # the name of that tally
REVIEW_MEASURES = ("lost", "decisions", "differences", "hands", "chance_lost", "games")
# A chance of winning is counted in this many parts, since tallies are integers.
CERTAINTY = 1_000_000

_KEPT_OF_A_KIND = 3


class Outlook(NamedTuple):
    """An outlook says how the hand goes on after one move, for the side that makes it.

    The figures are means over fresh deals of the hidden cards.
    """

    chance: float  # of winning the game
    points: float  # from here to the hand's end
    tricks: float  # likewise
    aces: float  # in those tricks
    takes_trick: float  # the share of deals in which the side takes this trick
    kept_takes: float  # the share in which the other card of the two takes a later trick
    # In one typical deal, these are the cards from this trick on, their seats, and who took each.
    cards: tuple[int, ...]
    seats: tuple[int, ...]
    winners: tuple[int, ...]


class Mistake(NamedTuple):
    """A mistake is a decision at which the judge has a `better` card or call.

    It is picked by its `screening_cost`. Its `costs` come from other deals, so they have no bias.
    """

    screening_cost: int
    game: int
    hand: int
    kind: int
    card: int
    better: int
    held: int
    history: tuple[int, ...]  # the hand's cards so far
    position: int  # how many of those are on the table
    scores: tuple[int, ...]  # clockwise from the seat that led the hand's first trick
    # The number of deals. Then the sum of their costs and of the squares: in points, and in any
    # review with a win model also in chances.
    costs: tuple[int, ...] = ()
    trumps: int = -1  # the suit that was called, if any
    announcer: int = -1  # counted like `scores`
    waiting_tokens: int = 0
    scores_at_deal: tuple[int, ...] = ()  # like `scores`, and only under a scoring plugin
    dealer: int | None = None
    outlooks: tuple[Outlook, ...] = ()  # after `card`, and after `better`

    @property
    def has_chances(self) -> bool:
        return len(self.costs) > 3


def costliest(mistakes: Iterable[Mistake]) -> tuple[Mistake, ...]:
    """Returns a few of each kind, which do not depend on how workers shared the games."""
    ranked = sorted(
        mistakes, key=lambda x: (x.kind, -x.screening_cost, x.game, x.hand, len(x.history))
    )
    by_kind = itertools.groupby(ranked, lambda mistake: mistake.kind)
    return tuple(x for _, own in by_kind for x in itertools.islice(own, _KEPT_OF_A_KIND))


@dataclass(frozen=True)
class ReviewProgress(Progress):
    mistakes: tuple[Mistake, ...] = ()
    failures: dict[str, str] = field(default_factory=dict)  # each bot's first, in a fresh deal

    def after(self, line_up: int, blocks: int, result: ChunkResult, seconds: float) -> Self:
        mistakes, failures = result.extra
        return replace(
            super().after(line_up, blocks, result, seconds),
            mistakes=costliest(self.mistakes + mistakes),
            failures=failures | self.failures,
        )
