"""`omi_sim.duel` plays two bots until it is known which is better."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self, Unpack

from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import RunArguments, ToleranceOptions
from omi_sim.commands.command_plan import STANDINGS_TABLES, CommandPlan, changed_options
from omi_sim.commands.running import NewRun
from omi_sim.errors import InputError, unknown_name
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.values import Number, plain_name
from omi_sim.plugins.finding import BotLike, find_bots
from omi_sim.runs.plan import only_line_up
from omi_sim.runs.progress import Progress
from omi_sim.runs.runner import Runner

if TYPE_CHECKING:
    from omi_sim.commands.duel.report import DuelResult

_BUDGET = 2_000_000
_REQUIREMENTS = ("better", "not-worse")


@dataclass(frozen=True)
class DuelOptions(ToleranceOptions):
    """`require` is what the duel must show of the first bot: "better" or "not-worse"."""

    require: str | None = None


@dataclass(frozen=True)
class DuelPlan(CommandPlan["DuelResult"]):
    """A duel stops at its first verdict."""

    result_type = "omi_sim.commands.duel.report:DuelResult"
    tables = (*STANDINGS_TABLES, "looks", "faults")
    can_forgive = True

    options: DuelOptions = field(default_factory=DuelOptions)

    def play(self, runner: Runner[Self, Progress]) -> None:
        from omi_sim.stats.sequential import DuelRule

        options = self.options
        runner.play_games(DuelRule(options.confidence, options.rate_tolerance, options.require))

    def option_words(self) -> list[object]:
        return [*changed_options(self.options, "require"), *self.options.tolerance_words()]


def duel(
    first: BotLike | Sequence[BotLike],
    second: BotLike | None = None,
    games: Number | None = None,
    players: Number | None = None,
    rules: RulesLike = None,
    *,
    against: BotLike | None = None,
    partner: BotLike | None = None,
    require: str | None = None,
    tolerance: Number | None = None,
    **run: Unpack[RunArguments],
) -> "DuelResult":
    """Plays until the first bot is better, worse or equivalent, or `games` have been played.

    The two may also come as one list. With `against`, each sits alone among copies of that bot, on
    the same deals. `require` is "better" or "not-worse", and the result says whether it `passed`.
    Other keywords are as for `tournament`.

    >>> duel("counter", "random", seed=1, quiet=True).verdict
    'higher'
    """
    if require is not None:
        if plain_name(require, "-") not in _REQUIREMENTS:
            raise unknown_name("value of require", require, _REQUIREMENTS)
        require = plain_name(require, "-")
    both: object = first if second is None else [first, second]
    if not isinstance(both, list | tuple) or len(both) != 2:
        raise InputError("a duel takes two bots")
    budget = read.read_games(games, _BUDGET)
    options = DuelOptions(require=require, **read.read_tolerance(tolerance))
    new = NewRun(run, rules, players, options)
    others = read.read_against_and_partner(against, partner, new.rules)
    bots = find_bots([], [*both, *others])
    line_ups = only_line_up(len(bots), new.rules, against is not None, partner is not None)
    return new.play(DuelPlan, "duel", budget, bots, line_ups)
