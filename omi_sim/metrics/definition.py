"""Defines the parts of a metric: what it counts in a game, and how reports speak of it."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from omi_sim.game.rules import Rules
from omi_sim.game.view import RulesView
from omi_sim.records import Grid

COURSE = (
    "course"  # the tally of the line-ups that are measured in depth: see `runs/playing/course.py`
)


class GameOutline(NamedTuple):
    """Holds what measures are counted from: a game's scores, without its cards."""

    rules: RulesView
    hands: int
    winner: int  # a side, or NOBODY if the game is unfinished
    sweeps: int  # the hands in which a sweep was made
    tricks: int  # in all hands
    paid_out: int  # what the tricks paid their winners, with a loss counted as a gain
    scores: Grid  # [hand, seat]: the totals after that hand


# A measure is either a function that counts something in a game, or the name of something that
# `runs/tallies.py` counts for each entrant or seat. A function is stored under its name.
Measure = Callable[[GameOutline], int] | str


@dataclass(frozen=True)
class Wording:
    """Says how reports speak of a metric, and which summaries show it."""

    label: str
    meaning: str
    # These word a rise and a fall. Without them, the findings never mention a change.
    directions: tuple[str, str] | None = None
    unit: str = ""
    percent: bool = True
    chart: int | None = None  # its place among a curve's charts


@dataclass(frozen=True)
class Metric:
    """Defines a figure as (Σtop / Σbottom - par) * scale.

    The `effects` table measures it in the games of the line-up that has this `purpose`.
    """

    name: str
    top: Measure
    bottom: Measure
    wording: Wording
    in_units_of: tuple[Measure, ...] = ()  # another top and bottom, whose ratio divides this one
    is_rate: bool = False  # whether the ratio is a share from 0 to 1
    par: Callable[[Rules], Fraction] = lambda _: Fraction(0)
    scale: Callable[[Rules], float] = lambda _: 1.0
    purpose: str = "main"
    # The tally is "entrants" if the measures are an entrant's. The main line-up then gives a figure
    # for every entrant, and any other line-up gives one for its first entrant.
    tally: str = "games"
    depends_on_sides: bool = False  # If so, different numbers of sides cannot be compared.
    feels_unfinished_games: bool = True
    applies: Callable[[Rules], bool] = lambda _: True  # Under other rules the metric is absent.
    without_target: str = ""  # This note says how it is defined under `hands=N`, if that differs.
    # The metric is absent from games whose totals in the tally COURSE meet this condition.
    is_void: Callable[[Callable[[str], int]], bool] = lambda _: False
    corrected: "Metric | None" = None  # It stands in for this one wherever it was counted.

    @property
    def measures(self) -> tuple[str, ...]:
        """Returns the names of the top and the bottom, followed by those of any unit."""
        measures = self.top, self.bottom, *self.in_units_of
        return tuple(each if isinstance(each, str) else each.__name__ for each in measures)

    @property
    def is_each_bots(self) -> bool:
        """Tells whether every bot of the main line-up has a figure of its own."""
        return (self.tally, self.purpose) == ("entrants", "main")


# A user's metric gives a top and a bottom for each game. "no_share" counts the games in which the
# top was not between 0 and the bottom.
OWN_MEASURES = ("top", "bottom", "no_share")


def tally_of(label: str) -> str:
    """Returns the name of the tally that holds a user's metric."""
    return f"metric:{label}"


def own_metric(label: str, is_rate: bool) -> Metric:
    """Defines a user's metric. It is a rate if it was a share from 0 to 1 in every game."""
    wording = Wording(
        label,
        "A metric of your own, from --metric",
        directions=(f"{label} is higher", f"{label} is lower"),
        percent=is_rate,
        chart=-1,  # It comes first, since the user asked about it.
    )
    return Metric(label, "top", "bottom", wording, is_rate=is_rate, tally=tally_of(label))
