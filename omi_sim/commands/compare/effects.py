"""What a variant changes: each metric under the base rules and under the variant."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from omi_sim.engine.step import has_target
from omi_sim.game.rules import Rules
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.standard import METRICS
from omi_sim.render.match_tables import own_metrics
from omi_sim.runs.plan import Match, Options, Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.tallies.measures import in_base
from omi_sim.stats import differences, intervals
from omi_sim.stats.differences import Difference
from omi_sim.stats.intervals import Estimate, Ratio
from omi_sim.stats.matches import MatchSums, match_sums


class Effect(NamedTuple):
    """One metric, for one bot if it is each bot's. `unfinished` is the larger share of the two."""

    metric: Metric
    entrant: int | None
    base: Estimate
    value: Estimate
    difference: Estimate
    tolerance: float | None
    paired: bool
    unfinished: float
    length_gap: float  # of the games that this metric rests on, as a share of the base length


def both_have_targets(plan: Plan, match: Match) -> bool:
    """Whether the base's games and the match's are played to a target."""
    return has_target(plan.rules.as_view()) and has_target(match.rules.as_view())


def was_counted(metric: Metric, sums: MatchSums) -> bool:
    """False if the run began in a version that did not count its measures."""
    return sums.sums(metric.tally)[0].has(*metric.measures)


@dataclass(frozen=True)
class Reading:
    """A metric in one match: `ratio * scale + shift`. `key` is the entrant, if it is one's."""

    metric: Metric
    match: MatchSums
    rules: Rules
    key: int = 0

    @property
    def scale(self) -> float:
        """The metric's, under these rules."""
        return self.metric.scale(self.rules)

    @property
    def shift(self) -> float:
        """What takes par to 0."""
        return float(-self.metric.par(self.rules) * Fraction(self.scale))

    @functools.cached_property
    def ratio(self) -> Ratio:
        """Of its measures."""
        return Ratio.of(self.match.sums(self.metric.tally)[self.key], self.metric.measures)

    def estimate(self, confidence: float) -> Estimate:
        """With an interval for the luck of the games."""
        own = intervals.estimate(self.ratio, self.metric.is_rate, confidence)
        return own.scaled(self.scale, self.shift)

    @property
    def length(self) -> float:
        """The mean hands of its games."""
        return self.match.games.total("hands") / max(self.match.games.total("games"), 1)

    @property
    def unfinished(self) -> float:
        """The share of its games that had no winner."""
        return self.match.games.total("unfinished") / max(self.match.games.total("games"), 1)


def _covariance(base: Reading, variant: Reading) -> float:
    metric = base.metric
    shared = variant.match.sums(f"paired_{metric.tally}")[base.key]
    names = *metric.measures, *map(in_base, metric.measures)
    return intervals.covariance(variant.ratio, base.ratio, shared, names)


def _difference(base: Reading, variant: Reading, paired: bool, confidence: float) -> Estimate:
    if not (base.ratio.defined and variant.ratio.defined):
        return Estimate(None)
    if base.metric.depends_on_players and not paired:
        return Estimate(None)
    covariance = _covariance(base, variant) if paired else 0.0
    difference = Difference(variant.ratio, base.ratio, covariance, (variant.scale, base.scale))
    method = differences.rate_difference if base.metric.is_rate else differences.mean_difference
    return method(difference, confidence).scaled(1, variant.shift - base.shift)


def _tolerance(metric: Metric, base: Estimate, options: Options) -> float | None:
    if metric.is_rate:
        return options.rate_tolerance
    return None if base.value is None else options.relative_tolerance * abs(base.value)


def effect_of(
    base: Reading, variant: Reading, paired: bool, options: Options, together: float
) -> Effect:
    """`together` is the level of the difference's interval, which allows for its family."""
    metric, before = base.metric, base.estimate(options.confidence)
    return Effect(
        metric,
        base.key if metric.is_each_bots else None,
        before,
        variant.estimate(options.confidence),
        _difference(base, variant, paired, together),
        _tolerance(metric, before, options),
        paired,
        max(base.unfinished, variant.unfinished),
        variant.length / base.length - 1 if base.length else 0.0,
    )


def _our_metrics(plan: Plan, progress: Progress) -> list[Metric]:
    return [
        metric
        for metric in METRICS
        if plan.line_up_for(metric.purpose)
        and was_counted(metric, match_sums(plan, progress, metric.purpose, plan.matches[0]))
    ]


def metrics_of(plan: Plan, progress: Progress) -> list[Metric]:
    """Ours and the user's."""
    return _our_metrics(plan, progress) + own_metrics(plan, progress)


def _subjects(plan: Plan, match: Match, metrics: list[Metric]) -> list[tuple[Metric, int]]:
    """Each metric that applies, and those that are each bot's once for each bot."""
    entrants = range(len(plan.line_ups[0].bots))
    return [
        (metric, entrant)
        for metric in metrics
        if not metric.needs_target or both_have_targets(plan, match)
        for entrant in (entrants if metric.is_each_bots else [0])
    ]


def all_effects(plan: Plan, progress: Progress) -> Iterator[tuple[Match, Effect]]:
    """Every effect of each variant. Their intervals hold together."""
    ours = _our_metrics(plan, progress)
    subjects = [
        (match, *subject)
        for match in plan.variant_matches
        # One variant's games must not change how another is judged.
        for own in [own_metrics(plan, progress, (plan.base_of(match), match))]
        for subject in _subjects(plan, match, ours + own)
    ]
    together = differences.adjusted(plan.options.confidence, len(subjects))
    for match, metric, entrant in subjects:
        base, variant = (
            Reading(metric, match_sums(plan, progress, metric.purpose, each), each.rules, entrant)
            for each in (plan.base_of(match), match)
        )
        paired = match.rules.players == plan.rules.players
        yield match, effect_of(base, variant, paired, plan.options, together)
