"""A comparison's tables, for the terminal."""

from collections.abc import Iterator

from omi_sim.game.rules import Rules, setting_text
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.standard import LENGTH
from omi_sim.report.tables.comparison import ComparisonTables, EffectRow, OfMatch
from omi_sim.report.tables.effects import Effects, detailed_variants, row_for
from omi_sim.report.tables.match import Measured
from omi_sim.report.terminal import layout, match_text
from omi_sim.report.terminal.layout import TextTable, amount
from omi_sim.runs.plan import BASE, Plan, Variant

_MARKS = {"higher": "+", "lower": "-", "equivalent": "=", "inconclusive": "?"}
_KEY = "Against the base: + higher, - lower, = equivalent, ? inconclusive; * has a note."


def _effects_table(effects: Effects, rules: Rules, rows: list[EffectRow]) -> TextTable:
    notes = list(dict.fromkeys(row.note for row in rows if row.note))
    lines = []
    for row in rows:
        wording = effects.metric(row).wording
        scale = 100 if wording.percent else 1
        lines.append(
            [
                effects.subject(row),
                amount(wording, row.base),
                amount(wording, row.value),
                layout.number(row.difference and scale * row.difference, 2, "+"),
                layout.span(row.low, row.high, scale, sign="+"),
                layout.number(row.tolerance and scale * row.tolerance, 2),
                row.verdict + (f" [{notes.index(row.note) + 1}]" if row.note else ""),
            ]
        )
    header = ["metric", "base", "variant", "change", "interval", "tolerance", "verdict"]
    title = f"{rows[0].title}, " + (
        f"hands={rules.hands}" if rules.hands else f"target {rules.target:,}"
    )
    footnotes = [f"[{number}] {note}" for number, note in enumerate(notes, 1)]
    return TextTable(title, header, lines, "<>>>>><", footnotes)


def _cell(rows: list[EffectRow], metric: Metric, is_base: bool) -> str:
    row = row_for(metric, rows)
    if row is None:
        return layout.UNDEFINED
    noted = "*" * (row.note not in (None, "not paired"))
    return (
        f"{noted}{amount(metric.wording, row.value, 1)} {' ' if is_base else _MARKS[row.verdict]}"
    )


def _curve(
    base: Rules, variants: list[Variant], effects: Effects, matched: bool, title: str
) -> TextTable:
    shown = [m for m in effects.ranked if m.wording.heading and not m.is_each_bots]
    lines = [
        [
            variant.name + " (base)" * (variant.rules == base),
            layout.UNDEFINED if variant.rules.hands else f"{rows[0].target:,}",
            *(_cell(rows, metric, variant.rules == base) for metric in shown),
        ]
        for variant in variants
        if (rows := effects.of(variant, matched))
    ]
    header = ["", "target", *(metric.wording.heading for metric in shown)]
    return TextTable(f"Curve{title}", header, lines, "<>")


def _grids(
    base: Rules, variants: list[Variant], effects: Effects, matched: bool, title: str
) -> Iterator[TextTable | str]:
    down, across = variants[0].varied
    columns = list(dict.fromkeys(variant.varied[across] for variant in variants))
    for metric in effects.ranked:
        if not metric.wording.in_grids or (matched and metric is LENGTH):
            continue
        lines: dict[str, list[str]] = {}
        for variant in variants:
            rows = effects.of(variant, matched)
            cells = lines.setdefault(f"{down}={setting_text(variant.varied[down])}", [])
            cells.append(_cell(rows, metric, variant.rules == base))
        header = [f"{across}:", *map(setting_text, columns)]
        body = [[name, *cells] for name, cells in lines.items()]
        yield TextTable(f"Grid of {metric.wording.label}{title}", header, body, "<>")


def _curves(base: Rules, variants: list[Variant], effects: Effects) -> Iterator[TextTable | str]:
    forms = {False: ", as given"}
    if any(variant.matching == "matched" for variant in variants):
        forms[True] = ", at equal length"
    for matched, title in forms.items():
        if len(variants[0].varied) == 2:
            yield from _grids(base, variants, effects, matched, title)
        else:
            yield _curve(base, variants, effects, matched, title)
    yield f"{_KEY} effects.csv has every metric, with its interval and note."


def _title(row: Measured) -> str:
    assert isinstance(row, OfMatch)
    return row.title


def _side_by_side(plan: Plan, rows: ComparisonTables) -> Iterator[TextTable | str]:
    shown = {BASE, *(variant.name for variant in detailed_variants(plan))}
    bots = list(dict.fromkeys(row.bot for row in rows.distributions))
    summaries = [row for row in rows.distributions if row.variant in shown]
    summaries.sort(key=lambda row: bots.index(row.bot))
    # The target has no bearing on a single hand, so the matched forms would only repeat.
    yield match_text.distribution(
        "points_per_hand",
        [row for row in summaries if not row.length_matched],
        rows.histograms,
        lambda row: [row.bot or "", _title(row)],
        ["", ""],
    )
    yield match_text.distribution(
        "hands_per_game", summaries, rows.histograms, lambda row: [_title(row)], [""]
    )


def sections(plan: Plan, effects: Effects, rows: ComparisonTables) -> Iterator[TextTable | str]:
    """The tables that follow the findings."""
    if varied := [variant for variant in plan.variants if variant.varied]:
        yield from _curves(plan.rules, varied, effects)
    for variant in detailed_variants(plan):
        yield from (
            _effects_table(effects, match.rules, effects.of(variant, match.length_matched))
            for match in variant.matches
        )
        own = [row for row in rows.standings if row.title == variant.name]
        if "house" in match_text.source_labels(own):
            yield match_text.point_sources(own, f" with {variant.name}")
    yield from _side_by_side(plan, rows)
