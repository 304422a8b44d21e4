"""What a variant changes: each metric under the base rules and under the variant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from omi_sim.engine.step import has_target
from omi_sim.game.rules import Rules
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.own import own_metric, tally_of
from omi_sim.metrics.standard import METRICS
from omi_sim.runs.plan import Match, Options, Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.tallies.measures import in_base
from omi_sim.stats import differences, intervals
from omi_sim.stats.differences import Difference
from omi_sim.stats.intervals import Estimate, Ratio
from omi_sim.stats.matches import MatchSums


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


def match_sums(plan: Plan, progress: Progress, purpose: str, match: Match) -> MatchSums:
    """The sums of a match, in the line-up that played it for this purpose."""
    for line_up, done in zip(plan.line_ups, progress.line_ups, strict=True):
        if line_up.purpose == purpose and line_up.players == match.rules.players:
            return MatchSums(done.tally, line_up.place_of[match.title], len(line_up.bots))
    raise LookupError(match.name)


@dataclass(frozen=True)
class _Reading:
    """A metric in one match: `ratio * scale + shift`."""

    metric: Metric
    match: MatchSums
    key: int
    rules: Rules

    @property
    def scale(self) -> float:
        return self.metric.scale(self.rules)

    @property
    def shift(self) -> float:
        return float(-self.metric.par(self.rules) * Fraction(self.scale))

    @property
    def ratio(self) -> Ratio:
        return Ratio(self.match.sums(self.metric.tally)[self.key], *self.metric.measures)

    def estimate(self, confidence: float) -> Estimate:
        return intervals.estimate(self.ratio, self.metric.is_rate, confidence).scaled(
            self.scale, self.shift
        )

    @property
    def length(self) -> float:
        return self.match.games.total("hands") / max(self.match.games.total("games"), 1)

    @property
    def unfinished(self) -> float:
        return self.match.games.total("unfinished") / max(self.match.games.total("games"), 1)


def _covariance(base: _Reading, variant: _Reading) -> float:
    metric = base.metric
    shared = variant.match.sums(f"paired_{metric.tally}")[base.key]
    names = *metric.measures, *map(in_base, metric.measures)
    return intervals.covariance(variant.ratio, base.ratio, shared, names)


def _difference(base: _Reading, variant: _Reading, paired: bool, confidence: float) -> Estimate:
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


def own_metrics(plan: Plan, progress: Progress, among: Sequence[Match] = ()) -> list[Metric]:
    """The user's. Whether each is a rate goes by these matches, or else by all."""
    matches = (among or plan.matches) if plan.metrics else ()
    played = [match_sums(plan, progress, "main", match) for match in matches]
    return [
        own_metric(
            label, not any(each.sums(tally_of(label))[0].total("no_share") for each in played)
        )
        for label in (metric.label for metric in plan.metrics)
    ]


def _our_metrics(plan: Plan, progress: Progress) -> list[Metric]:
    """Without any whose measures a run from an older version never counted."""
    base = plan.matches[0]
    return [
        metric
        for metric in METRICS
        if any(line_up.purpose == metric.purpose for line_up in plan.line_ups)
        and match_sums(plan, progress, metric.purpose, base)
        .sums(metric.tally)[0]
        .has(*metric.measures)
    ]


def metrics_of(plan: Plan, progress: Progress) -> list[Metric]:
    """Ours and the user's."""
    return _our_metrics(plan, progress) + own_metrics(plan, progress)


def both_have_targets(plan: Plan, match: Match) -> bool:
    """Whether the base's games and the match's are played to a target."""
    return has_target(plan.rules.as_view()) and has_target(match.rules.as_view())


def _subjects(plan: Plan, match: Match, metrics: list[Metric]) -> list[tuple[Metric, int | None]]:
    """Each metric that applies, and those that are each bot's once for each bot."""
    entrants = range(len(plan.line_ups[0].bots))
    return [
        (metric, entrant)
        for metric in metrics
        if not metric.needs_target or both_have_targets(plan, match)
        for entrant in (entrants if metric.is_each_bots else [None])
    ]


def all_effects(plan: Plan, progress: Progress) -> Iterator[tuple[Match, Effect]]:
    """Every effect of each variant."""
    confidence, (standard, *matches) = plan.options.confidence, plan.matches
    ours = _our_metrics(plan, progress)
    # One variant's games must not change how another is judged.
    by_match = [
        (match, _subjects(plan, match, ours + own_metrics(plan, progress, (standard, match))))
        for match in matches
    ]
    together = differences.adjusted(confidence, sum(len(subjects) for _, subjects in by_match))
    for match, subjects in by_match:
        paired = match.rules.players == plan.rules.players
        for metric, entrant in subjects:
            base, variant = (
                _Reading(
                    metric,
                    match_sums(plan, progress, metric.purpose, each),
                    entrant or 0,
                    each.rules,
                )
                for each in (standard, match)
            )
            before = base.estimate(confidence)
            effect = Effect(
                metric,
                entrant,
                before,
                variant.estimate(confidence),
                _difference(base, variant, paired, together),
                _tolerance(metric, before, plan.options),
                paired,
                max(base.unfinished, variant.unfinished),
                variant.length / base.length - 1 if base.length else 0.0,
            )
            yield match, effect
