"""A tournament: one line-up under one set of rules."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import RunArguments
from omi_sim.commands.kind import Kind
from omi_sim.commands.running import play_new
from omi_sim.errors import BotError
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.values import Number
from omi_sim.plugins.entrants import BotLike, BotsLike, find_bots
from omi_sim.plugins.finding import FAST_BOTS
from omi_sim.plugins.scoring import read_rules
from omi_sim.runs.plan import MAX_GAMES, Disqualified, Plan, only_line_up
from omi_sim.runs.progress import Progress
from omi_sim.runs.schedule import StopRule

if TYPE_CHECKING:
    from omi_sim.commands.tournament.report import TournamentResult


class Tournament(Kind["TournamentResult"]):
    """It may stop at a precision, and may drop an entrant that breaks."""

    name = "tournament"
    tables = ("standings", "distributions", "histograms", "head_to_head", "seats", "metrics")

    def result(self, plan: Plan, progress: Progress, folder: Path | None) -> "TournamentResult":
        from omi_sim.commands.tournament.report import TournamentResult

        return TournamentResult(plan, progress, folder, self.command(plan))

    def stop_rule(self, plan: Plan) -> StopRule | None:
        if not plan.options.precision:
            return None
        from omi_sim.stats.sequential import PrecisionRule

        return PrecisionRule(plan.options.confidence, plan.options.precision, len(plan.bots))

    def without(self, plan: Plan, offender: Disqualified) -> Plan | None:
        if plan.options.on_fault != "disqualify":
            return None
        (line_up,) = plan.line_ups
        entrants = plan.labels(line_up)[: -1 if line_up.against else None]
        if offender.bot not in entrants or len(entrants) == 1:
            return None
        bots = tuple(bot for bot in plan.bots if bot.label != offender.bot)
        return replace(
            plan,
            bots=bots,
            line_ups=(replace(line_up, bots=tuple(range(len(bots)))),),
            disqualified=(*plan.disqualified, offender),
        )


def tournament(
    bots: BotsLike = (),
    games: Number | None = None,
    players: Number | None = None,
    rules: RulesLike = None,
    *,
    against: BotLike | None = None,
    precision: Number | None = None,
    **run: Unpack[RunArguments],
) -> "TournamentResult":
    """Plays the bots against each other, or each alone among copies of `against`.

    Bots are BOT strings or @strategy functions; a dict gives them labels. With none, the bundled
    fast bots play. With `precision`, play stops when every win rate is known that closely.
    Further keywords: seed, jobs, out, scheduler, transcripts, per_game, per_hand, per_play, metric,
    confidence, move_timeout, on_fault, html, quiet.
    """
    execution, in_force = read.read_execution(run), read_rules(rules, players)
    seed, options = read.read_seed(run.get("seed")), read.read_options(run, precision=precision)
    budget = read.read_games(games, MAX_GAMES if options.precision else read.DEFAULT_GAMES)
    unloadable: list[BotError] = []
    on_failure = unloadable.append if options.on_fault == "disqualify" else None
    entrants = find_bots(bots or FAST_BOTS, [] if against is None else [against], on_failure)
    if len(entrants) == (against is not None) and unloadable:
        raise unloadable[0]
    dropped = tuple(Disqualified(error.bot, str(error)) for error in unloadable)
    plan = Plan(
        Tournament.name,
        seed,
        in_force,
        budget,
        tuple(entrants),
        only_line_up(len(entrants), in_force, against is not None),
        options,
        disqualified=dropped,
        metrics=read.read_metrics(run),
    )
    return play_new(Tournament(), plan, execution)
