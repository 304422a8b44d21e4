"""`omi_sim.tune` searches for a bot's best parameters, and then measures them on fresh games."""

import math
import statistics
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, Self, Unpack

from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import RunArguments
from omi_sim.commands.command_plan import STANDINGS_TABLES, CommandPlan, bot_argument
from omi_sim.commands.running import NewRun
from omi_sim.commands.tune.search import Range, SearchSize, TuneProgress, Tuning, best_parameters
from omi_sim.errors import InputError
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.rules import setting_text, settings_text
from omi_sim.game.values import Number, Parameter, parameter_named, read_parameters
from omi_sim.plugins.finding import DEFAULT_BOT, BotLike, find_bots
from omi_sim.plugins.naming import parse_request, with_unique_labels
from omi_sim.plugins.plugin import Plugin
from omi_sim.render.console import note
from omi_sim.runs.plan import Disqualified, Plan, Purpose, only_line_up
from omi_sim.runs.runner import Runner

if TYPE_CHECKING:
    from omi_sim.commands.tune.report import TuningResult

RangesLike = str | Iterable[str] | Mapping[str, object] | None

_BUDGET = 1_000_000
_MOST_PARAMETERS = 200
_BUDGET_FOR_A_GAME = 25  # games of the search, for each game that measures the tuned bot
_FEWEST_GAMES = 200
_LARGEST_WHOLE = 2**63 - 1


def _with_values(bot: Plugin, label: str, values: Mapping[str, Parameter]) -> Plugin:
    argument = None
    if bot.argument:
        _, source, given = parse_request(bot.argument)
        named = {*read_parameters(bot.name, bot.parameters, given), *values}
        settings = {key: x for key, x in (bot.parameters | dict(values)).items() if key in named}
        argument = f"{source},{settings_text(settings)}"
    return replace(bot, label=label, parameters=bot.parameters | dict(values), argument=argument)


@dataclass(frozen=True)
class TunePlan(CommandPlan["TuningResult"]):
    """A tuning's plan starts with two bots: the given bot and its opponent.

    The search adds the tuned bot. For each parameter that changed, it also adds a copy of the tuned
    bot with that parameter put back, to measure what the parameter is worth.
    """

    result_type = "omi_sim.commands.tune.report:TuningResult"
    purposes: ClassVar = {
        **Plan.purposes,
        "search": Purpose(11, has_games=False),
        "importance": Purpose(12),
    }
    progress_type = TuneProgress
    tables = (*STANDINGS_TABLES, "importance", "generations")

    tuning: Tuning = field(kw_only=True)

    @property
    def tuned(self) -> Plugin | None:
        """This is the bot that the search found, once it has ended."""
        return self.bots[2] if len(self.bots) > 2 else None

    def play(self, runner: Runner[Self, TuneProgress]) -> None:
        if not self.tuned:
            runner.start_over(self._with_tuned_bots(best_parameters(runner, self.tuning)))
        runner.play_games()

    def _with_tuned_bots(self, best: Mapping[str, Parameter]) -> Self:
        (given, opponent), (main, search) = self.bots, self.line_ups
        tuned = _with_values(given, "tuned", best)
        reverted = [
            _with_values(tuned, f"tuned but for {name}", {name: given.parameters[name]})
            for name in best
            if best[name] != given.parameters[name]
        ]
        everyone = given, opponent, tuned, *reverted
        bots = with_unique_labels([(bot, bot in self.bots) for bot in everyone])
        line_ups = [replace(main, bots=(2, 0, 1)), search]
        if len(reverted) > 1:
            # Together these play twice the games of one entrant, however many parameters there are.
            entrants, share = (*range(2, len(bots)), 1), len(reverted) // 2
            line_ups.append(replace(search, purpose="importance", bots=entrants, one_of=share))
        return replace(self, bots=tuple(bots), line_ups=tuple(line_ups))

    def without(self, offender: Disqualified) -> Self | None:
        """A mixture of tuned and default values may break where neither set does."""
        if offender.bot not in [bot.label for bot in self.bots[3:]]:
            return None
        return replace(self, line_ups=self.line_ups[:2], disqualified=(offender,))

    def check_extendable(self) -> None:
        raise InputError(
            "a search is planned for its budget, and cannot be extended. To go on from its "
            "result, tune the BOT that it printed"
        )

    def command(self, games: int | None = None) -> str:
        return super().command(self.tuning.budget)

    def subject_words(self) -> list[object]:
        words: list[object] = [bot_argument(self.bots[0]), "--against", bot_argument(self.bots[1])]
        for span in self.tuning.ranges:
            words += ["--param", f"{span.name}={span.ends_text()}"]
        return words


