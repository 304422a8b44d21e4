"""A comparison's numbers, put into plain sentences."""

from collections.abc import Callable, Sequence

from omi_sim.report.metric_text import (
    METRIC_NAMES,
    Effects,
    amount,
    by_match,
    subject,
    variant_rows,
)
from omi_sim.report.rows import Row
from omi_sim.runs.plan import Plan, Variant
from omi_sim.stats.length_search import LENGTH_PROMISED

MOST_DETAILED = 2  # beyond this, the variants of a curve are summed up together
_MOST_BOTS_NAMED = 2
_MOST_RANGES = 5
_MANY_UNFINISHED = 0.01
_DIRECTIONS = {
    "hands_per_game": ("games are longer", "games are shorter"),
    "skill": ("skill counts for more", "skill counts for less"),
    "margin": ("wins are by a wider margin", "finishes are closer"),
    "lead_changes": ("the lead changes more often", "the lead changes less often"),
    "comeback_rate": ("comebacks are commoner", "comebacks are rarer"),
    "first_lead_advantage": ("leading first is worth more", "leading first is worth less"),
    "sweep_rate": ("sweeps are commoner", "sweeps are rarer"),
}
_NO_MATCH = {
    "same": "Its games are already as long as the base game's, so it needs no length matching.",
    "impossible": "No target brings its length within 2% of the base game's with games that end.",
    "only_target": "Only the target differs, so there is no length to match.",
}


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _change(row: Row) -> str:
    ends = (
        f"from {amount(row['metric'], row['base'], 1)} to {amount(row['metric'], row['value'], 1)}"
    )
    if row["metric"] == "win_rate":
        return f"{row['bot']} wins {'more' if row['verdict'] == 'higher' else 'less'} ({ends})"
    unit = {"hands_per_game": " hands", "margin": " of the target"}.get(row["metric"], "")
    return f"{_DIRECTIONS[row['metric']][row['verdict'] == 'lower']} ({ends}{unit})"


def _changes(rows: list[Row]) -> list[str]:
    changed = [row for row in rows if row["verdict"] in ("higher", "lower")]
    of_table = [row for metric in _DIRECTIONS for row in changed if row["metric"] == metric]
    of_bots = [row for row in changed if row["metric"] == "win_rate"]
    of_bots.sort(key=lambda row: -abs(row["difference"]))
    changes = [_change(row) for row in [*of_table, *of_bots[:_MOST_BOTS_NAMED]]]
    points = {row["verdict"] for row in changed if row["metric"] == "points_per_hand"}
    if points:
        changes.append(f"points per hand are {points.pop() if len(points) == 1 else 'shared anew'}")
    return changes


def _metrics_with(rows: list[Row], verdicts: set[str]) -> list[str]:
    """The metrics for which these are all the verdicts, over all bots."""
    return [
        name + "s" * (metric == "win_rate")
        for metric, name in METRIC_NAMES.items()
        if {row["verdict"] for row in rows if row["metric"] == metric} == verdicts
    ]


def _on_match(opening: str, rows: list[Row], summary: Row, base: Row) -> list[str]:
    unfinished = max(each["unfinished"] / max(each["games"], 1) for each in (summary, base))
    if unfinished > _MANY_UNFINISHED:
        whose = " under the base rules" * (summary["unfinished"] < base["unfinished"])
        return [
            f"{opening}, {unfinished:.1%} of games do not end{whose}, which distorts every figure "
            "about winning or length."
        ]
    distorted = [subject(row) for row in rows if row["unfinished"] > _MANY_UNFINISHED]
    rows = [row for row in rows if row["unfinished"] <= _MANY_UNFINISHED]
    sentences = [f"{opening}, {_listed(_changes(rows)) or 'no change shows'}."]
    if same := _metrics_with(rows, {"equivalent"}):
        sentences.append(f"No practical change in {_listed(same)}.")
    compared = [row for row in rows if row["paired"] or row["metric"] != "win_rate"]
    unclear = _metrics_with(compared, {"inconclusive"})
    if unclear := unclear + _metrics_with(compared, {"inconclusive", "equivalent"}):
        sentences.append(f"Too few games to tell for {_listed(unclear)}.")
    if distorted:
        sentences.append(f"Games that do not end distort {_listed(distorted)}.")
    skill = next((row for row in rows if row["metric"] == "skill" and row["length_matched"]), None)
    if skill and abs(skill["length_gap"]) > LENGTH_PROMISED:
        side = "longer" if skill["length_gap"] > 0 else "shorter"
        sentences.append(
            f"The games that measure skill are still {abs(skill['length_gap']):.0%} {side}."
        )
    if summary["ranking_changed"]:
        sentences.append(f"The bots' ranking changes, to {summary['ranking']}.")
    elif summary["ranking"] != base["ranking"]:
        sentences.append("The bots' order differs, but no swap is significant.")
    return sentences


