"""Rounds: games that decide what a run plays next, such as the pilots that match lengths.

A kind of run writes its search as ordinary code that calls `Rounds.play` for each step. Every
round's outcome is saved. On resuming, that code runs again from its start: finished rounds answer
at once from their saved outcomes, and an unfinished one goes on from its last checkpoint.
"""

from collections.abc import Callable
from typing import TypeVar, cast

from omi_sim.game.values import Parameter
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress, Round, TrainingProgress

Outcome = TypeVar("Outcome")
SaveProgress = Callable[[Progress], None]


class Rounds:
    """The rounds of one run.

    `play_plan` plays what is left of a plan, and reports each checkpoint. `save` stores all rounds.
    `train` and `tune` do what is left of the plan's trainings and tuning, and save that.
    """

    def __init__(
        self,
        saved: dict[str, Round],
        play_plan: Callable[[Plan, Progress, SaveProgress], Progress],
        save: Callable[[dict[str, Round]], None],
        train: Callable[[], dict[str, TrainingProgress]],
        tune: Callable[[], dict[str, Parameter]],
    ) -> None:
        self.train, self.tune = train, tune
        self._rounds = saved
        self._play_plan = play_plan
        self._save = save

    def play(self, name: str, plan: Plan, summarise: Callable[[Progress], Outcome]) -> Outcome:
        """The outcome of a round, which must be plain JSON data.

        `name` must say all that sets this round apart from the run's others. If a later version
        searches another way, it then plays its own rounds and never mistakes them for saved ones.
        """
        saved = self._rounds.get(name, Round(unfinished=Progress.at_start(plan)))
        if saved.unfinished is not None:
            progress = self._play_plan(
                plan, saved.unfinished, lambda so_far: self._keep(name, Round(unfinished=so_far))
            )
            self._keep(name, Round(outcome=summarise(progress)))
        return cast(Outcome, self._rounds[name].outcome)

    def _keep(self, name: str, state: Round) -> None:
        self._rounds = self._rounds | {name: state}
        self._save(self._rounds)
