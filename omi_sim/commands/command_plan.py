"""A command that plays a run says what is its own in a subclass of `CommandPlan`."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

from omi_sim.plugins.naming import has_default_label, source_of
from omi_sim.plugins.plugin import Plugin
from omi_sim.render.console import as_argument, command_line
from omi_sim.runs.plan import Disqualified, Options, Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.runner import Runner

if TYPE_CHECKING:
    from omi_sim.render.result import Result

Result_co = TypeVar("Result_co", bound="Result[Any, Any]", covariant=True)

# The tables of `render/standings.py`, which most results have.
STANDINGS_TABLES = (
    *("standings", "distributions", "histograms", "head_to_head", "seats", "metrics"),
    *("roles", "tokens"),
)


def bot_argument(bot: Plugin) -> str:
    """Returns the BOT argument that enters this bot again."""
    source = as_argument(bot.argument or source_of(bot))
    if has_default_label(bot):
        return source
    # A label from Python can hold a comma, which a BOT cannot. A space in front is dropped again.
    label = bot.label.replace(",", ";")
    return f" {label}={source}" if label.startswith("-") else f"{label}={source}"


def changed_options(options: Options, *names: str) -> list[object]:
    """Returns the command-line words for those of these options that are not at their defaults."""
    words: list[object] = []
    for name in names:
        if (value := getattr(options, name)) != getattr(type(options), name):
            words += ["--" + name.replace("_", "-"), value]
    return words


@dataclass(frozen=True)
class CommandPlan(Plan, Generic[Result_co]):
    """A command's plan also knows how it is played, reported and typed.

    The fields of a subclass, and those of its `progress_type`, are saved in the run folder.
    """

    # This is `module:Class`, so that scipy need not load until the workers are starting.
    result_type: ClassVar[str]
    progress_type: ClassVar[type[Progress]] = Progress
    tables: ClassVar[tuple[str, ...]] = STANDINGS_TABLES  # each becomes a file in the run folder
    can_forgive: ClassVar[bool] = False  # whether it takes `--on-fault random`

    def play(self, runner: Runner[Any, Any]) -> None:
        """Plays what is left of the run. This is the one place where a run adapts as it goes.

        A resumed run calls this again, so it must skip the steps that its progress shows as done.
        """
        runner.play_games()

    def result(self, progress: Any, folder: Path | None) -> Result_co:
        """Returns the result of what has been played, finished or not."""
        result_type: type[Result_co] = pkgutil.resolve_name(self.result_type)
        return result_type(self, progress, folder, self.command())

    def without(self, offender: Disqualified) -> Self | None:
        """Returns the plan without a bot that broke, or None if the run must stop for it."""
        return None

    def check_extendable(self) -> None:
        """Raises an error if `resume --games` cannot add games to this run."""

    def command(self, games: int | None = None) -> str:
        """Returns the command line that plays the plan, or only so many of its games."""
        return self.command_with(self.kind, self.subject_words(), games)

    def command_with(self, name: str, subject: list[object], games: int | None) -> str:
        """Returns a command line that starts with these words, and has the plan's options."""
        words = [*subject]
        if self.rules.differences():
            words += ["--rules", self.rules.as_text()]
        for metric in self.metrics:
            words += ["--metric", bot_argument(metric)]
        words += ["--games", games or self.games, "--seed", self.seed]
        words += [*changed_options(self.options, "confidence"), *self.option_words()]
        if self.options.forgives:
            words += changed_options(self.options, "on_fault")
        return command_line(name, *words, *changed_options(self.options, "move_timeout"))

    def subject_words(self) -> list[object]:
        """Returns the first words of the command line, which say who plays."""
        line_up = self.line_ups[0]
        bots = [bot_argument(self.bots[index]) for index in line_up.bots]
        words: list[object] = [*bots[:-1], "--against", bots[-1]] if line_up.against else [*bots]
        if line_up.partner is not None:
            words += ["--partner", bot_argument(self.bots[line_up.partner])]
        return words

    def option_words(self) -> list[object]:
        return []
