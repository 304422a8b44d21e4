"""`omi_sim.tournament`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Unpack

from omi_sim.api import arguments as read
from omi_sim.api.arguments import Number, RunArguments
from omi_sim.api.sitting import play_new
from omi_sim.game.rule_text import RulesLike, read_rules
from omi_sim.plugins.finding import FAST_BOTS, BotLike, find_bots
from omi_sim.runs.plan import Match, Part, Plan

if TYPE_CHECKING:
    from omi_sim.report.result import Result


def tournament(
    bots: Iterable[BotLike] | Mapping[str, BotLike] | BotLike = (),
    games: Number | None = None,
    players: Number | None = None,
    rules: RulesLike = None,
    *,
    against: BotLike | None = None,
    **run: Unpack[RunArguments],
) -> "Result":
    """Plays the bots against each other, or each alone among copies of `against`.

    Bots are BOT strings or @strategy functions; a dict gives them labels. With none, the bundled
    fast bots play. Further keywords: seed, jobs, out, transcripts, confidence, move_timeout, quiet.
    """
    venue, in_force = read.read_venue(run), read_rules(rules, players)
    seed, budget, options = read.read_seed(run), read.read_games(games), read.read_options(run)
    entrants = find_bots(bots or FAST_BOTS, [] if against is None else [against])
    part = Part(
        "main", tuple(range(len(entrants))), against is not None, (Match("base", in_force),)
    )
    return play_new(
        Plan("tournament", seed, in_force, budget, tuple(entrants), (part,), options), venue
    )
