"""The tables of a tuning."""

from collections.abc import Iterator
from dataclasses import dataclass

from omi_sim.report.tables.rows import Table
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.stats.differences import adjusted
from omi_sim.stats.intervals import Estimate
from omi_sim.stats.rankings import gap_between
from omi_sim.stats.readings import all_match_sums


@dataclass(frozen=True)
class Importance:
    """One parameter, and the win rate that the tuned bot loses if it alone is put back."""

    parameter: str
    default: float
    value: float | None
    range_low: float
    range_high: float
    worth: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class GenerationRow:
    """How the candidates of one generation did, together."""

    generation: int
    games: int
    win_rate: float
    failed: int


def importance_rows(plan: Plan, progress: Progress) -> Table[Importance]:
    """The most important first. Their intervals hold together."""
    assert plan.tuning is not None
    defaults = plan.bots[0].parameters
    tuned = plan.tuned.parameters if plan.tuned else {}
    changed = [x.name for x in plan.tuning.ranges if tuned and tuned[x.name] != defaults[x.name]]
    together = adjusted(plan.options.confidence, len(changed))
    purpose = "importance" if len(changed) > 1 else "main"  # where the one is all of the gain
    worths = {
        name: gap_between(sums, 0, entrant, together)
        for sums in all_match_sums(plan, progress, purpose, plan.matches[0])
        for entrant, name in enumerate(changed, 1)
    }
    rows = (
        Importance(
            name,
            float(defaults[name]),
            float(tuned[name]) if tuned else None,
            float(low),
            float(high),
            *worths.get(name, Estimate(0.0 if tuned and name not in changed else None)),
        )
        for name, low, high in plan.tuning.ranges
    )
    return Table(Importance, sorted(rows, key=lambda row: -(row.worth or 0)))


def _generations(progress: Progress) -> Iterator[GenerationRow]:
    games = 0
    for number, (_, each_games, marks, _) in enumerate(progress.generations):
        games += each_games * len(marks)
        wins = [each.wins for each in marks if each]
        yield GenerationRow(number, games, sum(wins) / (len(wins) * each_games), marks.count(None))


def generation_rows(progress: Progress) -> Table[GenerationRow]:
    """`games` counts from the search's start."""
    return Table(GenerationRow, _generations(progress))
