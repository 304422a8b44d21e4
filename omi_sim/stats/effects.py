"""What a variant changes: each metric under the base rules and under the variant."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from omi_sim.game.rules import Rules
from omi_sim.runs.measures import in_base
from omi_sim.runs.plan import Match, Options, Plan
from omi_sim.runs.progress import Progress
from omi_sim.stats import differences, intervals
from omi_sim.stats.differences import Difference
from omi_sim.stats.intervals import Estimate, Ratio
from omi_sim.stats.matches import MatchSums


class Metric(NamedTuple):
    """A ratio of two measures of `table`, in the games played for `purpose`."""

    name: str
    table: str
    top: str
    bottom: str
    is_rate: bool
    purpose: str = "main"


METRICS = (
    Metric("win_rate", "entrants", "wins", "seats", True),
    Metric("points_per_hand", "entrants", "points", "hands", False),
    Metric("hands_per_game", "games", "hands", "games", False),
    Metric("margin", "games", "margin", "finished", False),
    Metric("lead_changes", "games", "lead_changes", "games", False),
    Metric("comeback_rate", "games", "comebacks", "finished", True),
    Metric("first_lead_advantage", "games", "seat_wins_1", "games", True, "first_lead"),
    Metric("sweep_rate", "games", "sweeps", "hands", True),
    Metric("unfinished_rate", "games", "unfinished", "games", True),
    Metric("skill", "entrants", "wins", "seats", True, "skill"),
)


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
    length_gap: float  # of the games behind this metric, as a share of the base length


def match_sums(plan: Plan, progress: Progress, purpose: str, match: Match) -> MatchSums:
    """The sums of a match, in the part that played it for this purpose."""
    for part, done in zip(plan.parts, progress.parts, strict=True):
        if part.purpose == purpose and part.players == match.rules.players:
            return MatchSums(done.tally, part.matches.index(match), len(part.bots))
    raise LookupError(match.name)


@dataclass(frozen=True)
class _Reading:
    """A metric in one match: `ratio * scale + shift`."""

    metric: Metric
    sums: MatchSums
    key: int
    rules: Rules

    @property
    def scale(self) -> float:
        if self.metric.name == "skill":
            return 1 / (1 - 1 / self.rules.players)
        return 1 / self.rules.target if self.metric.name == "margin" else 1.0

    @property
    def shift(self) -> float:
        is_above_par = self.metric.name in ("skill", "first_lead_advantage")
        return -self.scale / self.rules.players if is_above_par else 0.0

    @property
    def ratio(self) -> Ratio:
        sums = self.sums.table(self.metric.table)[self.key]
        return Ratio(sums, self.metric.top, self.metric.bottom)

    def estimate(self, confidence: float) -> Estimate:
        method = intervals.rate if self.metric.is_rate else intervals.mean
        return method(self.ratio, confidence).scaled(self.scale, self.shift)

    @property
    def length(self) -> float:
        return self.sums.games.total("hands") / max(self.sums.games.total("games"), 1)

    @property
    def unfinished(self) -> float:
        return self.sums.games.total("unfinished") / max(self.sums.games.total("games"), 1)


def _covariance(base: _Reading, variant: _Reading) -> float:
    metric = base.metric
    shared = variant.sums.table(f"paired_{metric.table}")[base.key]
    names = metric.top, metric.bottom, in_base(metric.top), in_base(metric.bottom)
    return intervals.covariance(variant.ratio, base.ratio, shared, names)


def _difference(base: _Reading, variant: _Reading, paired: bool, confidence: float) -> Estimate:
    if not (base.ratio.defined and variant.ratio.defined):
        return Estimate(None)
    if base.metric.name == "win_rate" and not paired:  # par itself differs
        return Estimate(None)
    covariance = _covariance(base, variant) if paired else 0.0
    difference = Difference(variant.ratio, base.ratio, covariance, (variant.scale, base.scale))
    method = differences.rate_difference if base.metric.is_rate else differences.mean_difference
    return method(difference, confidence).scaled(1, variant.shift - base.shift)


def _tolerance(metric: Metric, base: Estimate, options: Options) -> float | None:
    if metric.is_rate:
        return options.rate_tolerance
    return None if base.value is None else options.relative_tolerance * abs(base.value)


def _subjects(plan: Plan) -> list[tuple[Metric, int | None]]:
    """Each metric, and those that are each bot's once for each bot."""
    return [
        (metric, entrant)
        for metric in METRICS
        for entrant in (
            range(len(plan.parts[0].bots))
            if (metric.table, metric.purpose) == ("entrants", "main")
            else [None]
        )
    ]


def comparisons(plan: Plan) -> int:
    """How many intervals must hold together."""
    return len(_subjects(plan)) * (len(plan.matches) - 1)


def effects_of(plan: Plan, progress: Progress, match: Match) -> Iterator[Effect]:
    """Every effect of one variant."""
    confidence = plan.options.confidence
    paired = match.rules.players == plan.rules.players
    for metric, entrant in _subjects(plan):
        base, variant = (
            _Reading(
                metric, match_sums(plan, progress, metric.purpose, each), entrant or 0, each.rules
            )
            for each in (plan.matches[0], match)
        )
        before = base.estimate(confidence)
        yield Effect(
            metric,
            entrant,
            before,
            variant.estimate(confidence),
            _difference(base, variant, paired, differences.adjusted(confidence, comparisons(plan))),
            _tolerance(metric, before, plan.options),
            paired,
            max(base.unfinished, variant.unfinished),
            variant.length / base.length - 1 if base.length else 0.0,
        )
