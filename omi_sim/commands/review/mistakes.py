"""What a review keeps of a bot's decisions: sums by their kind, and the worst of them."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

# A decision's kind is its index here. The tally has one more key, for all kinds together.
KINDS = tuple(itertools.product(("lead", "follow", "discard"), ("early", "late")))
ALL_KINDS = len(KINDS)
REVIEW = "review"  # the name of that tally
REVIEW_MEASURES = ("lost", "decisions", "differences", "hands")

_KEPT_OF_A_KIND = 3


class Mistake(NamedTuple):
    """A decision at which the judge has a `better` card.

    It is picked by its `suspicion`. Its cost comes from other deals, which owe nothing to that.
    """

    suspicion: int
    game: int
    hand: int
    kind: int
    card: int
    better: int
    held: int
    history: tuple[int, ...]  # the hand's cards so far
    position: int  # how many of those are on the table
    scores: tuple[int, ...]  # clockwise from the seat that led the hand's first trick
    costs: tuple[int, ...] = ()  # the number of deals, the sum of their costs, and of the squares


def most_suspect(mistakes: Iterable[Mistake]) -> tuple[Mistake, ...]:
    """A few of each kind. The same come out however the games were shared between workers."""
    ranked = sorted(mistakes, key=lambda x: (x.kind, -x.suspicion, x.game, x.hand, len(x.history)))
    by_kind = itertools.groupby(ranked, lambda mistake: mistake.kind)
    return tuple(x for _, own in by_kind for x in itertools.islice(own, _KEPT_OF_A_KIND))
