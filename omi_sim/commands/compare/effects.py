"""Estimates what a variant changes, for each metric and for each line-up of the panel."""

import functools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from omi_sim.commands.compare.length_matching import total_length
from omi_sim.commands.compare.plan import CompareOptions, ComparePlan
from omi_sim.game.rules import Rules
from omi_sim.metrics.definition import COURSE, Metric, own_metric, tally_of
from omi_sim.metrics.panel import PANEL, PANEL_METRICS, RELEARNING, SEAT_SPREAD, PanelLineUp
from omi_sim.metrics.standard import METRICS
from omi_sim.render.match_tables import own_metrics
from omi_sim.runs.plan import Match
from omi_sim.runs.progress import Progress
from omi_sim.runs.tallies import in_base
from omi_sim.stats import differences, intervals, spreads
from omi_sim.stats.differences import Difference, Dispersion
from omi_sim.stats.intervals import Estimate, Ratio
from omi_sim.stats.matches import MatchSums, all_match_sums, match_sums

# Each figure of relearning depends on two trainings: the variant's and the base's. All variants
# play against the same base players, so their figures are taken to have this correlation.
_SHARED_OPPONENTS = 0.5


class Effect(NamedTuple):
    """Holds the change in one metric, for one entrant if each bot has its own figure."""

    metric: Metric
    entrant: int | None
    base: Estimate
    value: Estimate
    difference: Estimate
    tolerance: float | None
    paired: bool
    unfinished: float  # the share of such games in the base or the variant, whichever is larger
    length_gap: float  # how much longer this metric's games are, as a share of the base's length


def _as_counted(
    plan: ComparePlan, progress: Progress, purpose: str, metric: Metric
) -> Metric | None:
    """Returns the form of a metric that these line-ups counted. An older run may have none."""
    if (line_up := plan.line_up_for(purpose)) is None:
        return None
    is_own = metric.tally.startswith(tally_of(""))
    if line_up.in_depth:
        metric = metric.corrected or metric
    elif metric.tally == COURSE or (is_own and purpose != "main"):
        return None
    sums = all_match_sums(plan, progress, purpose, plan.matches[-1])[0]
    return metric if sums.sums(metric.tally)[0].has(*metric.measures) else None


@dataclass(frozen=True)
class _Statistic:
    """Stands for a metric in one match, whose value is `ratio * scale + shift`."""

    metric: Metric
    match: MatchSums
    rules: Rules
    entrant: int = 0  # 0 too if the metric is of whole games

    @property
    def scale(self) -> float:
        return self.metric.scale(self.rules)

    @property
    def shift(self) -> float:
        """Returns the amount to add so that par becomes 0."""
        return float(-self.metric.par(self.rules) * Fraction(self.scale))

    @functools.cached_property
    def ratio(self) -> Ratio:
        return Ratio.of(self.match.sums(self.metric.tally)[self.entrant], self.metric.measures)

    def estimate(self, confidence: float) -> Estimate:
        """Returns the value, with an interval that covers only the luck of the games."""
        if self.metric is SEAT_SPREAD:
            return spreads.spread(self.ratio.sums, self.rules.sides, confidence)
        own = intervals.estimate(self.ratio, self.metric.is_rate, confidence)
        return own.scaled(self.scale, self.shift)

    def per_game(self, measure: str) -> float:
        return self.match.games.total(measure) / max(self.match.games.total("games"), 1)

    def length(self, unit: str) -> float:
        games = self.match.games
        return total_length(games, self.rules, unit) / max(games.total("games"), 1)


def _difference(base: _Statistic, variant: _Statistic, paired: bool, confidence: float) -> Estimate:
    metric, covariance = base.metric, 0.0
    if metric.depends_on_sides and base.rules.sides != variant.rules.sides:
        return Estimate(None)
    if metric is SEAT_SPREAD:
        after, before = ((each.ratio.sums, each.rules.sides) for each in (variant, base))
        shared_sums = variant.match.sums(f"paired_{COURSE}")[0] if paired else None
        return spreads.spread_difference(after, before, shared_sums, confidence)
    if paired and base.ratio.defined and variant.ratio.defined:
        shared = variant.match.sums(f"paired_{metric.tally}")[base.entrant]
        names = *metric.measures, *map(in_base, metric.measures)
        covariance = intervals.covariance(variant.ratio, base.ratio, shared, names)
    difference = Difference(variant.ratio, base.ratio, covariance, (variant.scale, base.scale))
    method = differences.rate_difference if metric.is_rate else differences.mean_difference
    return method(difference, confidence).scaled(1, variant.shift - base.shift)


