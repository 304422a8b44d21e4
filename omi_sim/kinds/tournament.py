"""A tournament: one line-up under one set of rules."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from omi_sim.kinds.kind import Kind
from omi_sim.runs.plan import Disqualified, Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.schedule import StopRule

if TYPE_CHECKING:
    from omi_sim.report.tournament import TournamentResult


class Tournament(Kind["TournamentResult"]):
    """It may stop at a precision, and may drop an entrant that breaks."""

    name = "tournament"
    tables = ("standings", "distributions", "histograms", "head_to_head", "seats", "metrics")

    def result(self, plan: Plan, progress: Progress, folder: Path | None) -> "TournamentResult":
        from omi_sim.report.tournament import TournamentResult

        return TournamentResult(plan, progress, folder, self.command(plan))

    def stop_rule(self, plan: Plan) -> StopRule | None:
        if not plan.options.precision:
            return None
        from omi_sim.stats.sequential import PrecisionRule

        return PrecisionRule(plan.options.confidence, plan.options.precision, len(plan.bots))

    def without(self, plan: Plan, offender: Disqualified) -> Plan | None:
        if plan.options.on_fault != "disqualify":
            return None
        (line_up,) = plan.line_ups
        entrants = plan.labels(line_up)[: -1 if line_up.against else None]
        if offender.bot not in entrants or len(entrants) == 1:
            return None
        bots = tuple(bot for bot in plan.bots if bot.label != offender.bot)
        return replace(
            plan,
            bots=bots,
            line_ups=(replace(line_up, bots=tuple(range(len(bots)))),),
            disqualified=(*plan.disqualified, offender),
        )
