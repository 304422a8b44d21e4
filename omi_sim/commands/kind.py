"""The command lines that play a run, or one game of it, again."""

import abc
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from omi_sim.plugins.naming import has_default_label, source_of
from omi_sim.plugins.plugin import Plugin
from omi_sim.render.console import command_line
from omi_sim.runs.plan import Disqualified, Options, Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.rounds import Rounds
from omi_sim.runs.schedule import StopRule

if TYPE_CHECKING:
    from omi_sim.render.result import Result


def bot_argument(bot: Plugin) -> str:
    """The BOT that enters it again."""
    source = bot.argument or source_of(bot)
    return source if has_default_label(bot) else f"{bot.label}={source}"


def option_words(plan: Plan, games: int | None = None) -> list[object]:
    """The options that all kinds of run share."""
    words: list[object] = []
    if plan.rules.differences():
        words += ["--rules", plan.rules.as_text()]
    for metric in plan.metrics:
        words += ["--metric", bot_argument(metric)]
    words += ["--games", games or plan.games, "--seed", plan.seed]
    for name in ("confidence", "precision", "require", "pilot_games", "move_timeout"):
        if (value := getattr(plan.options, name)) != getattr(Options, name):
            words += ["--" + name.replace("_", "-"), value]
    if plan.options.rate_tolerance == plan.options.relative_tolerance:  # the defaults differ
        words += ["--tolerance", plan.options.rate_tolerance]
    return words


Result_co = TypeVar("Result_co", bound="Result", covariant=True)


class Kind(abc.ABC, Generic[Result_co]):
    """A kind of run. It imports its statistics and its report inside its methods, because pandas
    and scipy are best loaded while the workers start.
    """

    name: ClassVar[str]  # of its command, and in `Plan.kind`
    tables: ClassVar[tuple[str, ...]]  # of its result, each of which is a file in the run folder

    @abc.abstractmethod
    def result(self, plan: Plan, progress: Progress, folder: Path | None) -> Result_co:
        """The result of what has been played, finished or not."""

    def settle(self, plan: Plan, rounds: Rounds) -> Plan:
        """Plays any rounds that the plan depends on. Returns the same object if it is final."""
        return plan

    def stop_rule(self, plan: Plan) -> StopRule | None:
        """None for a run that plays all its games."""
        return None

    def without(self, plan: Plan, offender: Disqualified) -> Plan | None:
        """The plan as if a broken entrant had never come; None if it cannot go on so."""
        return None

    def subject_words(self, plan: Plan) -> list[str]:
        """The arguments of its command that are not common to all kinds."""
        line_up = plan.line_ups[0]
        bots = [bot_argument(plan.bots[index]) for index in line_up.bots]
        return [*bots[:-1], "--against", bots[-1]] if line_up.against else bots

    def command(self, plan: Plan, games: int | None = None) -> str:
        """The command that plays the plan, or as many of its first games."""
        return command_line(self.name, *self.subject_words(plan), *option_words(plan, games))
