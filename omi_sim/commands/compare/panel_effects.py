"""Estimates what a variant changes for each line-up of the panel."""

import functools
import operator
from collections.abc import Iterator
from typing import NamedTuple

from omi_sim.commands.compare import effects
from omi_sim.commands.compare.effects import Effect, Reading, effect_of
from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import PANEL, RELEARNING, Panellists
from omi_sim.runs.plan import Match
from omi_sim.runs.progress import Progress
from omi_sim.stats import differences, spread
from omi_sim.stats.intervals import Estimate
from omi_sim.stats.matches import MatchSums, all_match_sums, match_sums
from omi_sim.stats.spread import Spread

# Each figure of relearning depends on two trainings: the variant's and the base's. All variants
# play against the same base players, so their figures are taken to have this correlation.
_SHARED_OPPONENTS = 0.5


class _Trained(NamedTuple):
    """Holds a figure over the games of all trainings, and how much it differs between them."""

    reading: Reading
    spread: Spread
    trainings: int  # how many trainings have a figure so far

    @property
    def variance(self) -> float:
        return self.reading.scale**2 * self.reading.ratio.variance


class _TrainedFigures:
    """Estimates one metric in every match, for one line-up of trained players."""

    def __init__(self, plan: ComparePlan, progress: Progress, purpose: str, metric: Metric) -> None:
        self._plan, self._metric = plan, metric
        self._figures = {
            match.title: self._over(match, trainings)
            for match in plan.matches
            if (trainings := all_match_sums(plan, progress, purpose, match))
        }
        sets = dict.fromkeys(
            tuple(each.place_of) for each in plan.line_ups if each.purpose == purpose
        )
        self._pool = spread.pooled(
            (spread.of_one_set(self._figures[title].spread for title in own) for own in sets),
            _SHARED_OPPONENTS if metric is RELEARNING else 0.0,
        )

    def _over(self, match: Match, trainings: list[MatchSums]) -> _Trained:
        tally = {
            f"0/{name}": functools.reduce(operator.add, (each.sums(name) for each in trainings))
            for name in {"games", self._metric.tally}
        }
        whole = Reading(self._metric, MatchSums(tally, 0, trainings[0].entrants), match.rules)
        ratios = [Reading(self._metric, each, match.rules).ratio for each in trainings]
        defined = sum(ratio.defined for ratio in ratios)
        return _Trained(whole, spread.spread_between(ratios, whole.ratio), defined)

    def _widened(self, estimate: Estimate, confidence: float, *sides: _Trained) -> Estimate:
        if min(side.trainings for side in sides) < 2:
            return Estimate(estimate.value)
        variance = sum(side.variance for side in sides)
        own = sum(side.variance * side.spread.inflation for side in sides) / (variance or 1)
        # Where every game agrees there is no spread to see, and the trainings are the sample.
        pool = self._pool if self._pool.degrees else Spread(1.0, sides[0].trainings - 1)
        return spread.widened(estimate, own, pool, confidence)

    def _level(self, figure: _Trained, confidence: float) -> Estimate:
        reading = figure.reading
        level = self._widened(reading.estimate(confidence), confidence, figure)
        if not self._metric.is_rate:
            return level
        return level.within(reading.shift, reading.shift + reading.scale)

    def effect(self, match: Match, together: float) -> Effect:
        options, variant = self._plan.options, self._figures[match.title]
        value = self._level(variant, options.confidence)
        if self._metric is RELEARNING:
            par = 1 / match.rules.players
            above_par = self._level(variant, together).scaled(1, -par)
            ends, unfinished = (Estimate(par, par, par), value), variant.reading.unfinished
            return Effect(
                RELEARNING, None, *ends, above_par, options.rate_tolerance, False, unfinished, 0.0
            )
        base = self._figures[self._plan.base_of(match).title]
        effect = effect_of(base.reading, variant.reading, False, options, together)
        return effect._replace(
            base=self._level(base, options.confidence),
            value=value,
            difference=self._widened(effect.difference, together, base, variant),
        )


def panel_effects(
    plan: ComparePlan, progress: Progress
) -> Iterator[tuple[Match, Panellists, Effect]]:
    """Yields every effect of each variant on the panel. All their intervals hold together."""
    # A run may have no trained players, and a run from an older version also lacks some others.
    measured = [
        (panellists, metric)
        for panellists in PANEL
        for sums in all_match_sums(plan, progress, panellists.purpose, plan.matches[-1])[:1]
        for metric in panellists.metrics
        if effects.was_counted(metric, sums)
    ]
    subjects = [
        (match, panellists, metric)
        for match in plan.variant_matches
        for panellists, metric in measured
        if not metric.needs_target or effects.both_have_targets(plan, match)
    ]
    together = differences.adjusted(plan.options.confidence, len(subjects))
    trained = {
        (panellists.name, metric.name): _TrainedFigures(plan, progress, panellists.purpose, metric)
        for panellists, metric in measured
        if panellists.is_trained
    }
    for match, panellists, metric in subjects:
        if panellists.is_trained:
            yield match, panellists, trained[panellists.name, metric.name].effect(match, together)
            continue
        base, variant = (
            Reading(metric, match_sums(plan, progress, panellists.purpose, each), each.rules)
            for each in (plan.base_of(match), match)
        )
        paired = match.rules.players == plan.rules.players
        yield match, panellists, effect_of(base, variant, paired, plan.options, together)
