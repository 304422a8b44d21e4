"""This bot adds search to a learned player. It shows how to build on one."""

from omi_sim import View, find_strategy, search, strategy
from omi_sim.cards import NO_CARD

expert = find_strategy("expert")


@strategy(learned=[f"players={players}" for players in range(2, 7)])
def master(view: View) -> int:
    """Plays as expert does, but solves two-player endings exactly."""
    exact = search.exact_card(view)
    return expert(view) if exact == NO_CARD else exact
