"""Has workers cross-check a run's compiled plugins against their Python, under each set of rules.

A pass is remembered in the cache, so a later run of the same plugin and rules does no such work.
"""

import functools
import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from omi_sim.game.rules import Rules
from omi_sim.native import cache
from omi_sim.plugins.plugin import Plugin
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.tasks import CrossCheckOutcome, Job
from omi_sim.runs.workers.pool import Pool, result_of
from omi_sim.version import versions

if TYPE_CHECKING:
    from omi_sim.runs.playing.matches import LoadedPlan

_ENOUGH_GAMES = 16
_versions = functools.cache(versions)


@dataclass(frozen=True)
class _CrossCheck:
    """Cross-checks one of the plan's plugins in these games of a line-up and match."""

    plugin: int
    where: tuple[int, int]
    games: range
    share: float  # of a full check

    @property
    def depth(self) -> float:
        """A pass counts for this share of a full check. It counts for less in few games."""
        return min(self.share, len(self.games) / _ENOUGH_GAMES)

    def run(self, loaded: "LoadedPlan") -> CrossCheckOutcome:
        from omi_sim.runs.playing.cross_checking import MatchCrossCheck

        return MatchCrossCheck(loaded, self.plugin, self.where, self.games).run(self.share)


def _hash(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def _uses(plan: Plan) -> Iterator[tuple[int, tuple[int, int], Rules]]:
    """Yields each plugin's index with each line-up and match in which it runs, and their rules."""
    first_metric, first_scoring = len(plan.bots), len(plan.bots) + len(plan.metrics)
    for number, line_up in enumerate(plan.line_ups):
        for index, match in enumerate(line_up.matches):
            plugins = [*line_up.seated]
            if line_up.purpose == "main":
                plugins += range(first_metric, first_scoring)
            if match.rules.scoring:
                plugins.append(plan.index_of(match.rules.scoring))
            for plugin in plugins:
                yield plugin, (number, index), match.rules


class _Passes:
    """This holds the share of a full check that some code has passed, by parameters and rules."""

    def __init__(self, fingerprint: str | None) -> None:
        # Code with no fingerprint may change unnoticed, so its passes are never remembered.
        self._key = fingerprint and "passes-" + _hash(fingerprint, _versions())
        stored = json.loads((self._key and cache.load(self._key)) or "[{}, {}]")
        self.depths: dict[str, float] = stored[0]
        self.too_slow: dict[str, str] = stored[1]  # the warning that a long wait led to, by title

    def save(self) -> None:
        if self._key:
            cache.save(self._key, json.dumps([self.depths, self.too_slow]).encode())


def cross_check(
    pool: Pool,
    job: Job,
    progress: Progress,
    games: Mapping[int, range] | None = None,
    share: float = 1.0,
    also: int | None = None,
) -> dict[str, str]:
    """Returns a warning for each plugin that newly differs from its Python, by the plugin's title.

    It uses the games that have been played, or else `games`, by line-up. All the uses of one
    plugin's code divide `share` of a full check between them. `also` is a bundled bot to check.
    """
    plan, games = job.plan, _played(job.plan, progress) if games is None else games
    uses: dict[tuple[str, str], tuple[int, tuple[int, int]]] = {}  # by code and setting
    for index, where, rules in _uses(plan):
        plugin = plan.plugins[index]
        is_wanted = plugin.needs_cross_check or index == also
        if is_wanted and games.get(where[0]) and plugin.title not in progress.differences:
            code = progress.fingerprints.get(str(index), plugin.title)
            scoring = rules.scoring and rules.scoring.digest
            setting = _hash(plugin.parameters, rules.as_dict(), scoring)
            uses.setdefault((code, setting), (index, where))
    counts, known = Counter(code for code, _ in uses), progress.fingerprints.values()
    passes = {code: _Passes(code if code in known else None) for code in counts}
    futures = {}
    warnings: dict[str, tuple[Plugin, str]] = {}
    for (code, setting), (index, where) in uses.items():
        task = _CrossCheck(index, where, games[where[0]], share / counts[code])
        if too_slow := passes[code].too_slow.get(plan.plugins[index].title):
            warnings[code] = plan.plugins[index], too_slow
        elif passes[code].depths.get(setting, 0.0) < task.depth:
            futures[code, setting] = task, pool.submit(job.again(progress), task)
    for (code, setting), (task, future) in futures.items():
        if code in warnings:  # one for each plugin says enough
            future.cancel()
            continue
        outcome, plugin = result_of(future, pool), plan.plugins[task.plugin]
        if outcome.warning:
            warnings[code] = plugin, outcome.warning
        if outcome.is_too_slow:
            passes[code].too_slow[plugin.title] = outcome.warning
            passes[code].save()
        elif outcome.has_passed:
            passes[code].depths[setting] = task.depth
            passes[code].save()
    return {plugin.title: warning for plugin, warning in warnings.values()}


def _played(plan: Plan, progress: Progress) -> dict[int, range]:
    """Returns the games to use. A line-up with none, such as a judge's, has the first one's."""
    games = {}
    for number, line_up in enumerate(plan.line_ups):
        done = progress.line_ups[number if plan.purposes[line_up.purpose].has_games else 0]
        games[number] = range(done.blocks * line_up.sides)
    return games