def _on_variant(variant: Variant, effects: Effects, summaries: list[Row]) -> list[str]:
    own = by_match(summaries)
    given = effects[variant.name, False]
    if own[variant.name, False][0]["rules"] == summaries[0]["rules"]:
        return [f"{variant.name} is the same as the base rules, so nothing changes."]
    sentences = _on_match(f"With {variant.name}", given, own[variant.name, False][0], summaries[0])
    if not given[0]["paired"]:
        sentences.append(
            "With another number of players, games cannot be paired, and win rates cannot be "
            "compared because par differs."
        )
    if variant.matching != "matched":
        return [" ".join([*sentences, _NO_MATCH.get(variant.matching, "")]).strip()]
    matched = effects[variant.name, True]
    opening = f"With {variant.name} at equal length (target {variant.matched_target:,})"
    # Matching is to within 2%, so a verdict on the length that is left would say nothing new.
    rest = [row for row in matched if row["metric"] != "hands_per_game"]
    at_equal_length = _on_match(opening, rest, own[variant.name, True][0], summaries[0])
    reversed_ = [
        f"{subject(before)} ({before['verdict']} as given, {after['verdict']} at equal length)"
        for before, after in zip(given, matched, strict=True)
        if {before["verdict"], after["verdict"]} == {"higher", "lower"} and after in rest
    ]
    if reversed_:
        at_equal_length.append(f"The verdict reverses for {_listed(reversed_)}.")
    return [" ".join(sentences), " ".join(at_equal_length)]


def _ranges(rows: list[Row]) -> list[str]:
    """The least and the most of each figure that some setting changes."""
    by_subject: dict[str, list[Row]] = {}
    order = [*_DIRECTIONS, *METRIC_NAMES]
    for row in sorted(rows, key=lambda row: order.index(row["metric"])):
        if row["value"] is not None:
            by_subject.setdefault(subject(row), []).append(row)
    ranges = []
    for name, own in by_subject.items():
        if any(row["verdict"] in ("higher", "lower") for row in own):
            ends = min(own, key=lambda row: row["value"]), max(own, key=lambda row: row["value"])
            least, most = (
                f"{amount(row['metric'], row['value'], 1)} ({row['variant']})" for row in ends
            )
            ranges.append(f"{name} from {least} to {most}")
    more = len(ranges) - _MOST_RANGES
    return ranges[:_MOST_RANGES] + [f"and {more} more"] * (more > 0)


def _on_curve(variants: list[Variant], effects: Effects, summaries: list[Row]) -> list[str]:
    names = {variant.name for variant in variants}
    rows, matched = (
        [
            row
            for variant in variants
            for row in variant_rows(effects, variant, form) or []
            if row["unfinished"] <= _MANY_UNFINISHED
            and not (form and row["metric"] == "hands_per_game")
        ]
        for form in (False, True)
    )
    opening = f"Over {len(variants)} settings of {_listed(list(variants[0].varied))}"
    moves = "; ".join(_ranges(rows))
    sentences = [f"{opening}, these move: {moves}." if moves else f"{opening}, no change shows."]
    if any(row["length_matched"] for row in matched):
        sentences.append(f"At equal length: {'; '.join(_ranges(matched)) or 'no change shows'}.")
    distorted = [
        v.name
        for v in variants
        if any(row["unfinished"] > _MANY_UNFINISHED for row in effects[v.name, False])
    ]
    if distorted:
        sentences.append(
            f"That leaves out the figures of games that do not end, with {'; '.join(distorted)}."
        )
    elif same := _metrics_with(rows, {"equivalent"}):
        sentences.append(f"No practical change in {_listed(same)}.")
    if not all(row["paired"] for row in rows):
        sentences.append("Other table sizes cannot be paired, nor their win rates compared.")
    remarks: dict[str, Callable[[Row], object]] = {
        "The bots' ranking changes with": lambda row: row["ranking_changed"],
        "No target restores the length with": lambda row: row["matching"] == "impossible",
    }
    for remark, applies in remarks.items():
        if where := [
            row["variant"] for row in summaries if row["variant"] in names and applies(row)
        ]:
            sentences.append(f"{remark} {'; '.join(dict.fromkeys(where))}.")
    return [" ".join(sentences)]


def detailed_variants(plan: Plan) -> list[Variant]:
    """Those that get sentences and a table of their own."""
    few = sum(bool(variant.varied) for variant in plan.variants) <= MOST_DETAILED
    return [variant for variant in plan.variants if few or not variant.varied]


def findings_on(plan: Plan, effects: list[Row], summaries: list[Row]) -> list[str]:
    """Paragraphs on what changed and what did not."""
    if not summaries[0]["games"]:
        return ["No game has been played yet."]
    detailed, grouped = detailed_variants(plan), by_match(effects)
    paragraphs = [text for variant in detailed for text in _on_variant(variant, grouped, summaries)]
    rest = [variant for variant in plan.variants if variant not in detailed]
    return paragraphs + (_on_curve(rest, grouped, summaries) if rest else [])