def _effect(
    base: _Statistic, variant: _Statistic, paired: bool, options: CompareOptions, adjusted: float
) -> Effect:
    """Compares two statistics. `adjusted` is the confidence, adjusted for all the comparisons."""
    metric, before = base.metric, base.estimate(options.confidence)
    length = base.length(options.length_unit)
    relative = None if before.value is None else options.relative_tolerance * abs(before.value)
    return Effect(
        metric,
        base.entrant if metric.is_each_bots else None,
        before,
        variant.estimate(options.confidence),
        _difference(base, variant, paired, adjusted),
        options.rate_tolerance if metric.is_rate else relative,
        paired,
        max(base.per_game("unfinished"), variant.per_game("unfinished")),
        variant.length(options.length_unit) / length - 1 if length else 0.0,
    )


def _untrained_effect(
    plan: ComparePlan,
    progress: Progress,
    purpose: str,
    match: Match,
    metric: Metric,
    adjusted: float,
    entrant: int = 0,
) -> Effect:
    base, variant = (
        _Statistic(metric, match_sums(plan, progress, purpose, each), each.rules, entrant)
        for each in (plan.base_of(match), match)
    )
    paired = match.rules.seating == plan.rules.seating
    return _effect(base, variant, paired, plan.options, adjusted)


def metrics_of(plan: ComparePlan, progress: Progress, among: Sequence[Match] = ()) -> list[Metric]:
    """Returns the built-in metrics that the run measured, followed by the user's `own_metrics`."""
    built_in = [
        metric
        for metric in METRICS
        if metric.applies(plan.rules) and _as_counted(plan, progress, metric.purpose, metric)
    ]
    return built_in + own_metrics(plan, progress, among)


def all_effects(plan: ComparePlan, progress: Progress) -> Iterator[tuple[Match, Effect]]:
    """Yields every effect of each variant. The intervals of all the differences hold together."""
    entrants = range(len(plan.line_ups[0].bots))
    comparisons = [
        (match, _as_counted(plan, progress, metric.purpose, metric) or metric, entrant)
        for match in plan.variant_matches
        # One variant's games must not change how another is judged.
        for metric in metrics_of(plan, progress, (plan.base_of(match), match))
        if metric.applies(match.rules)
        for entrant in (entrants if metric.is_each_bots else [0])
    ]
    adjusted = differences.adjusted(plan.options.confidence, len(comparisons))
    for match, metric, entrant in comparisons:
        effect = _untrained_effect(plan, progress, metric.purpose, match, metric, adjusted, entrant)
        yield match, effect


class _TrainedFigure(NamedTuple):
    """Holds a figure over the games of all trainings, and how much it differs between them."""

    statistic: _Statistic
    dispersion: Dispersion
    trainings: int  # how many trainings have a figure so far

    @property
    def variance(self) -> float:
        return self.statistic.scale**2 * self.statistic.ratio.variance


