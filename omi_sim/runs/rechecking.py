"""Notices a bot that does not play as it did, by playing some of the run's games again.

That catches what watching files cannot: weights from a database, state kept in a module, a clock.
"""

from collections.abc import Mapping, Sequence

from omi_sim.runs.kept_games import KeptGame
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.tasks import Job, PlayFaultError, Recheck
from omi_sim.runs.workers.pool import Pool, result_of

_LEAST_SECONDS = 3.0
_SHARE_OF_RUN = 0.1


def _least_seconds(plan: Plan, line_up: int) -> float:
    """A batch bot's first span is always played again, and it holds many sampled blocks."""
    return 0.0 if plan.has_batch_bot(plan.line_ups[line_up]) else _LEAST_SECONDS


def differing_bots(
    pool: Pool, job: Job, samples: Mapping[int, Sequence[KeptGame]], seconds: float = 0.0
) -> list[str]:
    """The labels of the bots that now play these games otherwise. They are given by line-up."""
    plan = job.plan
    tasks = [
        Recheck(line_up, tuple(own), max(_least_seconds(plan, line_up), seconds))
        for line_up, own in samples.items()
        if own and not all(plan.bots[bot].is_bundled for bot in plan.line_ups[line_up].bots)
    ]
    labels: dict[str, None] = {}
    for task, future in [(task, pool.submit(job, task)) for task in tasks]:
        try:
            entrants = result_of(future, pool)
        except PlayFaultError as fault:  # in a game that it once got through
            entrants = [fault.turn.entrant]
        suspects = (plan.bots[plan.line_ups[task.line_up].bots[entrant]] for entrant in entrants)
        labels |= {bot.label: None for bot in suspects if not bot.is_bundled}
    return list(labels)


def recheck_run(pool: Pool, job: Job, progress: Progress) -> list[str]:
    """`differing_bots` over all that a run has kept, for about a tenth of its time at most."""
    samples = {index: done.samples for index, done in enumerate(progress.line_ups)}
    return differing_bots(pool, job, samples, _SHARE_OF_RUN * progress.seconds)
