"""What sets one kind of run apart from the others. Everything below this layer plays any plan."""

import abc
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from omi_sim.kinds.commands import bot_argument, option_words
from omi_sim.report.terminal.commands import command_line
from omi_sim.runs.plan import Disqualified, Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.rounds import Rounds
from omi_sim.runs.schedule import StopRule

if TYPE_CHECKING:
    from omi_sim.report.result import Result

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
