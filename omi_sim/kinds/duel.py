"""A duel: two bots, until it is known which is better."""

from pathlib import Path
from typing import TYPE_CHECKING

from omi_sim.kinds.kind import Kind
from omi_sim.kinds.tournament import Tournament
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.schedule import StopRule

if TYPE_CHECKING:
    from omi_sim.report.duel import DuelResult


class Duel(Kind["DuelResult"]):
    """It stops at its first verdict."""

    name = "duel"
    tables = (*Tournament.tables, "looks")

    def result(self, plan: Plan, progress: Progress, folder: Path | None) -> "DuelResult":
        from omi_sim.report.duel import DuelResult

        return DuelResult(plan, progress, folder, self.command(plan))

    def stop_rule(self, plan: Plan) -> StopRule:
        from omi_sim.stats.sequential import DuelRule

        options = plan.options
        return DuelRule(options.confidence, options.rate_tolerance, options.require)
