"""Defines a comparison's panel: who plays, what they measure, and which questions that answers."""

import operator
from collections.abc import Callable
from typing import NamedTuple

from omi_sim.bits import choose
from omi_sim.compilable import inlined
from omi_sim.engine.step import sole_leader
from omi_sim.metrics.definition import GameOutline, Metric, Wording
from omi_sim.metrics.standard import (
    COMEBACKS,
    FIRST_LEAD,
    LEAD_CHANGES,
    LENGTH,
    MARGIN,
    SKILL,
    finished,
    margin,
)


@inlined
def tricks(game: GameOutline) -> int:
    """Counts the tricks in all hands of the game."""
    return game.tricks


@inlined
def paid_out(game: GameOutline) -> int:
    """Sums what the tricks paid their winners. A loss counts as a gain of the same size."""
    return game.paid_out


@inlined
def finished_after_several_hands(game: GameOutline) -> int:
    """Returns 1 if the game has a winner and had several hands, so a turnaround was possible."""
    return choose(game.hands > 1, finished(game), 0)


@inlined
def turnarounds(game: GameOutline) -> int:
    """Returns 1 if the winner was not the sole leader before the last hand."""
    if not finished_after_several_hands(game):
        return 0
    return sole_leader(game.scores[game.hands - 2], game.rules.players) != game.winner


MARGIN_IN_TRICKS = Metric(
    "margin_in_tricks",
    margin,
    finished,
    Wording(
        "margin in tricks",
        "The winner's points over the runner-up's, over the mean size of what a trick pays",
        directions=("wins are wider", "finishes are closer"),
        unit=" tricks",
        percent=False,
        rank=2,
        chart=2,
    ),
    in_units_of=(paid_out, tricks),
)
TURNAROUNDS = Metric(
    "turnaround_rate",
    turnarounds,
    finished_after_several_hands,
    Wording(
        "turnarounds",
        "Finished games of two hands or more whose winner was not the sole leader before the last",
        directions=("last-hand turnarounds are commoner", "last-hand turnarounds are rarer"),
        rank=3,
        chart=3,
    ),
    is_rate=True,
)
RELEARNING = Metric(
    "relearning",
    "wins",
    "seats",
    Wording(
        "relearning",
        "The win rate above par of a player trained under the variant, among players who were "
        "trained under the base rules",
        directions=("relearning is worth more", "relearning is worth less"),
        rank=7,
        chart=5,
    ),
    is_rate=True,
    tally="entrants",
)
_AMONG_EQUALS = LENGTH, MARGIN_IN_TRICKS, MARGIN, TURNAROUNDS, COMEBACKS, LEAD_CHANGES, FIRST_LEAD
PANEL_METRICS = (*_AMONG_EQUALS, SKILL, RELEARNING)


class Panellists(NamedTuple):
    """Describes one line-up of the panel.

    Its games are those of the plan's line-ups that have this `purpose`.
    """

    name: str
    purpose: str
    metrics: tuple[Metric, ...]
    player: str  # who is measured; {stronger} and {weaker} stand for labels
    among: str = ""  # who has the other seats, unless that player has them all
    is_trained: bool = False


_SLIPPING = "its slipping copies"
# Trained players come first, since they lead the answer. `equals` and `weaker` use the same games
# as the first lead and skill in `effects`, so they have the purposes that saved runs give those.
PANEL = (
    Panellists("trained_equals", "trained_equals", _AMONG_EQUALS, "trained players", "", True),
    Panellists("trained_slips", "trained_slips", (SKILL,), "a trained player", _SLIPPING, True),
    Panellists(
        "trained_base",
        "trained_base",
        (RELEARNING,),
        "a retrained player",
        "the base's players",
        True,
    ),
    Panellists("equals", "first_lead", _AMONG_EQUALS, "copies of {stronger}"),
    Panellists("weaker", "skill", (SKILL,), "{stronger}", "{weaker}"),
    Panellists("random", "random", (SKILL,), "{stronger}", "random"),
    Panellists("slips", "slips", (SKILL,), "{stronger}", _SLIPPING),
)
PANELLISTS = {panellists.name: panellists for panellists in PANEL}


class Question(NamedTuple):
    """Describes a question that a designer of rules asks.

    It is answered by the first of its `metrics` that the run has measured.
    """

    name: str
    metrics: tuple[Metric, ...]
    words: tuple[str, str]  # for a rise and for a fall
    best: str = ""  # what a designer looks for among many settings
    merit: Callable[[float], float] = operator.pos  # scores a value; the highest is `best`


FAIRNESS = Question(
    "fairness", (FIRST_LEAD,), ("less fair", "fairer"), "the fairest lead", lambda edge: -abs(edge)
)
NEW_STRATEGY = Question("new strategy", (RELEARNING,), ("yes", "worse"), "the most new strategy")
QUESTIONS = (
    Question("length", (LENGTH,), ("longer", "shorter")),
    Question("skill", (SKILL,), ("more", "less"), "the most skill"),
    Question(
        "closeness",
        (MARGIN_IN_TRICKS, MARGIN),
        ("wider", "closer"),
        "the closest finishes",
        operator.neg,
    ),
    Question("comebacks", (COMEBACKS,), ("more", "fewer"), "the most comebacks"),
    FAIRNESS,
    NEW_STRATEGY,
)
