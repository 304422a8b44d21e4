"""A comparison's tables, for the terminal."""

from collections.abc import Iterator

from omi_sim.game.rules import Rules, setting_text
from omi_sim.report import layout, match_text
from omi_sim.report.findings import detailed_variants
from omi_sim.report.layout import Table
from omi_sim.report.metric_text import (
    Effects,
    amount,
    by_match,
    match_title,
    scale_of,
    subject,
    variant_rows,
)
from omi_sim.report.rows import Row, Rows
from omi_sim.runs.plan import BASE, Plan, Variant

_MARKS = {"higher": "+", "lower": "-", "equivalent": "=", "inconclusive": "?"}
_KEY = "Against the base: + higher, - lower, = equivalent, ? inconclusive; * has a note."
_CURVE_HEADINGS = {
    "hands_per_game": "hands",
    "skill": "skill",
    "margin": "margin",
    "lead_changes": "lead changes",
    "comeback_rate": "comebacks",
    "first_lead_advantage": "first lead",
    "unfinished_rate": "unfinished",
}


def _effects_table(rows: list[Row]) -> Table:
    notes = list(dict.fromkeys(row["note"] for row in rows if row["note"]))
    lines = []
    for row in rows:
        metric, scale = row["metric"], scale_of(row["metric"])
        lines.append(
            [
                subject(row),
                amount(metric, row["base"]),
                amount(metric, row["value"]),
                layout.number(row["difference"] and scale * row["difference"], 2, "+"),
                layout.span(row["low"], row["high"], scale, sign="+"),
                layout.number(row["tolerance"] and scale * row["tolerance"], 2),
                row["verdict"] + (f" [{notes.index(row['note']) + 1}]" if row["note"] else ""),
            ]
        )
    header = ["metric", "base", "variant", "change", "interval", "tolerance", "verdict"]
    title = f"{match_title(rows[0])}, target {rows[0]['target']:,}"
    footnotes = [f"[{number}] {note}" for number, note in enumerate(notes, 1)]
    return Table(title, header, lines, "<>>>>><", footnotes)


def _cell(rows: list[Row], metric: str) -> str:
    row = next(row for row in rows if row["metric"] == metric)
    noted = "*" * (row["note"] not in (None, "not paired"))
    return f"{noted}{amount(metric, row['value'], 1)} {_MARKS[row['verdict']]}"


def _curve(
    base: Rules, variants: list[Variant], effects: Effects, matched: bool, title: str
) -> Table:
    lines = [
        [
            variant.name + " (base)" * (variant.rules == base),
            f"{rows[0]['target']:,}",
            *(_cell(rows, name) for name in _CURVE_HEADINGS),
        ]
        for variant in variants
        if (rows := variant_rows(effects, variant, matched))
    ]
    return Table(f"Curve{title}", ["", "target", *_CURVE_HEADINGS.values()], lines, "<>")


def _grids(
    variants: list[Variant], effects: Effects, matched: bool, title: str
) -> Iterator[Table | str]:
    down, across = variants[0].varied
    columns = list(dict.fromkeys(variant.varied[across] for variant in variants))
    for metric in ("hands_per_game", "skill", "margin", "comeback_rate")[matched:]:
        lines: dict[str, list[str]] = {}
        for variant in variants:
            rows = variant_rows(effects, variant, matched)
            cells = lines.setdefault(f"{down}={setting_text(variant.varied[down])}", [])
            cells.append(_cell(rows, metric) if rows else layout.UNDEFINED)
        header = [f"{across}:", *map(setting_text, columns)]
        body = [[name, *cells] for name, cells in lines.items()]
        yield Table(
            f"Grid of {subject({'metric': metric, 'bot': None})}{title}", header, body, "<>"
        )


def _curves(base: Rules, variants: list[Variant], effects: Effects) -> Iterator[Table | str]:
    forms = {False: ", as given"}
    if any(variant.matching == "matched" for variant in variants):
        forms[True] = ", at equal length"
    for matched, title in forms.items():
        if len(variants[0].varied) == 2:
            yield from _grids(variants, effects, matched, title)
        else:
            yield _curve(base, variants, effects, matched, title)
    yield f"{_KEY} effects.csv has every metric, with its interval and note."


def _side_by_side(plan: Plan, rows: dict[str, Rows]) -> Iterator[Table | str]:
    shown = {BASE, *(variant.name for variant in detailed_variants(plan))}
    bots = list(dict.fromkeys(row["bot"] for row in rows["distributions"]))
    summaries = [row for row in rows["distributions"] if row["variant"] in shown]
    summaries.sort(key=lambda row: bots.index(row["bot"]))
    # The target has no bearing on a single hand, so the matched forms would only repeat.
    yield match_text.distribution(
        "points_per_hand",
        [row for row in summaries if not row["length_matched"]],
        rows["histograms"],
        lambda row: [row["bot"], match_title(row)],
        ["", ""],
    )
    yield match_text.distribution(
        "hands_per_game", summaries, rows["histograms"], lambda row: [match_title(row)], [""]
    )


def sections(plan: Plan, rows: dict[str, Rows]) -> Iterator[Table | str]:
    """The tables that follow the findings."""
    effects = by_match(rows["effects"])
    if varied := [variant for variant in plan.variants if variant.varied]:
        yield from _curves(plan.rules, varied, effects)
    for variant in detailed_variants(plan):
        yield from (_effects_table(effects[m.name, m.length_matched]) for m in variant.matches)
    yield from _side_by_side(plan, rows)
