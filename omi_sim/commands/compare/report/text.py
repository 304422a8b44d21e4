"""Builds a comparison's text tables: the answers that open it, and those that --detail adds."""

import textwrap
from collections.abc import Iterator, Sequence

from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.report import effect_rows, phrases
from omi_sim.commands.compare.report.effect_rows import Answer, EffectRow, Effects, Row, grouped
from omi_sim.commands.compare.report.tables import Compared
from omi_sim.commands.compare.variants import Variant
from omi_sim.game.rules import Rules, meaning_of, setting_text
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import FAIRNESS, NEW_STRATEGY, QUESTIONS, RELEARNING, Question
from omi_sim.metrics.standard import LENGTH, MARGIN, SKILL
from omi_sim.plugins.scoring import plugin_of
from omi_sim.render import layout, standings
from omi_sim.render.layout import Block, TextTable, amount, glossary_table, listed
from omi_sim.render.match_tables import Measured
from omi_sim.render.terms import Terms
from omi_sim.runs.plan import BASE, Match

_LONGEST_NAME = 20  # A longer name is split into lines at its commas.
_WITHOUT_DIRECTION = {"equivalent": "same", "inconclusive": "unclear", "depends": "depends"}
_MARKS = {"higher": "+", "lower": "-", "equivalent": "=", "inconclusive": "?"}
_KEY = "Against the base: + higher, - lower, = equivalent, ? inconclusive; * has a note."
_HEADING_WIDTH = 10
_VERDICTS = {
    "same, equivalent": "The whole interval of the change lies within the tolerance",
    "unclear, inconclusive": "The interval is too wide to say. That is no evidence of no change",
    "depends": "Two line-ups have different verdicts, and their intervals do not meet",
    "no end": "Over 1% of the games had no winner by max_hands, which distorts the figure",
}


def _changes_sides(row: EffectRow) -> bool:
    """Tells whether one of the base and the variant is surely above 0, and the other below."""
    lows, highs = (row.base_low or 0, row.value_low or 0), (row.base_high or 0, row.value_high or 0)
    return min(highs) < 0 < max(lows)


def _base_mark(variant: Variant, plan: ComparePlan) -> str:
    return " (base)" if variant.rules == plan.rules else ""


def _match_words(match: Match) -> str:
    form = f" {phrases.at_equal_length(match.rules.target)}" if match.length_matched else ""
    return match.name + form


def _word(question: Question, answer: Answer) -> str:
    verdict = answer.verdict
    if question is NEW_STRATEGY and verdict == "equivalent":
        return "no"
    if verdict in _WITHOUT_DIRECTION:
        return _WITHOUT_DIRECTION[verdict]
    if question is FAIRNESS:  # Leading can be a disadvantage, so compare distances from 0.
        row = answer.leading[0]
        if _changes_sides(row):
            return "reversed"
        return question.words[abs(row.value or 0) < abs(row.base or 0)]
    return question.words[verdict == "lower"]


def _answer_cell(compared: Compared, question: Question, variant: Variant, matched: bool) -> str:
    """Returns a cell with the verdict on one line and the size of the change below it."""
    if (metric := compared.asked.get(question)) is None:
        return "untested"
    answer = compared.answer(metric, variant, matched)
    if answer.quoted:
        return f"{_word(question, answer)}\n{phrases.size(metric, answer.quoted)}"
    if any(x.is_distorted for x in compared.panel.of(variant, matched) if x.metric == metric.name):
        return "no end"
    return "untested" if metric is RELEARNING else layout.UNDEFINED


def _base_level(compared: Compared, asked: Question, variants: list[Variant], matched: bool) -> str:
    metric = compared.asked.get(asked)
    if metric is None or metric is RELEARNING:
        return ""
    leading = (compared.answer(metric, variant, matched).leading for variant in variants)
    rows = max(leading, key=len)
    levels = sorted(row.base for row in rows if row.base is not None)
    if len(levels) > 1:
        return f"{100 * levels[0]:z.0f} to {layout.percent(levels[-1], 0)}"
    return phrases.from_to(metric, levels[0]) if levels else ""


