"""Gives skill and relearning a second measure: how often the lone player outscores a rival.

A win rate asks only who came first. This counts every place, so it could well disagree.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from omi_sim.commands.running import read_run
from omi_sim.metrics.panel import PANEL_BY_NAME
from omi_sim.stats import differences, intervals
from omi_sim.stats.intervals import Estimate, Ratio
from omi_sim.stats.matches import all_match_sums

METRIC = "finishes_ahead"
_LINE_UPS = ("trained_slips", "trained_base", "weaker", "random", "slips")
_TOLERANCE = 0.01


def _over_trainings(own: list[Ratio], base: list[Ratio], confidence: float) -> Estimate:
    """Returns a t interval with each training as one sample. With no `base`, it is against 50%."""
    groups = [np.array([float(ratio.exact) for ratio in each]) for each in (own, base) if each]
    change = groups[0].mean() - (groups[1].mean() if base else 0.5)
    variance = sum(group.var(ddof=1) / len(group) for group in groups)
    reach = intervals.t_quantile(confidence, len(own)) * variance**0.5
    return Estimate(change, change - reach, change + reach)


def rows_of(folder: Path) -> Iterator[dict[str, object]]:
    """Yields rows like those of a comparison's panel. Their 95% intervals hold one at a time."""
    saved = read_run(folder)
    plan = saved.plan
    for match in plan.variant_matches:
        for name in _LINE_UPS:
            own, base = (
                [
                    Ratio(sums.together(0, 1), "ahead", "half_meetings")
                    for sums in all_match_sums(
                        plan, saved.progress, PANEL_BY_NAME[name].purpose, each
                    )
                ]
                for each in (match, plan.base_of(match))
            )
            if not own:
                continue
            value = float(np.mean([float(ratio.exact) for ratio in own]))
            if len(own) > 1:
                change = _over_trainings(own, base, 0.95)
            else:
                change = differences.rate_difference(differences.Difference(*own, *base), 0.95)
            yield {
                "variant": match.name,
                "length_matched": match.length_matched,
                "target": match.rules.target,
                "line_up": name,
                "metric": METRIC,
                "base": value - change.value,
                "value": value,
                **dict(zip(("difference", "low", "high"), change, strict=True)),
                "verdict": differences.verdict(change, _TOLERANCE),
            }
