"""A scoring plugin. Try `omi-sim compare double_last_hand.py --rules hands=5`."""

from omi_sim import Trick, scoring


@scoring
def double_last_hand(trick: Trick, factor: int = 2, from_share: float = 0.8) -> int:
    """The last hand scores double, and so do any that break a tie.

    With a target, nobody knows which hand is the last. Tricks then score double once someone has
    `from_share` of the target.
    """
    if trick.rules.hands:
        is_late = trick.hand_number >= trick.rules.hands - 1
    else:
        is_late = max(trick.scores[: trick.players]) >= from_share * trick.rules.target
    return trick.points * (factor if is_late else 1)
