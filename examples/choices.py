"""A metric. Try `omi-sim compare must_beat=true --metric choices.py`."""

from omi_sim import Game, metric
from omi_sim.cards import count


@metric
def forced_plays(game: Game) -> tuple[int, int]:
    """The share of plays with one legal card."""
    forced = plays = 0
    for hand in range(game.hands):
        for play in range(game.plays[hand]):
            forced += count(game.legal[hand, play]) == 1
            plays += 1
    return forced, plays
