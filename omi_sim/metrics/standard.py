"""Defines the metrics of the `effects` table. Tallies, text and charts all follow from these."""

from dataclasses import replace
from fractions import Fraction

from omi_sim.engine.scores import has_target
from omi_sim.game.rules import Rules
from omi_sim.metrics import measures
from omi_sim.metrics.definition import COURSE, Metric, Wording


def _even_share(rules: Rules) -> Fraction:
    """Returns each side's share of the wins if all players are equal."""
    return Fraction(1, rules.sides)


def has_points(rules: Rules) -> bool:
    return not rules.has_tokens


def has_several_hands(rules: Rules) -> bool:
    """Under `hands=1`, a second hand is only a tie-break, so no game has a middle."""
    return rules.hands != 1


def _has_tokens(rules: Rules) -> bool:
    return rules.has_tokens


WIN_RATE = Metric(
    "win_rate",
    "wins",
    "seats",
    Wording("win rate", "Wins over seats taken, where a team counts as one. Par is an equal share"),
    is_rate=True,
    tally="entrants",
    depends_on_sides=True,
)
POINTS_PER_HAND = Metric(
    "points_per_hand",
    "points",
    "hands",
    Wording("points per hand", "Points over hands, for each seat taken", percent=False),
    tally="entrants",
    feels_unfinished_games=False,
    applies=has_points,
)
# Tokens stand in the columns for points, so the two metrics have one name.
TOKENS_PER_HAND = replace(
    POINTS_PER_HAND,
    wording=Wording("tokens per hand", "The tokens that a side won, over its hands", percent=False),
    applies=_has_tokens,
)
LENGTH = Metric(
    "hands_per_game",
    measures.hands,
    measures.games,
    Wording(
        "hands per game",
        "The mean length of a game. An unfinished one counts as max_hands",
        directions=("games are longer", "games are shorter"),
        unit=" hands",
        percent=False,
        chart=1,
    ),
)
MARGIN = Metric(
    "margin",
    measures.margin,
    measures.finished,
    Wording(
        "margin of target",
        "The winner's score over the runner-up's, as a share of the target",
        directions=("the margin is more of the target", "the margin is less of the target"),
        chart=2,
    ),
    scale=lambda rules: 1 / rules.target,
    applies=lambda rules: has_target(rules.as_view()),
)
LEAD_CHANGES = Metric(
    "lead_changes",
    measures.lead_changes,
    measures.games,
    Wording(
        "lead changes",
        "Times in a game that a new sole leader replaces the last one",
        directions=("the lead changes more often", "the lead changes less often"),
        percent=False,
        chart=4,
    ),
)
_COMEBACKS_AT_ONE_LOOK = Metric(
    "comeback_rate",
    measures.comebacks,
    measures.finished,
    Wording(
        "comebacks",
        "Finished games whose winner trailed when someone first reached half the target",
        directions=("comebacks are commoner", "comebacks are rarer"),
        chart=3,
    ),
    is_rate=True,
    applies=has_several_hands,
    without_target="with fixed hands, halfway is after half of them",
)
COMEBACKS = replace(
    _COMEBACKS_AT_ONE_LOOK,
    corrected=replace(
        _COMEBACKS_AT_ONE_LOOK, top="comeback_halves", bottom="finished_twice", tally=COURSE
    ),
)
FIRST_LEAD = Metric(
    "first_lead_advantage",
    "seat_wins_1",
    measures.games,
    Wording(
        "first-lead advantage",
        "The win rate of the seat that leads the first trick, less par, among equal players",
        directions=("leading first is worth more", "leading first is worth less"),
    ),
    is_rate=True,
    par=_even_share,
    purpose="first_lead",
)
SKILL = Metric(
    "skill",
    "wins",
    "seats",
    Wording(
        "skill",
        "How often a stronger player wins, alone among weaker ones: 0% at par, 100% if always",
        directions=("skill counts for more", "skill counts for less"),
        chart=0,
    ),
    is_rate=True,
    par=_even_share,
    scale=lambda rules: 1 / (1 - 1 / rules.sides),
    purpose="skill",
    tally="entrants",
)


def _share_of_hands(name: str, measure: str, label: str, which: str) -> Metric:
    return Metric(
        name,
        measure,
        "caller_hands",
        Wording(label, f"The share of hands {which}"),
        is_rate=True,
        tally="hands",
        feels_unfinished_games=False,
        applies=_has_tokens,
    )


# This is the order of the `effects` table. Only metrics that other code refers to have names.
METRICS = (
    WIN_RATE,
    POINTS_PER_HAND,
    TOKENS_PER_HAND,
    LENGTH,
    MARGIN,
    LEAD_CHANGES,
    COMEBACKS,
    FIRST_LEAD,
    Metric(
        "sweep_rate",
        measures.sweeps,
        measures.hands,
        Wording("sweeps", "Hands in which a sweep was made"),
        is_rate=True,
        feels_unfinished_games=False,
        applies=has_points,
    ),
    _share_of_hands("caller_win_rate", "caller_won", "callers' wins", "that the callers win"),
    _share_of_hands("tie_rate", "caller_tied", "tied hands", "in which both sides take half"),
    _share_of_hands("kapothi_rate", "kapothis", "Kapothis", "that are won as a Kapothi"),
    Metric(
        "unfinished_rate",
        measures.unfinished,
        measures.games,
        Wording("unfinished games", "Games with no winner by max_hands", chart=5),
        is_rate=True,
        feels_unfinished_games=False,
    ),
    SKILL,
)
