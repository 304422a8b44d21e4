"""The words that a comparison's tables, sentences and charts share."""

from collections.abc import Iterable

from omi_sim.commands.compare.report.effect_rows import EffectRow
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import PANELLISTS
from omi_sim.render.layout import amount, listed, number
from omi_sim.runs.plan import Match, Plan

MIXED = "mixed tables"  # where the main line-up plays
_ROUND_FROM = 10  # from here, a range or a percentage needs no decimal


def skill_bots(plan: Plan) -> list[str]:
    """The labels of the stronger and the weaker."""
    return plan.labels(next(each for each in plan.line_ups if each.purpose == "skill"))


def whom(plan: Plan, line_ups: Iterable[str]) -> str:
    """Who plays in these of the panel's line-ups, such as "counter among greedy and random"."""
    labels = dict(zip(("stronger", "weaker"), skill_bots(plan), strict=True))
    companies: dict[str, list[str]] = {}
    for panellists in (PANELLISTS[name] for name in line_ups):
        company = companies.setdefault(panellists.player.format(**labels), [])
        company += filter(None, [panellists.among.format(**labels)])
    return ", and ".join(
        f"{player} among {listed(dict.fromkeys(company))}" if company else player
        for player, company in companies.items()
    )


def at_equal_length(target: int) -> str:
    """Every such figure names the target that it was played to."""
    return f"at equal length (target {target:,})"


def match_words(match: Match) -> str:
    """A set of rules, as reports name it."""
    return match.name + f" {at_equal_length(match.rules.target)}" * match.length_matched


def _size(metric: Metric, row: EffectRow) -> float | None:
    if row.difference is None or not (metric.is_rate or row.base):
        return None
    return 100 * row.difference / (1 if metric.is_rate else abs(row.base or 1))


def size(metric: Metric, rows: Iterable[EffectRow]) -> str:
    """A change, or the least and most of several: in points for a rate, else as a percentage."""
    sizes = sorted(each for row in rows if (each := _size(metric, row)) is not None)
    is_long = len(sizes) > 1 or not metric.is_rate
    places = 0 if is_long and max(map(abs, sizes), default=0) >= _ROUND_FROM else 1
    ends = (
        number(each, places, "+") + "%" * (not metric.is_rate) for each in sizes[:1] + sizes[-1:]
    )
    return " to ".join(dict.fromkeys(ends))


def from_to(metric: Metric, *values: float | None) -> str:
    """Such as "6.58 to 4.90 hands"."""
    return " to ".join(amount(metric.wording, value, 1) for value in values) + metric.wording.unit


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest alone."""
    return text[:1].upper() + text[1:]
