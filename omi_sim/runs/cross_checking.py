"""Has workers cross-check a run's compiled plugins against their Python, under each set of rules.

A pass is remembered in the cache, so a later run of the same plugin and rules does no such work.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from omi_sim.game.rules import Rules
from omi_sim.native import cache
from omi_sim.plugins.plugin import Plugin
from omi_sim.runs.plan import Plan
from omi_sim.runs.tasks import Job
from omi_sim.runs.workers.pool import Pool, result_of
from omi_sim.version import versions

if TYPE_CHECKING:
    from omi_sim.runs.playing.cross_checking import Outcome
    from omi_sim.runs.playing.matches import LoadedPlan

_ENOUGH_GAMES = 16  # a pass in fewer games counts for less


@dataclass(frozen=True)
class _CrossCheck:
    """Cross-checks one of the plan's plugins in these games of a line-up and match."""

    plugin: int
    where: tuple[int, int]
    games: range
    share: float  # of a full check

    def run(self, loaded: "LoadedPlan") -> "Outcome":
        from omi_sim.runs.playing.cross_checking import MatchCrossCheck

        return MatchCrossCheck(loaded, self.plugin, self.where, self.games).run(self.share)


def _hash(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def _uses(plan: Plan) -> Iterator[tuple[int, tuple[int, int], Rules]]:
    """Yields each plugin's index with each line-up and match in which it runs, and their rules."""
    first_metric, first_scoring = len(plan.bots), len(plan.bots) + len(plan.metrics)
    for number, line_up in enumerate(plan.line_ups):
        for index, match in enumerate(line_up.matches):
            plugins = [*line_up.bots]
            if line_up.purpose == "main":
                plugins += range(first_metric, first_scoring)
            if match.rules.scoring:
                plugins.append(
                    first_scoring + list(plan.scorings).index(match.rules.scoring.digest)
                )
            for plugin in plugins:
                yield plugin, (number, index), match.rules


class _Passes:
    """This holds the share of a full check that some code has passed, by parameters and rules."""

    def __init__(self, fingerprint: str | None) -> None:
        # Code with no fingerprint may change unnoticed, so its passes are never remembered.
        self._key = fingerprint and "passes-" + _hash(fingerprint, versions())
        self.shares: dict[str, float] = json.loads((self._key and cache.load(self._key)) or "{}")

    def note(self, setting: str, share: float) -> None:
        self.shares[setting] = share
        if self._key:
            cache.save(self._key, json.dumps(self.shares).encode())


def cross_check(
    pool: Pool,
    job: Job,
    games: Sequence[range],
    fingerprints: Mapping[str, str],
    share: float = 1.0,
) -> dict[str, str]:
    """Returns a warning for each plugin that differs from its Python, by the plugin's title.

    `games` holds those that may be used, for each line-up. Bundled bots are left to our tests. All
    the uses of one plugin's code divide `share` of a full check between them.
    """
    plan, uses = job.plan, dict[tuple[str, str], tuple[int, tuple[int, int]]]()
    for index, where, rules in _uses(plan):
        plugin = plan.plugins[index]
        if plugin.compiled and not plugin.is_bundled and games[where[0]]:
            code = fingerprints.get(str(index), plugin.title)
            setting = _hash(
                plugin.parameters, rules.as_dict(), rules.scoring and rules.scoring.digest
            )
            uses.setdefault((code, setting), (index, where))
    counts = Counter(code for code, _ in uses)
    passes = {code: _Passes(code if code in fingerprints.values() else None) for code in counts}
    futures = {}
    for (code, setting), (index, where) in uses.items():
        task = _CrossCheck(index, where, games[where[0]], share / counts[code])
        if passes[code].shares.get(setting, 0.0) < _depth(task, task.share):
            futures[code, setting] = task, pool.submit(job, task)
    warnings: dict[str, tuple[Plugin, str]] = {}
    for (code, setting), (task, future) in futures.items():
        if code in warnings:  # one warning says enough
            future.cancel()
        elif (outcome := result_of(future, pool)).warning:
            warnings[code] = plan.plugins[task.plugin], outcome.warning
        elif outcome.share:
            passes[code].note(setting, _depth(task, outcome.share))
    return {plugin.title: warning for plugin, warning in warnings.values()}


def _depth(task: _CrossCheck, share: float) -> float:
    return min(share, len(task.games) / _ENOUGH_GAMES)
