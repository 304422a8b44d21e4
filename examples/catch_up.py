"""A scoring plugin. Try `omi-sim compare catch_up.py catch_up.py,scoring.factor=3`."""

from omi_sim import Trick, scoring


@scoring
def catch_up(trick: Trick, factor: int = 2) -> int:
    """Whoever is last scores double."""
    is_last = trick.scores[trick.winner] == min(trick.scores[: trick.players])
    return trick.points * (factor if is_last else 1)
