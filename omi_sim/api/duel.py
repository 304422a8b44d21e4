"""`omi_sim.duel`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack, cast

from omi_sim.api import arguments as read
from omi_sim.api.arguments import Number, RunArguments
from omi_sim.api.sitting import play_new
from omi_sim.errors import InputError
from omi_sim.game.rule_text import RulesLike, read_rules
from omi_sim.plugins.finding import BotLike, find_bots
from omi_sim.runs.plan import BASE, Match, Part, Plan

if TYPE_CHECKING:
    from omi_sim.report.duel import DuelResult

DUEL_BUDGET = 2_000_000


def duel(
    first: BotLike | Sequence[BotLike],
    second: BotLike | None = None,
    games: Number | None = None,
    players: Number | None = None,
    rules: RulesLike = None,
    *,
    tolerance: Number | None = None,
    **run: Unpack[RunArguments],
) -> "DuelResult":
    """Plays until the first bot is better, worse or equivalent, or `games` have been played.

    The two may also come as one list. Other keywords are as for `tournament`.
    """
    venue, in_force = read.read_venue(run), read_rules(rules, players)
    seed, budget = read.read_seed(run.get("seed")), read.read_games(games, DUEL_BUDGET)
    options = read.read_options(run, tolerance)
    both: Any = first if second is None else [first, second]
    if not isinstance(both, list | tuple) or len(both) != 2:
        raise InputError("a duel takes two bots")
    part = Part("main", (0, 1), False, (Match(BASE, in_force),))
    plan = Plan("duel", seed, in_force, budget, tuple(find_bots([], both)), (part,), options)
    return cast("DuelResult", play_new(plan, venue))
