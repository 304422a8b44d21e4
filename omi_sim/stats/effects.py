"""What a variant changes: each metric of `effects` under the base rules and under the variant."""

from collections.abc import Iterator, Sequence

from omi_sim.metrics.definition import Metric
from omi_sim.metrics.own import own_metric, tally_of
from omi_sim.metrics.standard import METRICS
from omi_sim.runs.plan import Match, Plan
from omi_sim.runs.progress import Progress
from omi_sim.stats import differences
from omi_sim.stats.readings import (
    Effect,
    Reading,
    both_have_targets,
    effect_of,
    match_sums,
    was_counted,
)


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
