"""A scoring plugin that can be abused. Try `omi-sim train sly.py --rules underdog.py,hands=2`."""

from omi_sim import Trick, scoring


@scoring
def underdog(trick: Trick, factor: int = 3) -> int:
    """Whoever was last when the hand was dealt scores triple throughout it."""
    at_deal = trick.scores_at_deal[: trick.players]
    was_last = at_deal[trick.winner] == min(at_deal) < max(at_deal)
    return trick.points * (factor if was_last else 1)
