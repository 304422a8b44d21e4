"""The metrics of a comparison. Tallies, tables, sentences and charts all follow from this file.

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
    """One for each game."""
    return 1


@inlined
def hands(game: GameOutline) -> int:
    """The game's length."""
    return game.hands


@inlined
def finished(game: GameOutline) -> int:
    """Whether somebody won."""
    return game.winner != NOBODY


@inlined
def unfinished(game: GameOutline) -> int:
    """Whether nobody did."""
    return game.winner == NOBODY


@inlined
def sweeps(game: GameOutline) -> int:
    """Hands in which a sweep was made."""
    return game.sweeps


@inlined
def _best_except(game: GameOutline, hand: int, left_out: int) -> int:
    best = lowest = -(1 << 62)
    for seat in range(game.rules.players):
        best = max(best, choose(seat == left_out, lowest, game.scores[hand, seat]))
    return best


@inlined
def margin(game: GameOutline) -> int:
    """The winner's points over the runner-up's."""
    if game.winner == NOBODY:
        return 0
    last = game.hands - 1
    return game.scores[last, game.winner] - _best_except(game, last, game.winner)


@inlined
def lead_changes(game: GameOutline) -> int:
    """Times that a new sole leader replaces the last one."""
    changes, last_leader = 0, NOBODY
    for hand in range(game.hands):
        leader = sole_leader(game.scores[hand], game.rules.players)
        changes += (leader != NOBODY) & (last_leader != NOBODY) & (leader != last_leader)
        last_leader = choose(leader == NOBODY, last_leader, leader)
    return changes


@inlined
def comebacks(game: GameOutline) -> int:
    """Whether the winner trailed when someone first reached half the target, or half the hands."""
    for hand in range(game.hands * finished(game)):
        best = _best_except(game, hand, NOBODY)
        done, whole = (
            (best, game.rules.target) if has_target(game.rules) else (hand + 1, game.rules.hands)
        )
        if 2 * done >= whole:
            return game.scores[hand, game.winner] < best
    return 0


def _even_share(rules: Rules) -> Fraction:
    return Fraction(1, rules.players)


WIN_RATE = Metric(
    "win_rate",
    "wins",
    "seats",
    Wording("win rate", plural="win rates", heading="wins"),
    is_rate=True,
    tally="entrants",
    depends_on_players=True,
)
POINTS_PER_HAND = Metric(
    "points_per_hand",
    "points",
    "hands",
    Wording("points per hand", percent=False, heading="points"),
    tally="entrants",
    feels_unfinished_games=False,
)
LENGTH = Metric(
    "hands_per_game",
    hands,
    games,
    Wording(
        "hands per game",
        directions=("games are longer", "games are shorter"),
        unit=" hands",
        percent=False,
        rank=0,
        heading="hands",
        chart=1,
        in_grids=True,
    ),
)
SKILL = Metric(
    "skill",
    "wins",
    "seats",
    Wording(
        "skill",
        directions=("skill counts for more", "skill counts for less"),
        rank=1,
        heading="skill",
        chart=0,
        in_grids=True,
    ),
    is_rate=True,
    par=_even_share,
    scale=lambda rules: 1 / (1 - 1 / rules.players),
    purpose="skill",
    tally="entrants",
)

# In the order of the `effects` table. Those above have names because other code singles them out.
METRICS = (
    WIN_RATE,
    POINTS_PER_HAND,
    LENGTH,
    Metric(
        "margin",
        margin,
        finished,
        Wording(
            "winning margin",
            directions=("wins are by a wider margin", "finishes are closer"),
            unit=" of the target",
            rank=2,
            heading="margin",
            chart=2,
            in_grids=True,
        ),
        scale=lambda rules: 1 / rules.target,
        needs_target=True,
    ),
    Metric(
        "lead_changes",
        lead_changes,
        games,
        Wording(
            "lead changes",
            directions=("the lead changes more often", "the lead changes less often"),
            percent=False,
            rank=3,
            heading="lead changes",
            chart=4,
        ),
    ),
    Metric(
        "comeback_rate",
        comebacks,
        finished,
        Wording(
            "comebacks",
            directions=("comebacks are commoner", "comebacks are rarer"),
            rank=4,
            heading="comebacks",
            chart=3,
            in_grids=True,
        ),
        is_rate=True,
        without_target="with fixed hands, halfway is after half of them",
    ),
    Metric(
        "first_lead_advantage",
        "seat_wins_1",
        games,
        Wording(
            "first-lead advantage",
            directions=("leading first is worth more", "leading first is worth less"),
            rank=5,
            heading="first lead",
        ),
        is_rate=True,
        par=_even_share,
        purpose="first_lead",
    ),
    Metric(
        "sweep_rate",
        sweeps,
        hands,
        Wording("sweeps", directions=("sweeps are commoner", "sweeps are rarer"), rank=6),
        is_rate=True,
        feels_unfinished_games=False,
    ),
    Metric(
        "unfinished_rate",
        unfinished,
        games,
        Wording("unfinished games", heading="unfinished", chart=5),
        is_rate=True,
        feels_unfinished_games=False,
    ),
    SKILL,
)
