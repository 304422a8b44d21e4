"""Notices a bot that no longer plays as it did, by playing some of the run's games again.

That catches what watching files cannot: weights from a database, state kept in a module, a clock.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from omi_sim.runs.game_log import KeptGame
from omi_sim.runs.progress import Progress
from omi_sim.runs.tasks import Job, PlayFaultError
from omi_sim.runs.workers.pool import Pool, result_of

if TYPE_CHECKING:
    from omi_sim.runs.playing.matches import LoadedPlan

_LEAST_SECONDS = 3.0
_LEAST_FOR_PROGRAMS = 0.5  # whose first spans are short
_SHARE_OF_RUN = 0.1


@dataclass(frozen=True)
class _Recheck:
    """Plays kept games again, and returns the entrants that now play different cards in them.

    After `seconds`, it plays only the games that have an entrant which it has not yet seen.
    """

    line_up: int
    kept_games: tuple[KeptGame, ...]
    seconds: float

    def run(self, loaded: "LoadedPlan") -> list[int]:
        from omi_sim.runs.playing import chunks, rerunning

        chunks.load_engine(loaded.plan)  # before the clock starts
        return rerunning.differing_entrants(loaded, self.line_up, self.kept_games, self.seconds)


def differing_bots(
    pool: Pool, job: Job, kept_games: Mapping[int, Sequence[KeptGame]], seconds: float = 0.0
) -> dict[str, str]:
    """Finds the bots that now play different cards in these games, which are given by line-up.

    Returns each one's label, with what it did wrong if it could not finish a game at all.
    """
    plan, futures = job.plan, []
    for number, games in kept_games.items():
        line_up = plan.line_ups[number]
        if games and not all(plan.bots[bot].is_bundled for bot in line_up.seated):
            # A batch bot's first span is always played again, and that holds many kept games.
            least = 0.0 if plan.has_batch_bot(line_up) else _LEAST_SECONDS
            least = _LEAST_FOR_PROGRAMS if plan.has_program(line_up) else least
            task = _Recheck(number, tuple(games), max(least, seconds))
            futures.append((line_up, pool.submit(job, task)))
    labels: dict[str, str] = {}
    for line_up, future in futures:
        try:
            entrants, problem = result_of(future, pool), ""
        except PlayFaultError as fault:  # in a game that it once got through
            entrants = [fault.turn.entrant]
            problem = fault.problem + (f"\n  at {fault.place}" if fault.place else "")
        suspects = (plan.bots[line_up.seated[entrant]] for entrant in entrants)
        labels |= {bot.label: problem for bot in suspects if not bot.is_bundled}
    return labels


def recheck_run(pool: Pool, job: Job, progress: Progress) -> dict[str, str]:
    """Rechecks the games that a run has kept, for about a tenth of the run's time at most."""
    kept_games = {index: done.kept_games for index, done in enumerate(progress.line_ups)}
    return differing_bots(pool, job.again(progress), kept_games, _SHARE_OF_RUN * progress.seconds)