def _forms(plan: ComparePlan) -> dict[bool, list[Variant]]:
    """Returns the variants to show as given (under False) and at equal length (under True).

    With --match-length, a variant is shown as given only if its length was not matched.
    """
    matched = [variant for variant in plan.variants if variant.matching == "matched"]
    if plan.options.match_length:
        given = [variant for variant in plan.variants if variant not in matched]
        return {form: variants for form, variants in ((True, matched), (False, given)) if variants}
    # A curve keeps the points that need no new target.
    shown = [v for v in plan.variants if v in matched or (v.varied and v.matching == "same")]
    return {False: list(plan.variants)} | ({True: shown} if matched else {})


def _name(variant: Variant, plan: ComparePlan, matched: bool) -> str:
    name = variant.name.replace(",", ",\n") if len(variant.name) > _LONGEST_NAME else variant.name
    target = f"\ntarget {variant.matched_target or variant.rules.target:,}" if matched else ""
    return name + _base_mark(variant, plan) + target


def _rows(compared: Compared) -> Iterator[Sequence[str] | str]:
    plan, forms = compared.plan, _forms(compared.plan)
    hands = plan.options.match_length
    for matched, variants in forms.items():
        if matched:
            yield "At equal length" + (f": {hands:g} hands at {phrases.MIXED}" if hands else "")
        elif len(forms) > 1:
            yield "As given"
        if hands or not matched:
            target = plan.base_target if matched else None
            levels = (_base_level(compared, question, variants, matched) for question in QUESTIONS)
            yield [BASE + (f"\ntarget {target:,}" if target else ""), *levels]
        for variant in variants:
            cells = (_answer_cell(compared, question, variant, matched) for question in QUESTIONS)
            yield [_name(variant, plan, matched), *cells]


def _legend(compared: Compared) -> Iterator[str]:
    plan = compared.plan

    def measured_by(metric: Metric) -> str:
        rows = [row for row in compared.panel.rows if row.metric == metric.name]
        return phrases.whom(plan, dict.fromkeys(x.line_up for x in Answer(metric, rows).leading))

    yield "The base's row has levels, and the others changes: in percentage points unless marked %."
    yield f"Skill is for {measured_by(SKILL)}, and the rest for {measured_by(LENGTH)}."
    if any(row.is_trained for row in compared.panel.rows):
        stronger, _ = phrases.skill_bots(plan)
        points = compared.terms.points
        yield f"They play each hand for its own {points}, and {stronger} checks them."
    if MARGIN in compared.asked.values():
        yield "Closeness here is the winner's margin as a share of the target."
    if True in _forms(plan):
        yield f"Lengths are matched at {phrases.MIXED}, so they can differ a little here."


def answer_table(compared: Compared) -> TextTable:
    """Returns the table of each variant's verdict and size of change on each question."""
    header = ["", *(question.name for question in QUESTIONS)]
    return TextTable("", header, list(_rows(compared)), "<", [" ".join(_legend(compared))])


def _effects_table(title: str, effects: Effects[Row], groups: dict[str, list[Row]]) -> TextTable:
    """Returns a table of effects. `groups` maps each heading to the rows under it."""
    notes = list(dict.fromkeys(row.note for rows in groups.values() for row in rows if row.note))

    def cells(row: Row) -> list[str]:
        wording = effects.metric(row).wording
        scale = 100 if wording.percent else 1
        return [
            effects.subject(row),
            row.verdict + (f" [{notes.index(row.note) + 1}]" if row.note else ""),
            layout.number(row.difference and scale * row.difference, 2, "+"),
            layout.span(row.low, row.high, scale, sign="+"),
            amount(wording, row.base),
            amount(wording, row.value),
            layout.number(row.tolerance and scale * row.tolerance, 2),
        ]

    lines = [line for heading, rows in groups.items() for line in (heading, *map(cells, rows))]
    header = ["metric", "verdict", "change", "interval", "base", "variant", "tolerance"]
    footnotes = [f"[{number}] {note}" for number, note in enumerate(notes, 1)]
    return TextTable(title, header, lines, "<<>", footnotes)


