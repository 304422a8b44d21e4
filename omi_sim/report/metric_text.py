"""How metrics are named and written for people."""

from omi_sim.report import layout
from omi_sim.report.rows import Row
from omi_sim.runs.plan import Variant

Effects = dict[tuple[str, bool], list[Row]]

METRIC_NAMES = {
    "win_rate": "win rate",
    "points_per_hand": "points per hand",
    "hands_per_game": "hands per game",
    "margin": "winning margin",
    "lead_changes": "lead changes",
    "comeback_rate": "comebacks",
    "first_lead_advantage": "first-lead advantage",
    "sweep_rate": "sweeps",
    "unfinished_rate": "unfinished games",
    "skill": "skill",
}
_PLAIN_NUMBERS = ("points_per_hand", "hands_per_game", "lead_changes")


def subject(row: Row) -> str:
    """What an effect's row is about."""
    name = METRIC_NAMES[row["metric"]]
    return name if row["bot"] is None else f"{name} of {row['bot']}"


def scale_of(metric: str) -> int:
    """100 for a metric that is shown as a percentage."""
    return 1 if metric in _PLAIN_NUMBERS else 100


def amount(metric: str, value: float | None, places: int = 2) -> str:
    """A metric's value, with its unit."""
    return layout.number(value, 2) if metric in _PLAIN_NUMBERS else layout.percent(value, places)


def match_title(row: Row) -> str:
    """The name of the rules that a row is about."""
    return str(row["variant"]) + " (length-matched)" * bool(row["length_matched"])


def by_match(rows: list[Row]) -> Effects:
    """Rows grouped by variant and whether it is length-matched."""
    groups: Effects = {}
    for row in rows:
        groups.setdefault((row["variant"], row["length_matched"]), []).append(row)
    return groups


def variant_rows(effects: Effects, variant: Variant, matched: bool) -> list[Row] | None:
    """A variant that is already as long as the base stands for its own matched form."""
    return effects.get((variant.name, matched and variant.matching != "same"))
