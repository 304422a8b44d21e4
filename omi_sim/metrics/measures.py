"""Counts what metrics need from a game. Each function here is a measure.

The measures are compiled into the tally loop. Saved runs hold them by name, so a measure whose
meaning changes needs a new name.
"""

from omi_sim.bits import choose
from omi_sim.compilable import inlined
from omi_sim.engine.scores import has_target, sole_leader
from omi_sim.engine.state import NOBODY
from omi_sim.metrics.definition import GameOutline


@inlined
def games(game: GameOutline) -> int:
    return 1


@inlined
def hands(game: GameOutline) -> int:
    return game.hands


@inlined
def finished(game: GameOutline) -> int:
    return game.winner != NOBODY


@inlined
def unfinished(game: GameOutline) -> int:
    return game.winner == NOBODY


@inlined
def sweeps(game: GameOutline) -> int:
    return game.sweeps


@inlined
def _best_except(game: GameOutline, hand: int, left_out: int) -> int:
    best = lowest = -(1 << 62)
    for side in range(game.rules.sides):
        best = max(best, choose(side == left_out, lowest, game.scores[hand, side]))
    return best


@inlined
def margin(game: GameOutline) -> int:
    """Returns the winner's points minus the runner-up's, or 0 if the game has no winner."""
    if game.winner == NOBODY:
        return 0
    last = game.hands - 1
    return game.scores[last, game.winner] - _best_except(game, last, game.winner)


@inlined
def lead_changes(game: GameOutline) -> int:
    """Counts the times that a new sole leader replaces the last one."""
    changes, last_leader = 0, NOBODY
    for hand in range(game.hands):
        leader = sole_leader(game.scores[hand], game.rules.sides)
        # This adds a truth value because a branch here would be hard for the processor to predict.
        changes += (leader != NOBODY) & (last_leader != NOBODY) & (leader != last_leader)
        last_leader = choose(leader == NOBODY, last_leader, leader)
    return changes


@inlined
def comebacks(game: GameOutline) -> int:
    """Returns 1 if the winner was behind at the halfway point.

    That is when someone first reached half the target or, with fixed hands, after half the hands,
    rounded up.
    """
    rules = game.rules
    for hand in range(choose(game.winner == NOBODY, 0, game.hands)):
        best = _best_except(game, hand, NOBODY)
        done, whole = (best, rules.target) if has_target(rules) else (hand + 1, rules.hands)
        if 2 * done >= whole:
            return game.scores[hand, game.winner] < best
    return 0


@inlined
def comeback_halves(game: GameOutline) -> int:
    """Returns twice `comebacks`, but looks both before and after the middle one of odd fixed hands.

    Either look alone would make a curve over `hands` zigzag.
    """
    hands = game.rules.hands
    if hands % 2 == 0 or hands == 1 or game.winner == NOBODY:
        return 2 * comebacks(game)
    before = hands // 2 - 1
    return comebacks(game) + (game.scores[before, game.winner] < _best_except(game, before, NOBODY))


@inlined
def tricks(game: GameOutline) -> int:
    return game.tricks


@inlined
def paid_out(game: GameOutline) -> int:
    return game.paid_out


@inlined
def finished_after_several_hands(game: GameOutline) -> int:
    """Returns 1 if the game has a winner and had several hands, so a turnaround was possible."""
    return choose(game.hands > 1, finished(game), 0)


@inlined
def turnarounds(game: GameOutline) -> int:
    """Returns 1 if the winner was not the sole leader before the last hand."""
    if not finished_after_several_hands(game):
        return 0
    return sole_leader(game.scores[game.hands - 2], game.rules.sides) != game.winner
