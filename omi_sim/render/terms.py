"""Chooses the words in which reports speak of a game's sides and scores."""

from typing import NamedTuple

from omi_sim.game.rules import Rules

# How a hand's tokens were won, by the names in AWARDS and then for those that waited.
WAYS_TO_WIN = {
    "caller": "as callers",
    "defender": "as defenders",
    "kapothi": "by Kapothi",
    "failed_kapothi": "by beating a Kapothi",
    "waiting": "from ties",
}


class Terms(NamedTuple):
    """Reports take from here the words that differ with the rules."""

    points: str  # what is scored
    seat: str  # what an entrant takes
    among: str  # what stands before the name of a common opponent

    @classmethod
    def of(cls, *several: Rules) -> "Terms":
        """Returns the words that suit all these rules."""
        points = " or ".join(sorted({rules.score for rules in several}))
        if not any(rules.teams for rules in several):
            return cls(points, "seat", "alone among copies of")
        seat = "team" if all(rules.teams for rules in several) else "side"
        return cls(points, seat, f"as one {seat} against")

    @property
    def titles(self) -> dict[str, str]:
        """This maps each distribution's measure to its title."""
        return {
            "points_per_hand": f"{self.points.capitalize()} in a hand",
            "final_score": "Final scores",
            "hands_per_game": "Hands in a game",
        }
