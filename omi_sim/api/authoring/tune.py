"""`omi_sim.tune`."""

import math
import statistics
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from omi_sim.api import arguments as read
from omi_sim.api.arguments import Number, RunArguments
from omi_sim.api.running import play_new
from omi_sim.errors import InputError
from omi_sim.game.parameters import parameter_named, read_parameters
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.rules import setting_text
from omi_sim.kinds.tuning import Tune
from omi_sim.plugins.entrants import BotLike, find_bots
from omi_sim.plugins.finding import YARDSTICK
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import read_rules
from omi_sim.report.terminal.console import note
from omi_sim.runs.plan import Plan, Range, Tuning, only_line_up
from omi_sim.runs.tuning import Effort

if TYPE_CHECKING:
    from omi_sim.report.tuning import TuningResult

RangesLike = str | Iterable[str] | Mapping[str, object] | None

BUDGET = 1_000_000
_MOST_PARAMETERS = 200
# Of the budget, for each game that measures the tuned bot; and the fewest such games.
_GAMES_FOR_A_CHECK, _FEWEST_CHECKS = 25, 200
_LARGEST_WHOLE = 2**63 - 1


def _around_default(bot: Plugin, name: str) -> Range:
    """Twice the default's size either way, so that a weight can change its sign."""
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
        span = Range(
            name, *(read_parameters(bot.name, bot.parameters, {name: x})[name] for x in pair)
        )
    if not 0 < span.high - span.low < math.inf:
        raise InputError(
            f"the range of {name} must go from a lower value to a higher one, not from "
            f"{setting_text(span.low)} to {setting_text(span.high)}"
        )
    return span


def _read_ranges(bot: Plugin, wanted: RangesLike) -> tuple[Range, ...]:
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
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"--param {name} is given twice")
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
    """
    execution, in_force = read.read_execution(run), read_rules(rules, players)
    seed, options = read.read_seed(run.get("seed")), read.read_options(run)
    bots = tuple(find_bots([], [bot, YARDSTICK if against is None else against]))
    tuning = Tuning(_read_ranges(bots[0], param), read.read_games(games, BUDGET))
    Effort.of(tuning, in_force.players)  # refuses too small a budget
    if not (param or execution.quiet):
        spans = (f"{x.name}={setting_text(x.low)}:{setting_text(x.high)}" for x in tuning.ranges)
        note(f"Searching around the defaults (--param sets others): {' '.join(spans)}")
    (main,) = only_line_up(2, in_force, against=True)
    plan = Plan(
        Tune.name,
        seed,
        in_force,
        max(tuning.budget // _GAMES_FOR_A_CHECK, _FEWEST_CHECKS),
        bots,
        (main, replace(main, purpose="search", rated=False)),
        options,
        metrics=read.read_metrics(run),
        tuning=tuning,
    )
    return play_new(Tune(), plan, execution)