def _of_match(compared: Compared, variant: Variant, match: Match) -> Iterator[TextTable]:
    plan, effects, panel = compared.plan, compared.effects, compared.panel
    name = _match_words(match)
    rows = panel.of(variant, match.length_matched)
    groups = grouped(("For " + phrases.whom(plan, [row.line_up]), row) for row in rows)
    yield _effects_table(f"{name}: the panel", panel, groups)
    mixed = compared.mixed_rows(variant, match.length_matched)
    players = "For " + layout.listed(plan.labels(plan.line_ups[0]), most=6)
    yield _effects_table(f"{name}: the {phrases.MIXED}", effects, {players: mixed})


def _cell(rows: list[EffectRow], metric: Metric) -> str:
    if (row := effect_rows.row_for(metric, rows)) is None:
        return layout.UNDEFINED
    value = amount(metric.wording, row.value, 1)
    if row.is_of_the_base:
        return f"{value}  "
    star = "" if row.note in (None, "not paired") else "*"
    return f"{star}{value} {_MARKS[row.verdict]}"


def _target(variant: Variant, rows: list[EffectRow]) -> str:
    return f"{rows[0].target:,}" if rows and not variant.rules.hands else layout.UNDEFINED


def _curve(compared: Compared, matched: bool, form: str) -> TextTable:
    shown = [metric for metric in compared.effects.ranked if metric.wording.in_curves]
    lines = []
    for variant in compared.varied:
        if rows := compared.effects.of(variant, matched):
            name = variant.name + _base_mark(variant, compared.plan)
            lines.append([name, *(_cell(rows, metric) for metric in shown), _target(variant, rows)])
    labels = (metric.wording.label for metric in shown)
    headings = (textwrap.fill(label, _HEADING_WIDTH, break_long_words=False) for label in labels)
    return TextTable(f"Curve, {form}", ["", *headings, "target"], lines, "<>")


def _grid(title: str, variants: list[Variant], cells: Sequence[str]) -> TextTable:
    down, across = variants[0].varied
    names = (f"{down}={setting_text(variant.varied[down])}" for variant in variants)
    lines = grouped(zip(names, cells, strict=True))
    columns = dict.fromkeys(setting_text(variant.varied[across]) for variant in variants)
    return TextTable(title, [f"{across}:", *columns], [[x, *y] for x, y in lines.items()], "<>")


def _grids(compared: Compared, matched: bool, form: str) -> Iterator[TextTable]:
    variants = compared.varied
    rows = [compared.effects.of(variant, matched) for variant in variants]
    if matched:
        yield _grid(f"Grid of targets, {form}", variants, list(map(_target, variants, rows)))
    for metric in compared.effects.ranked:
        if metric.wording.in_grids and not (matched and metric is LENGTH):
            cells = [_cell(own, metric) for own in rows]
            yield _grid(f"Grid of {metric.wording.label}, {form}", variants, cells)


def _curves(compared: Compared) -> Iterator[Block]:
    forms = {False: "as given"}
    if any(variant.matching == "matched" for variant in compared.varied):
        forms[True] = "at equal length"
    for matched, form in forms.items():
        if len(compared.varied[0].varied) == 2:
            yield from _grids(compared, matched, form)
        else:
            yield _curve(compared, matched, form)
    skill, lead = (phrases.whom(compared.plan, [name]) for name in ("weaker", "equals"))
    yield (
        f"These are from the {phrases.MIXED}, with skill for {skill} and the first lead among "
        f"{lead}. {_KEY} effects.csv and panel.csv have every metric, with its interval and note."
    )


