"""Defines a comparison's panel: who plays, what they measure, and which questions that answers."""

import operator
from collections.abc import Callable
from typing import NamedTuple

from omi_sim.metrics import measures
from omi_sim.metrics.definition import Metric, Wording
from omi_sim.metrics.standard import (
    COMEBACKS,
    FIRST_LEAD,
    LEAD_CHANGES,
    LENGTH,
    MARGIN,
    SKILL,
    has_points,
)

MARGIN_IN_TRICKS = Metric(
    "margin_in_tricks",
    measures.margin,
    measures.finished,
    Wording(
        "margin in tricks",
        "The winner's points over the runner-up's, over the mean size of what a trick pays",
        directions=("wins are wider", "finishes are closer"),
        unit=" tricks",
        percent=False,
        rank=2,
        chart=2,
    ),
    in_units_of=(measures.paid_out, measures.tricks),
    applies=has_points,
)
TURNAROUNDS = Metric(
    "turnaround_rate",
    measures.turnarounds,
    measures.finished_after_several_hands,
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
    """Describes one line-up of the panel, whose games are those played for this `purpose`."""

    name: str
    purpose: str
    metrics: tuple[Metric, ...]
    player: str  # who is measured; {stronger} and {weaker} stand for labels
    among: str = ""  # who has the other seats, unless that player has them all

    @property
    def is_trained(self) -> bool:
        return self.name.startswith("trained_")


_SLIPPING = "its slipping copies"
_BASE_PLAYERS = "the base's players"
# Trained players come first, since they lead the answer. `equals` and `weaker` use the same games
# as the first lead and skill in `effects`, so they have the purposes that saved runs give those.
PANEL = (
    Panellists("trained_equals", "trained_equals", _AMONG_EQUALS, "trained players"),
    Panellists("trained_slips", "trained_slips", (SKILL,), "a trained player", _SLIPPING),
    Panellists("trained_base", "trained_base", (RELEARNING,), "a retrained player", _BASE_PLAYERS),
    Panellists("equals", "first_lead", _AMONG_EQUALS, "copies of {stronger}"),
    Panellists("weaker", "skill", (SKILL,), "{stronger}", "{weaker}"),
    Panellists("random", "random", (SKILL,), "{stronger}", "random"),
    Panellists("slips", "slips", (SKILL,), "{stronger}", _SLIPPING),
)
PANELLISTS = {panellists.name: panellists for panellists in PANEL}


class Question(NamedTuple):
    """Describes a designer's question. The first of its `metrics` that was measured answers it."""

    name: str
    metrics: tuple[Metric, ...]
    words: tuple[str, str]  # for a rise and for a fall
    best: str = ""  # what a designer looks for among many settings
    merit: Callable[[float], float] = operator.pos  # scores a value; the highest is `best`


FAIRNESS = Question(
    "fairness", (FIRST_LEAD,), ("less fair", "fairer"), "the fairest lead", lambda edge: -abs(edge)
)
NEW_STRATEGY = Question("new strategy", (RELEARNING,), ("yes", "worse"), "the most new strategy")
_MARGINS = MARGIN_IN_TRICKS, MARGIN
QUESTIONS = (
    Question("length", (LENGTH,), ("longer", "shorter")),
    Question("skill", (SKILL,), ("more", "less"), "the most skill"),
    Question("closeness", _MARGINS, ("wider", "closer"), "the closest finishes", operator.neg),
    Question("comebacks", (COMEBACKS,), ("more", "fewer"), "the most comebacks"),
    FAIRNESS,
    NEW_STRATEGY,
)
