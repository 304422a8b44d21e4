"""A review: a bot plays alone among an opponent, and a judge goes over its decisions."""

from pathlib import Path
from typing import TYPE_CHECKING

from omi_sim.kinds.commands import bot_argument
from omi_sim.kinds.kind import Kind
from omi_sim.kinds.tournament import Tournament
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress

if TYPE_CHECKING:
    from omi_sim.report.review import ReviewResult


class Review(Kind["ReviewResult"]):
    """Its bots are the one reviewed, the judge and the opponent."""

    name = "review"
    tables = (*Tournament.tables, "kinds", "positions")

    def result(self, plan: Plan, progress: Progress, folder: Path | None) -> "ReviewResult":
        from omi_sim.report.review import ReviewResult

        return ReviewResult(plan, progress, folder, self.command(plan))

    def subject_words(self, plan: Plan) -> list[str]:
        return [*super().subject_words(plan), "--judge", bot_argument(plan.bots[1])]