def _side_by_side(compared: Compared) -> Iterator[TextTable]:
    plan, bars = compared.plan, compared.histograms
    names = {match.title: _match_words(match) for match in plan.matches}

    def name(row: Measured) -> str:
        assert isinstance(row, effect_rows.OfMatch)
        return names[row.title]

    shown = {BASE, *(variant.name for variant in compared.detailed)}
    bots = list(dict.fromkeys(row.bot for row in compared.distributions))
    summaries = [row for row in compared.distributions if row.variant in shown]
    summaries.sort(key=lambda row: bots.index(row.bot))
    # The target has no bearing on a single hand, so the matched forms would only repeat.
    given = [row for row in summaries if not row.length_matched]
    yield standings.distribution(
        "points_per_hand", given, bars, lambda x: [x.bot or "", name(x)], compared.terms
    )
    yield standings.distribution(
        "hands_per_game", summaries, bars, lambda row: [name(row)], compared.terms
    )


def sections(compared: Compared) -> Iterator[Block]:
    """Yields the tables that follow the answer."""
    if compared.varied:
        yield from _curves(compared)
    for variant in compared.detailed:
        for match in variant.matches:
            yield from _of_match(compared, variant, match)
        own = [row for row in compared.standings if row.title == variant.name]
        if "house" in standings.source_labels(own) and not variant.rules.has_tokens:
            yield standings.point_sources(own, f" with {variant.name}")
        yield from compared.roles[variant.name, False].text(f" with {variant.name}")
    yield from compared.roles[BASE, False].text(" under the base rules")
    yield from _side_by_side(compared)
    base = [row for row in compared.standings if row.title == BASE]
    yield from standings.on_several_seats(
        base, Terms.of(compared.plan.rules), " under the base rules"
    )


def _changes(rules: Rules, base: Rules) -> Iterator[str]:
    before = base.differences(rules)
    for key, value in rules.differences(base).items():
        if key == "scoring":
            plugin = plugin_of(rules)
            words = f"tricks are scored by {plugin.name}. {plugin.description}" if plugin else ""
            yield words.strip() or "there is no scoring plugin"
        else:
            was = f" in place of {setting_text(before[key])}" if key in before else ""
            yield f"{key} ({meaning_of(key)}) is {setting_text(value)}{was}"


def glossaries(compared: Compared) -> list[TextTable]:
    """Returns the glossaries of the variants, questions, metrics, players and verdicts."""
    plan, asked, panel = compared.plan, compared.asked, compared.panel
    answering = {question.metrics[0]: question for question in QUESTIONS if question not in asked}
    answering |= {metric: question for question, metric in asked.items()}
    shown = [metric for metric in panel.metrics if effect_rows.row_for(metric, panel.rows)]
    meanings = {}
    for metric in dict.fromkeys([*answering, *shown, *compared.effects.metrics]):
        label, question = metric.wording.label, answering.get(metric)
        name = f"{question.name}: {label}" if question and question.name != label else label
        meanings[name] = metric.wording.meaning
    stronger, _ = phrases.skill_bots(plan)
    terms = {
        phrases.MIXED: f"Tables of {listed(plan.labels(plan.line_ups[0]))}",
        "slipping copies": f"They play like {stronger}, or like the trained player among them, but "
        "one card in five at random",
        "trained players": "They learned each set of rules by self-play, the base's too (--train)",
        "at equal length": "Played to the target at which games at the mixed tables last "
        + (f"{hands:g} hands" if (hands := plan.options.match_length) else "as long as the base's"),
    }
    changes = {x.name: "\n".join(_changes(x.rules, plan.rules)) or "nothing" for x in plan.variants}
    return [
        glossary_table("What each variant changes", "variant", changes),
        glossary_table("What each metric means", "metric", meanings),
        glossary_table("Other words", "word", terms | _VERDICTS),
    ]
