"""Defines the metrics of the `effects` table.

Tallies, text and charts all follow from these.

The measures are compiled into the tally loop. Saved runs hold them by name, so a measure whose
meaning changes needs a new name.
"""

from fractions import Fraction

from omi_sim.bits import choose
from omi_sim.compilable import inlined
from omi_sim.engine.state import NOBODY
from omi_sim.engine.step import has_target, sole_leader
from omi_sim.game.rules import Rules
from omi_sim.metrics.definition import GameOutline, Metric, Wording


@inlined
def games(game: GameOutline) -> int:
    """Counts 1 for each game."""
    return 1


@inlined
def hands(game: GameOutline) -> int:
    return game.hands


@inlined
def finished(game: GameOutline) -> int:
    """Returns 1 if the game has a winner."""
    return game.winner != NOBODY


@inlined
def unfinished(game: GameOutline) -> int:
    """Returns 1 if the game has no winner."""
    return game.winner == NOBODY


@inlined
def sweeps(game: GameOutline) -> int:
    """Counts the hands in which a sweep was made."""
    return game.sweeps


@inlined
def _best_except(game: GameOutline, hand: int, left_out: int) -> int:
    best = lowest = -(1 << 62)
    for seat in range(game.rules.players):
        best = max(best, choose(seat == left_out, lowest, game.scores[hand, seat]))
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
        leader = sole_leader(game.scores[hand], game.rules.players)
        # This adds a truth value because a branch here would be hard for the processor to predict.
        changes += (leader != NOBODY) & (last_leader != NOBODY) & (leader != last_leader)
        last_leader = choose(leader == NOBODY, last_leader, leader)
    return changes


@inlined
def comebacks(game: GameOutline) -> int:
    """Returns 1 if the winner was behind at the halfway point.

    That is when someone first reached half the target or, with fixed hands, after half the hands.
    """
    for hand in range(choose(game.winner == NOBODY, 0, game.hands)):
        best = _best_except(game, hand, NOBODY)
        done, whole = (
            (best, game.rules.target) if has_target(game.rules) else (hand + 1, game.rules.hands)
        )
        if 2 * done >= whole:
            return game.scores[hand, game.winner] < best
    return 0


def even_share(rules: Rules) -> Fraction:
    """Returns each seat's share of the wins if all players are equal."""
    return Fraction(1, rules.players)


WIN_RATE = Metric(
    "win_rate",
    "wins",
    "seats",
    Wording("win rate", "Wins over seats taken. Par is one over the number of players"),
    is_rate=True,
    tally="entrants",
    depends_on_players=True,
)
POINTS_PER_HAND = Metric(
    "points_per_hand",
    "points",
    "hands",
    Wording("points per hand", "Points over hands, for each seat taken", percent=False),
    tally="entrants",
    feels_unfinished_games=False,
)
LENGTH = Metric(
    "hands_per_game",
    hands,
    games,
    Wording(
        "hands per game",
        "The mean length of a game. An unfinished one counts as max_hands",
        directions=("games are longer", "games are shorter"),
        unit=" hands",
        percent=False,
        rank=0,
        in_curves=True,
        chart=1,
        in_grids=True,
    ),
)
MARGIN = Metric(
    "margin",
    margin,
    finished,
    Wording(
        "margin of target",
        "The winner's points over the runner-up's, as a share of the target",
        directions=("the margin is more of the target", "the margin is less of the target"),
        rank=2,
        in_curves=True,
        chart=2,
        in_grids=True,
    ),
    scale=lambda rules: 1 / rules.target,
    needs_target=True,
)
LEAD_CHANGES = Metric(
    "lead_changes",
    lead_changes,
    games,
    Wording(
        "lead changes",
        "Times in a game that a new sole leader replaces the last one",
        directions=("the lead changes more often", "the lead changes less often"),
        percent=False,
        rank=3,
        in_curves=True,
        chart=4,
    ),
)
COMEBACKS = Metric(
    "comeback_rate",
    comebacks,
    finished,
    Wording(
        "comebacks",
        "Finished games whose winner trailed when someone first reached half the target",
        directions=("comebacks are commoner", "comebacks are rarer"),
        rank=4,
        in_curves=True,
        chart=3,
        in_grids=True,
    ),
    is_rate=True,
    without_target="with fixed hands, halfway is after half of them",
)
FIRST_LEAD = Metric(
    "first_lead_advantage",
    "seat_wins_1",
    games,
    Wording(
        "first-lead advantage",
        "The win rate of the seat that leads the first trick, less par, among equal players",
        directions=("leading first is worth more", "leading first is worth less"),
        rank=5,
        in_curves=True,
    ),
    is_rate=True,
    par=even_share,
    purpose="first_lead",
)
SKILL = Metric(
    "skill",
    "wins",
    "seats",
    Wording(
        "skill",
        "How often a stronger player wins, alone among weaker ones: 0% at par, 100% if always",
        directions=("skill counts for more", "skill counts for less"),
        rank=1,
        in_curves=True,
        chart=0,
        in_grids=True,
    ),
    is_rate=True,
    par=even_share,
    scale=lambda rules: 1 / (1 - 1 / rules.players),
    purpose="skill",
    tally="entrants",
)

# This is the order of the `effects` table. Only metrics that other code refers to have names.
METRICS = (
    WIN_RATE,
    POINTS_PER_HAND,
    LENGTH,
    MARGIN,
    LEAD_CHANGES,
    COMEBACKS,
    FIRST_LEAD,
    Metric(
        "sweep_rate",
        sweeps,
        hands,
        Wording("sweeps", "Hands in which a sweep was made", rank=6),
        is_rate=True,
        feels_unfinished_games=False,
    ),
    Metric(
        "unfinished_rate",
        unfinished,
        games,
        Wording("unfinished games", "Games with no winner by max_hands", in_curves=True, chart=5),
        is_rate=True,
        feels_unfinished_games=False,
    ),
    SKILL,
)
