"""Words the phrases that a comparison's tables, sentences and charts share."""

from collections.abc import Iterable, Sequence

from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.report.effect_rows import EffectRow
from omi_sim.game.rules import Rules
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import PANELLISTS
from omi_sim.render.layout import amount, listed, number

MIXED = "mixed tables"  # where the main line-up plays
AS_A_SHARE = "the reverse as a share of the target"
AT_MIXED_TABLES = f"the reverse at {MIXED}"
_ROUND_FROM = 10  # A range or a percentage of this size or more is shown without decimals.


def skill_bots(plan: ComparePlan) -> list[str]:
    """Returns the labels of the stronger and the weaker bot that measure skill."""
    return plan.labels(plan.line_ups[plan.number_of("skill")])


def whom(plan: ComparePlan, line_ups: Iterable[str]) -> str:
    """Names the players of some panel line-ups, such as "counter among greedy and random"."""
    labels = dict(zip(("stronger", "weaker"), skill_bots(plan), strict=True))
    companies: dict[str, list[str]] = {}
    for panellists in (PANELLISTS[name] for name in line_ups):
        company = companies.setdefault(panellists.player.format(**labels), [])
        company += filter(None, [panellists.among.format(**labels)])
    return ", and ".join(
        f"{player} among {listed(dict.fromkeys(company))}" if company else player
        for player, company in companies.items()
    )


def on_pairing(base: Rules, variants: Sequence[Rules]) -> list[str]:
    """Returns a clause on variants that cannot be played on the base's shuffles, if any."""
    others = [rules for rules in variants if rules.seating != base.seating]
    size = "at another table size" if len(variants) == 1 else "at other table sizes"
    where = (
        size if any(x.players != base.players for x in others) else "with another number of sides"
    )
    rates = ", nor win rates compared" if any(x.sides != base.sides for x in others) else ""
    return [f"games {where} cannot be paired{rates}"] if others else []


def at_equal_length(target: int) -> str:
    """Returns the words that mark a figure at equal length, which always name its target."""
    return f"at equal length (target {target:,})"


def direction(metric: Metric, has_fallen: bool) -> str:
    """Words a rise or a fall of a metric, such as "games are shorter"."""
    assert metric.wording.directions
    return metric.wording.directions[has_fallen]


def depends(metric: Metric, ways: str) -> str:
    return f"the change in {metric.wording.label} depends on the players: {ways}"


def _size(metric: Metric, row: EffectRow) -> float | None:
    if row.difference is None or not (metric.is_rate or row.base):
        return None
    return 100 * row.difference / (1 if metric.is_rate else abs(row.base or 1))


def size(metric: Metric, rows: Iterable[EffectRow]) -> str:
    """Formats a change, or the range of several: in points for a rate, and otherwise in percent."""
    sizes = sorted(each for row in rows if (each := _size(metric, row)) is not None)
    is_long = len(sizes) > 1 or not metric.is_rate
    places = 0 if is_long and max(map(abs, sizes), default=0) >= _ROUND_FROM else 1
    unit = "" if metric.is_rate else "%"
    ends = (number(each, places, "+") + unit for each in sizes[:1] + sizes[-1:])
    return " to ".join(dict.fromkeys(ends))


def from_to(metric: Metric, *values: float | None) -> str:
    """Formats a metric's values, such as "6.58 to 4.90 hands"."""
    return " to ".join(amount(metric.wording, value, 1) for value in values) + metric.wording.unit


def capitalised(text: str) -> str:
    """Capitalises the first letter. Unlike `str.capitalize`, it leaves the rest alone."""
    return text[:1].upper() + text[1:]


def sentences(opening: str, clauses: list[str]) -> str:
    """Joins the first clause to the opening, and makes each other clause a sentence."""
    first, *rest = clauses or ["nothing can be told yet"]
    return " ".join([f"{opening}: {first}.", *(f"{capitalised(x)}." for x in rest)])
