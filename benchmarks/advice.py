"""Measures whether advice's chances come true: `python -m benchmarks.advice`.

Each game gives at most one position, so that the positions are independent.
"""

import bisect
import functools
import math
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import omi_sim
from benchmarks.learning import heading, line
from omi_sim.cards import card_text
from omi_sim.engine.seats import GameKeys
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.players import Player
from omi_sim.plugins.scoring import read_rules
from omi_sim.runs.playing.single_game import SingleGame

EDGES = (0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95)
GAMES = 10_000
TABLES = (
    ("standard", "expert"),
    ("standard", "counter"),
    ("sri-lankan", "expert"),
    ("examples/catch_up.py", "counter"),
)


class Bin(NamedTuple):
    """A bin holds the positions whose chances lay in one range."""

    positions: int
    given: float  # the mean chance that they were given
    won: float
    error: float  # the standard error of `won`, if the chances are right


def _outcomes(rules: str, bot: str, games: int) -> Iterator[tuple[float, bool]]:
    """Yields the chance given to one move of each game among equals, and whether its side won."""
    in_force, player, dice = read_rules(rules), Player(find_bots(bot)[0]), random.Random(1)
    seated = SingleGame(in_force, [0] * in_force.players, GameKeys(0, 0), lambda _: player)
    game: SteppedGame = seated.game
    for number in range(games):
        game.open(GameKeys(number + 1, number + 1))
        # A pick among all the moves of a game would favour those of short games, and so look ahead.
        picked, view, card = dice.randrange(_usual_moves(rules, bot)), None, ""
        for made, _ in enumerate(game.turns()):
            move = game.ask()
            if made == picked:
                view, card = game.view(), card_text(move)
            game.play(move)
        if view:
            cards = omi_sim.advise(view, seed=number, deals=64).cards.set_index("card")
            yield cards.win_chance[card], game.winner == view.side


@functools.cache
def _usual_moves(rules: str, bot: str) -> int:
    """Returns a little more than the mean number of cards in a game."""
    result = omi_sim.tournament(bot, 400, rules=rules, seed=1, quiet=True)
    return round(1.15 * read_rules(rules).deck * result.hands / result.games)


def calibration(rules: str, bot: str, games: int, edges: Sequence[float] = EDGES) -> list[Bin]:
    """Sorts positions into bins by the chance that the usual judge gives them."""
    bins = defaultdict(list)
    for chance, has_won in _outcomes(rules, bot, games):
        bins[bisect.bisect(edges, chance)].append((chance, has_won))
    return [
        Bin(
            len(own),
            fmean(chance for chance, _ in own),
            fmean(has_won for _, has_won in own),
            math.sqrt(sum(chance * (1 - chance) for chance, _ in own)) / len(own),
        )
        for _, own in sorted(bins.items())
    ]


if __name__ == "__main__":
    columns = [calibration(*table, GAMES) for table in TABLES]
    heading(*(f"`{rules}`, `{bot}`" for rules, bot in TABLES))
    for bins in zip(*columns, strict=True):
        line(*(f"{x.given:.1%}: {x.won:.1%} ± {196 * x.error:.1f}" for x in bins))
    opening = omi_sim.make_view("2C 5D 9D JH KH 7S AS")
    omi_sim.advise(opening, deals=1)
    started = time.perf_counter()
    omi_sim.advise(opening)
    print(f"\nAdvice on a first lead with seven choices: {time.perf_counter() - started:.2f} s")
