"""`omi_sim.trick_worth`."""

from omi_sim.bits import as_word
from omi_sim.compilable import inlined
from omi_sim.engine import step
from omi_sim.game.view import View


@inlined
def trick_worth(view: View, cards: int) -> int:
    """What this trick would pay its winner if it held these cards, a sweep and a plugin aside."""
    is_last = view.plays - view.position + view.trick_size == step.plays_in_a_hand(view.rules)
    return step.points_for(view.rules, as_word(cards), is_last)
