"""Defines a comparison's panel: who plays, what they measure, and which questions that answers."""

from dataclasses import replace
from typing import NamedTuple

from omi_sim.engine.scores import can_take_points_away
from omi_sim.metrics import measures
from omi_sim.metrics.definition import COURSE, Metric, Wording
from omi_sim.metrics.standard import (
    COMEBACKS,
    FIRST_LEAD,
    LEAD_CHANGES,
    LENGTH,
    MARGIN,
    SKILL,
    has_points,
    has_several_hands,
)

CARDS = Metric(
    "cards_per_game",
    "cards",
    "games",
    Wording(
        "cards per game",
        "The mean number of cards played, which is a game's length in time",
        directions=("games are longer", "games are shorter"),
        unit=" cards",
        percent=False,
        chart=1,
    ),
    tally=COURSE,
)
SUSPENSE = Metric(
    "suspense",
    "open_parts",
    "finished_parts",
    Wording(
        "suspense",
        "The share of tricks after which the game's winner was not yet alone in the lead for good",
        directions=("the result stays open for longer", "the winner pulls ahead earlier"),
        chart=2,
    ),
    is_rate=True,
    tally=COURSE,
)
SCORE_GAP = Metric(
    "score_gap",
    "gap_parts",
    "finished_parts",
    Wording(
        "score gap",
        "The winner's lead over the runner-up at the end, as a share of the winner's score",
        directions=("the final scores are further apart", "the final scores are nearer"),
        chart=2,
    ),
    is_rate=True,
    tally=COURSE,
    applies=lambda rules: not can_take_points_away(rules.as_view()),
    is_void=lambda total: total("losses") > 0,  # which only a scoring plugin's games can show
)
# The seat spread is not a ratio, so `stats/spreads.py` estimates it. The ratio here is one
# seat's win rate.
SEAT_SPREAD = Metric(
    "seat_spread",
    "seat_wins_1",
    "games",
    Wording(
        "seat spread",
        "The best seat's win rate less the worst's, with seats counted from the first dealer",
        directions=("the seat matters more", "the seat matters less"),
        chart=4,
    ),
    is_rate=True,
    tally=COURSE,
)
_MARGIN_OVER_PAYMENTS = Metric(
    "margin_in_tricks",
    measures.margin,
    measures.finished,
    Wording(
        "margin in tricks",
        "The winner's points over the runner-up's, over what a trick is worth against the others",
        directions=("wins are wider", "finishes are closer"),
        unit=" tricks",
        percent=False,
        chart=2,
    ),
    in_units_of=(measures.paid_out, measures.tricks),
    applies=has_points,
)
# A trick's worth includes the penalty that the other sides pay for it.
MARGIN_IN_TRICKS = replace(
    _MARGIN_OVER_PAYMENTS,
    corrected=replace(_MARGIN_OVER_PAYMENTS, in_units_of=("swings", "tricks"), tally=COURSE),
)
TURNAROUNDS = Metric(
    "turnaround_rate",
    measures.turnarounds,
    measures.finished_after_several_hands,
    Wording(
        "turnarounds",
        "Finished games of two hands or more whose winner was not the sole leader before the last",
        directions=("last-hand turnarounds are commoner", "last-hand turnarounds are rarer"),
        chart=3,
    ),
    is_rate=True,
    applies=has_several_hands,
    # Where most games last one hand, many of the rest are tie-breaks, which always turn around.
    is_void=lambda total: 2 * total("several_hands") < total("finished"),
)
RELEARNING = Metric(
    "relearning",
    "wins",
    "seats",
    Wording(
        "relearning",
        "The win rate above par of a player trained under the variant, among players who were "
        "trained under the base rules",
        directions=("good play changes", "retrained players do worse than the old ones"),
        chart=5,
    ),
    is_rate=True,
    tally="entrants",
)
_AMONG_EQUALS = (
    *(LENGTH, MARGIN_IN_TRICKS, MARGIN, TURNAROUNDS, COMEBACKS, LEAD_CHANGES, FIRST_LEAD),
    *(CARDS, SUSPENSE, SCORE_GAP, SEAT_SPREAD),
)
PANEL_METRICS = (*_AMONG_EQUALS, SKILL, RELEARNING)


class PanelLineUp(NamedTuple):
    """Describes one line-up of the panel, whose games are those played for this `purpose`."""

    name: str
    purpose: str
    metrics: tuple[Metric, ...]
    player: str  # who is measured; {stronger} and {weaker} stand for labels
    among: str = ""  # who has the other seats, unless that player has them all

    @property
    def is_trained(self) -> bool:
        return self.name.startswith("trained_")

    @property
    def are_equals(self) -> bool:
        return not self.among


_SLIPPING = "its slipping copies"
_BASE_PLAYERS = "the base's players"
# Trained players come first, since they lead the answer. `equals` and `weaker` use the same games
# as the first lead and skill in `effects`, so they have the purposes that saved runs give those.
PANEL = (
    PanelLineUp("trained_equals", "trained_equals", _AMONG_EQUALS, "trained players"),
    PanelLineUp("trained_slips", "trained_slips", (SKILL,), "a trained player", _SLIPPING),
    PanelLineUp("trained_base", "trained_base", (RELEARNING,), "a retrained player", _BASE_PLAYERS),
    PanelLineUp("equals", "first_lead", _AMONG_EQUALS, "copies of {stronger}"),
    PanelLineUp("weaker", "skill", (SKILL,), "{stronger}", "{weaker}"),
    PanelLineUp("random", "random", (SKILL,), "{stronger}", "random"),
    PanelLineUp("slips", "slips", (SKILL,), "{stronger}", _SLIPPING),
)
PANEL_BY_NAME = {line_up.name: line_up for line_up in PANEL}


class Question(NamedTuple):
    """Describes a designer's question. The first of its `metrics` that was measured answers it.

    The later ones are for runs that were saved before the first was.
    """

    name: str
    metrics: tuple[Metric, ...]
    words: tuple[str, str]  # for a rise and for a fall of the first metric
    best: str = ""  # what a designer looks for among many settings

    def word_for(self, metric: Metric, has_fallen: bool) -> str:
        rise, fall = reversed(self.words) if metric in _MARGINS else self.words
        return fall if has_fallen else rise


def merit(metric: Metric, value: float) -> float:
    """Scores a value of a question's metric. The highest is the question's `best`."""
    return -abs(value) if metric in (*_MARGINS, SEAT_SPREAD, FIRST_LEAD) else value


_MARGINS = MARGIN_IN_TRICKS, MARGIN
LENGTH_QUESTION = Question("length", (CARDS, LENGTH), ("longer", "shorter"))
CLOSENESS = Question(
    "closeness", (SUSPENSE, *_MARGINS), ("closer", "less close"), "the closest games"
)
NEW_STRATEGY = Question("new strategy", (RELEARNING,), ("yes", "worse"), "the most new strategy")
QUESTIONS = (
    LENGTH_QUESTION,
    Question("skill", (SKILL,), ("more", "less"), "the most skill"),
    CLOSENESS,
    Question("comebacks", (COMEBACKS,), ("more", "fewer"), "the most comebacks"),
    Question("fairness", (SEAT_SPREAD, FIRST_LEAD), ("less fair", "fairer"), "the fairest seats"),
    NEW_STRATEGY,
)
