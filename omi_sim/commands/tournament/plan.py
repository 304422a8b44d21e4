"""`omi_sim.tournament` plays one line-up under one set of rules."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import RunArguments
from omi_sim.commands.command_plan import STANDINGS_TABLES, CommandPlan, changed_options
from omi_sim.commands.running import NewRun
from omi_sim.errors import BotError
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.values import Number, fraction
from omi_sim.plugins.finding import FAST_BOTS, BotLike, BotsLike, find_bots
from omi_sim.plugins.folders import LeftOut, still_left_out
from omi_sim.render.console import command_line
from omi_sim.runs.plan import MAX_GAMES, Disqualified, Options, only_line_up
from omi_sim.runs.progress import Progress
from omi_sim.runs.runner import Runner

if TYPE_CHECKING:
    from omi_sim.commands.tournament.report import TournamentResult


@dataclass(frozen=True)
class TournamentOptions(Options):
    """A tournament with a `precision` stops when every win rate is known that closely."""

    precision: float | None = None


@dataclass(frozen=True)
class TournamentPlan(CommandPlan["TournamentResult"]):
    result_type = "omi_sim.commands.tournament.report:TournamentResult"
    tables = (*STANDINGS_TABLES, "faults")
    can_forgive = True

    options: TournamentOptions = field(default_factory=TournamentOptions)

    def play(self, runner: Runner[Self, Progress]) -> None:
        rule = None
        if precision := self.options.precision:
            from omi_sim.stats.sequential import PrecisionRule

            rule = PrecisionRule(self.options.confidence, precision, len(self.line_ups[0].bots))
        runner.play_games(rule)

    def option_words(self) -> list[object]:
        return changed_options(self.options, "precision")

    def without(self, offender: Disqualified) -> Self | None:
        if self.options.on_fault == "stop":
            return None
        (line_up,) = self.line_ups
        entrants = self.labels(line_up)[: -1 if line_up.against else None]
        if offender.bot not in entrants or len(entrants) == 1:
            return None
        bots = tuple(bot for bot in self.bots if bot.label != offender.bot)
        line_ups = only_line_up(len(bots), self.rules, line_up.against, line_up.partner is not None)
        dropped = (*self.disqualified, offender)
        return replace(self, bots=bots, line_ups=line_ups, disqualified=dropped)


def tournament(
    bots: BotsLike = (),
    games: Number | None = None,
    players: Number | None = None,
    rules: RulesLike = None,
    *,
    against: BotLike | None = None,
    partner: BotLike | None = None,
    precision: Number | None = None,
    **run: Unpack[RunArguments],
) -> "TournamentResult":
    """Plays the bots against each other, or each alone among copies of `against`.

    Bots are BOT strings or @strategy functions; a dict gives them labels. With none, the bundled
    fast bots play. With `precision`, play stops when every win rate is known that closely.
    Under teams an entrant takes a whole team, or its lowest seat if `partner` takes the others.
    Further keywords: seed, jobs, out, scheduler, transcripts, per_game, per_hand, per_play, metric,
    confidence, move_timeout, on_fault, html, quiet.

    >>> result = tournament(["counter", "random"], games=100, seed=1, quiet=True)
    >>> list(result.standings.bot)
    ['counter', 'random']
    """
    share = None if precision is None else fraction("precision", precision)
    new = NewRun(run, rules, players, TournamentOptions(precision=share))
    budget = read.read_games(games, MAX_GAMES if share else read.DEFAULT_GAMES)
    unloadable: list[BotError] = []
    left_out: list[LeftOut] = []
    on_failure = None if new.options.on_fault == "stop" else unloadable.append
    others = read.read_against_and_partner(against, partner, new.rules)
    everyone = find_bots(bots or FAST_BOTS, others, on_failure, left_out=left_out)
    if len(everyone) == len(others) and unloadable:
        raise unloadable[0]
    dropped = tuple(
        Disqualified(x.bot, str(x), x.source, command_line("check", Path(x.source)), x.source)
        for x in unloadable
    )
    line_ups = only_line_up(len(everyone), new.rules, against is not None, partner is not None)
    absent = {"disqualified": dropped, "left_out": tuple(still_left_out(left_out, everyone))}
    return new.play(TournamentPlan, "tournament", budget, everyone, line_ups, **absent)