def _around_default(bot: Plugin, name: str) -> Range:
    """Returns a range of twice the default's size either way, so that it can change its sign."""
    value = bot.parameters[name]
    if isinstance(value, bool):
        return Range(name, False, True)
    alike = [abs(x) for x in bot.parameters.values() if x and type(x) is type(value)]
    reach = 2 * (abs(value) or statistics.median_low(alike or [1]))
    if isinstance(value, float):
        return Range(name, *(float(f"{value + side * reach:.6g}") for side in (-1, 1)))
    reach = max(3, reach)
    return Range(name, max(value - reach, -_LARGEST_WHOLE), min(value + reach, _LARGEST_WHOLE))


def _read_range(bot: Plugin, typed: str, ends: object) -> Range:
    name = parameter_named(bot.name, bot.parameters, typed)
    if ends in (None, ""):
        span = _around_default(bot, name)
    else:
        pair = ends.split(":") if isinstance(ends, str) else ends
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(f"the range of {name} must be LOW:HIGH, such as 0:3, not {ends!r}")
        low, high = (read_parameters(bot.name, bot.parameters, {name: x})[name] for x in pair)
        span = Range(name, low, high)
    if not 0 < span.high - span.low < math.inf:
        raise InputError(
            f"the range of {name} must go from a lower value to a higher one, not from "
            f"{setting_text(span.low)} to {setting_text(span.high)}"
        )
    return span


def _read_ranges(bot: Plugin, wanted: RangesLike) -> tuple[Range, ...]:
    if bot.command:
        raise InputError(f"{bot.title} is a program, which has no parameters to tune")
    if not bot.parameters:
        raise InputError(
            f"{bot.title} has no parameters to tune. Make its numbers keyword defaults: "
            f"def {bot.name}(view, keep=1.0)"
        )
    pairs: list[tuple[str, object]]
    if isinstance(wanted, Mapping) and wanted:
        pairs = list(wanted.items())
    else:
        texts = [wanted] if isinstance(wanted, str) else wanted or bot.parameters
        pairs = [text.partition("=")[::2] for text in texts]
    ranges = tuple(_read_range(bot, *pair) for pair in pairs)
    names = [each.name for each in ranges]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"--param {repeated[0]} is given twice")
    if len(ranges) > _MOST_PARAMETERS:
        raise InputError(f"{len(ranges)} parameters are more than the limit of {_MOST_PARAMETERS}")
    return ranges


def tune(
    bot: BotLike,
    param: RangesLike = None,
    games: Number | None = None,
    players: Number | None = None,
    rules: RulesLike = None,
    *,
    against: BotLike | None = None,
    **run: Unpack[RunArguments],
) -> "TuningResult":
    """Searches a bot's parameters for the most wins alone among copies of `against`.

    `param` maps names to (low, high), or is "NAME=LOW:HIGH" texts. Without it, all are searched
    around their defaults. `games` is the search's budget. Other keywords are as for `tournament`.

    >>> result = tune("expert", {"slips": (0.5, 1.0)}, games=400, seed=1, quiet=True)
    >>> 0.5 <= result.parameters["slips"] <= 1.0
    True
    """
    new = NewRun(run, rules, players)
    bots = find_bots([], [bot, DEFAULT_BOT if against is None else against])
    tuning = Tuning(_read_ranges(bots[0], param), read.read_games(games, _BUDGET))
    SearchSize.of(tuning, new.rules.sides)  # refuses too small a budget
    if not (param or new.execution.quiet):
        spans = (f"{x.name}={x.ends_text()}" for x in tuning.ranges)
        note(f"Searching around the defaults (--param sets others): {' '.join(spans)}")
    (main,) = only_line_up(2, new.rules, against=True)
    line_ups = main, replace(main, purpose="search", rated=False)
    measuring = max(tuning.budget // _BUDGET_FOR_A_GAME, _FEWEST_GAMES)
    return new.play(TunePlan, "tune", measuring, bots, line_ups, tuning=tuning)
