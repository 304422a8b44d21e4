"""Words the phrases that a comparison's tables, sentences and charts share."""

from collections.abc import Iterable, Sequence

from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.report.effect_rows import EffectRow
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import PANEL_BY_NAME
from omi_sim.render.layout import UNDEFINED, amount, listed, number

MIXED = "mixed tables"  # where the main line-up plays
_ROUND_FROM = 10  # A percentage of this size or more is shown without decimals.


def skill_bots(plan: ComparePlan) -> list[str]:
    """Returns the labels of the stronger and the weaker bot that measure skill."""
    return plan.labels(plan.line_ups[plan.number_of("skill")])


def players(plan: ComparePlan, line_ups: Iterable[str]) -> str:
    """Names the players of some panel line-ups, such as "counter among greedy and random"."""
    labels = dict(zip(("stronger", "weaker"), skill_bots(plan), strict=True))
    opponents_of: dict[str, list[str]] = {}
    for line_up in (PANEL_BY_NAME[name] for name in line_ups):
        names = opponents_of.setdefault(line_up.player.format(**labels), [])
        names += filter(None, [line_up.among.format(**labels)])
    return ", and ".join(
        f"{player} among {listed(dict.fromkeys(names))}" if names else player
        for player, names in opponents_of.items()
    )


def at_equal_length(target: int) -> str:
    """Returns the words that mark a figure at equal length, which always name its target."""
    return f"at equal length (target {target:,})"


def opponents(plan: ComparePlan, line_ups: Iterable[str]) -> str:
    """Names the weaker players of some line-ups that measure skill."""
    _, weaker = skill_bots(plan)
    return listed(dict.fromkeys(PANEL_BY_NAME[x].among.format(weaker=weaker) for x in line_ups))


def direction(metric: Metric, has_fallen: bool) -> str:
    """Words a rise or a fall of a metric, such as "games are shorter"."""
    assert metric.wording.directions
    rise, fall = metric.wording.directions
    return fall if has_fallen else rise


def depends(metrics: Iterable[Metric]) -> str:
    return f"the effect on {listed(x.wording.label for x in metrics)} depends on who plays"


def size(metric: Metric, row: EffectRow | None) -> str:
    """Formats a change: in percentage points for a rate, and otherwise in percent of the base."""
    if row is None or row.difference is None or not (metric.is_rate or row.base):
        return UNDEFINED
    if metric.is_rate:
        return number(100 * row.difference, 1, "+")
    percent = 100 * row.difference / abs(row.base or 1)
    return number(percent, 1 if abs(percent) < _ROUND_FROM else 0, "+") + "%"


def from_to(metric: Metric, *values: float | None) -> str:
    """Formats a metric's values, such as "6.58 to 4.90 hands"."""
    return " to ".join(amount(metric.wording, value, 1) for value in values) + metric.wording.unit


def capitalised(text: str) -> str:
    """Capitalises the first letter. Unlike `str.capitalize`, it leaves the rest alone."""
    return text[:1].upper() + text[1:]


def sentence(opening: str, clauses: Sequence[str]) -> str:
    """Joins whole clauses. A comma before the "and" keeps the last two apart."""
    *others, last = clauses
    return f"{opening}, {''.join(f'{x}, ' for x in others)}{'and ' if others else ''}{last}."
