"""This is the smallest possible bot."""

from omi_sim import View, random_card, strategy


@strategy
def random(view: View) -> int:
    """Plays any legal card."""
    # random_card draws from this seat's own seeded stream, so a seed always plays the same game.
    return random_card(view, view.legal)