class _TrainedEstimator:
    """Estimates one metric in every match, for one line-up of trained players."""

    def __init__(self, plan: ComparePlan, progress: Progress, purpose: str, metric: Metric) -> None:
        self._plan, self._metric = plan, metric
        self._figures = {
            match.title: self._pooled_figure(match, trainings)
            for match in plan.matches
            if (trainings := all_match_sums(plan, progress, purpose, match))
        }
        sets = dict.fromkeys(tuple(x.place_of) for x in plan.line_ups if x.purpose == purpose)
        by_set = (differences.of_one_set(self._figures[x].dispersion for x in own) for own in sets)
        self._pool = differences.pooled(by_set, _SHARED_OPPONENTS if metric is RELEARNING else 0.0)

    def _pooled_figure(self, match: Match, trainings: list[MatchSums]) -> _TrainedFigure:
        tally = {
            f"0/{name}": functools.reduce(operator.add, (each.sums(name) for each in trainings))
            for name in {"games", self._metric.tally}
        }
        whole = _Statistic(self._metric, MatchSums(tally, 0, trainings[0].entrants), match.rules)
        ratios = [_Statistic(self._metric, each, match.rules).ratio for each in trainings]
        defined = sum(ratio.defined for ratio in ratios)
        return _TrainedFigure(whole, differences.dispersion_between(ratios, whole.ratio), defined)

    def _widened(self, estimate: Estimate, confidence: float, *figures: _TrainedFigure) -> Estimate:
        if min(x.trainings for x in figures) < 2:
            return Estimate(estimate.value)
        variance = sum(x.variance for x in figures)
        own = sum(x.variance * x.dispersion.inflation for x in figures) / (variance or 1)
        # Where every game agrees there is no dispersion to see, and the trainings are the sample.
        pool = self._pool if self._pool.degrees else Dispersion(1.0, figures[0].trainings - 1)
        return differences.widened(estimate, own, pool, confidence)

    def _level(self, figure: _TrainedFigure, confidence: float) -> Estimate:
        statistic = figure.statistic
        level = self._widened(statistic.estimate(confidence), confidence, figure)
        least, most = statistic.shift, statistic.shift + statistic.scale
        return level.within(least, most) if self._metric.is_rate else level

    def effect(self, match: Match, adjusted: float) -> Effect:
        options, variant = self._plan.options, self._figures[match.title]
        value = self._level(variant, options.confidence)
        if self._metric is RELEARNING:
            par = 1 / match.rules.sides
            ends = Estimate(par, par, par), value, self._level(variant, adjusted).scaled(1, -par)
            unfinished = variant.statistic.per_game("unfinished")
            return Effect(RELEARNING, None, *ends, options.rate_tolerance, False, unfinished, 0.0)
        base = self._figures[self._plan.base_of(match).title]
        effect = _effect(base.statistic, variant.statistic, False, options, adjusted)
        return effect._replace(
            base=self._level(base, options.confidence),
            value=value,
            difference=self._widened(effect.difference, adjusted, base, variant),
        )


def own_panel_metrics(
    plan: ComparePlan, progress: Progress, among: Sequence[Match] = ()
) -> list[Metric]:
    """Returns the user's metrics. One that has a name of the panel's gets `own_` before it."""
    taken = {metric.name for metric in PANEL_METRICS}
    return [
        replace(own_metric(f"own_{x.name}", x.is_rate), tally=x.tally) if x.name in taken else x
        for x in own_metrics(plan, progress, among)
    ]


def _is_void(
    plan: ComparePlan, progress: Progress, purpose: str, metric: Metric, match: Match
) -> bool:
    courses = [each.sums(COURSE)[0] for each in all_match_sums(plan, progress, purpose, match)]
    return metric.is_void(lambda measure: sum(course.total(measure) for course in courses))


def _panel_comparisons(
    plan: ComparePlan, progress: Progress
) -> Iterator[tuple[Match, PanelLineUp, Metric]]:
    for match in plan.variant_matches:
        both = plan.base_of(match), match
        own = own_panel_metrics(plan, progress, both)
        for line_up in PANEL:
            purpose = line_up.purpose
            for metric in (*line_up.metrics, *(own if line_up.are_equals else ())):
                counted = _as_counted(plan, progress, purpose, metric)
                if counted and all(
                    metric.applies(each.rules)
                    and not _is_void(plan, progress, purpose, metric, each)
                    for each in both
                ):
                    yield match, line_up, counted


def panel_effects(
    plan: ComparePlan, progress: Progress
) -> Iterator[tuple[Match, PanelLineUp, Effect]]:
    """Yields every effect of each variant on the panel. All their intervals hold together."""
    comparisons = list(_panel_comparisons(plan, progress))
    adjusted = differences.adjusted(plan.options.confidence, len(comparisons))
    trained = functools.cache(functools.partial(_TrainedEstimator, plan, progress))
    for match, line_up, metric in comparisons:
        if line_up.is_trained:
            effect = trained(line_up.purpose, metric).effect(match, adjusted)
        else:
            effect = _untrained_effect(plan, progress, line_up.purpose, match, metric, adjusted)
        yield match, line_up, effect
