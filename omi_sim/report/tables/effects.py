"""Finds the rows of a comparison's `effects`, and the metric that each is about."""

from collections.abc import Iterable

from omi_sim.metrics.definition import Metric
from omi_sim.report.tables.comparison import EffectRow
from omi_sim.runs.plan import Plan, Variant

MOST_DETAILED = 2  # beyond this, the variants of a curve are summed up together


def detailed_variants(plan: Plan) -> list[Variant]:
    """Those that get sentences, a table and a chart of their own."""
    few = sum(bool(variant.varied) for variant in plan.variants) <= MOST_DETAILED
    return [variant for variant in plan.variants if few or not variant.varied]


class Effects:
    """The rows, by the rules that they are about. `metrics` are those that the run has."""

    def __init__(self, rows: Iterable[EffectRow], metrics: Iterable[Metric]) -> None:
        self.rows = list(rows)
        self.metrics = list(metrics)
        self.ranked = sorted(self.metrics, key=lambda metric: metric.wording.rank)
        self._by_name = {metric.name: metric for metric in self.metrics}
        self._by_match: dict[tuple[str, bool], list[EffectRow]] = {}
        for row in self.rows:
            self._by_match.setdefault((row.variant, row.length_matched), []).append(row)

    def of(self, variant: Variant, matched: bool) -> list[EffectRow]:
        """A variant that is already as long as the base stands for its own matched form."""
        return self._by_match.get((variant.name, matched and variant.matching != "same"), [])

    def metric(self, row: EffectRow) -> Metric:
        """The definition of the row's metric."""
        return self._by_name[row.metric]

    def subject(self, row: EffectRow) -> str:
        """What the row is about, in words."""
        label = self.metric(row).wording.label
        return label if row.bot is None else f"{label} of {row.bot}"


def row_for(metric: Metric, rows: Iterable[EffectRow]) -> EffectRow | None:
    """The first row about the metric, unless it does not apply to these rules."""
    return next((row for row in rows if row.metric == metric.name), None)
