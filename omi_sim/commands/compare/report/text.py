"""Builds a comparison's text tables: the answers that open it, and those that --detail adds."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.report import effect_rows, phrases
from omi_sim.commands.compare.report.effect_rows import Answer, EffectRow, Effects, Row, grouped
from omi_sim.commands.compare.report.tables import Comparison
from omi_sim.commands.compare.variants import Variant
from omi_sim.game.rules import Rules, meaning_of, setting_text
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import (
    CARDS,
    NEW_STRATEGY,
    QUESTIONS,
    RELEARNING,
    SEAT_SPREAD,
    SUSPENSE,
    Question,
    merit,
)
from omi_sim.metrics.standard import FIRST_LEAD, LENGTH, SKILL
from omi_sim.plugins.scoring import plugin_of
from omi_sim.render import layout, standings
from omi_sim.render.layout import Block, TextTable, amount, glossary_table, listed, number
from omi_sim.render.terms import Terms
from omi_sim.runs.plan import BASE, Match

_LONGEST_NAME = 20  # A longer name is split into lines at its commas.
_WITHOUT_DIRECTION = {"equivalent": "same", "inconclusive": "unclear", "depends": "depends"}
_MARKS = {"higher": "+", "lower": "-", "equivalent": "=", "inconclusive": "?"}
_BEST = "*"
_KEY = f"{_BEST} marks the best. Against the base: + higher, - lower, = equivalent, ? inconclusive."
_HEADING_WIDTH = 10
_VERDICTS = {
    "same, equivalent": "The whole interval of the change lies within the tolerance",
    "unclear, inconclusive": "The interval is too wide to say. That is no evidence of no change",
    "depends": "Two line-ups have different verdicts, and their intervals do not meet",
    "no end": "Over 1% of the games had no winner by max_hands, which distorts the figure",
}


def _changes_sign(row: EffectRow) -> bool:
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
    if answer.metric is FIRST_LEAD:  # Leading can be a disadvantage, so compare distances from 0.
        row = answer.primary[0]
        if _changes_sign(row):
            return "reversed"
        return question.word_for(FIRST_LEAD, abs(row.value or 0) < abs(row.base or 0))
    return question.word_for(answer.metric, verdict == "lower")


def _line_ups(comparison: Comparison, metric: Metric) -> list[str]:
    """Returns the line-ups whose figures the table shows for a metric."""
    rows = [row for row in comparison.panel.rows if row.metric == metric.name]
    return list(dict.fromkeys(row.line_up for row in Answer(metric, rows).primary))


def _best_of(
    comparison: Comparison, metric: Metric, variants: list[Variant], matched: bool
) -> Variant | None:
    """Returns the setting of --vary with the best figure, as a mean over the primary line-ups.

    There is none if the base is better, or if no other setting surely differs from it.
    """
    line_ups = len(_line_ups(comparison, metric))
    settings = [(x, comparison.answer(metric, x, matched).primary) for x in variants if x.varied]
    settings = [(variant, rows) for variant, rows in settings if len(rows) == line_ups]
    if not (comparison.columns[metric].best and settings):
        return None

    def mean_merit(values: Iterable[float | None]) -> float:
        return fmean(merit(metric, value or 0) for value in values)

    best, best_rows = max(settings, key=lambda x: mean_merit(row.value for row in x[1]))
    if mean_merit(row.base for row in best_rows) > mean_merit(row.value for row in best_rows):
        return None
    pairs = (pair for _, rows in settings for pair in zip(rows, best_rows, strict=True))
    return best if any(effect_rows.are_disjoint(*pair) for pair in pairs) else None


def _answer_cell(comparison: Comparison, metric: Metric, variant: Variant, matched: bool) -> str:
    """Returns a cell with the verdict on one line, and below it each line-up's change."""
    answer = comparison.answer(metric, variant, matched)
    if answer.quoted:
        rows = {row.line_up: row for row in answer.quoted}
        names = dict.fromkeys([*_line_ups(comparison, metric), *rows])
        sizes = "/".join(phrases.size(metric, rows.get(name)) for name in names)
        return f"{_word(comparison.columns[metric], answer)}\n{sizes}"
    if any(row.is_distorted for row in comparison.panel.on(metric, variant, matched)):
        return "no end"
    return "untested" if metric is RELEARNING else layout.UNDEFINED


def _base_level(
    comparison: Comparison, metric: Metric, variants: list[Variant], matched: bool
) -> str:
    levels = {row.line_up: row for x in variants for row in comparison.panel.on(metric, x, matched)}
    if metric is RELEARNING or not levels:
        return ""
    primary = [levels.get(name) for name in _line_ups(comparison, metric)]
    if metric is SEAT_SPREAD and (row := primary[0]) and row.base_low == 0:  # it may all be luck
        return f"under {layout.percent(row.base_high, 1)}"
    shown = [row.base if row else None for row in primary]
    if len(shown) > 1 or metric is CARDS:
        cells = (amount(metric.wording, x, 0) if metric.is_rate else number(x, 0) for x in shown)
        return "/".join(cells) + metric.wording.unit
    return phrases.from_to(metric, *shown)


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


def _rows(comparison: Comparison) -> Iterator[Sequence[str] | str]:
    plan, forms, metrics = comparison.plan, _forms(comparison.plan), list(comparison.columns)
    for matched, variants in forms.items():
        if matched:
            yield "At equal length" + (f": {plan.wanted_length}" if plan.wanted_length else "")
        elif len(forms) > 1:
            yield "As given"
        if plan.wanted_length or not matched:
            target = plan.base_target if matched else None
            levels = (_base_level(comparison, metric, variants, matched) for metric in metrics)
            yield [BASE + (f"\ntarget {target:,}" if target else ""), *levels]
        bests = {metric: _best_of(comparison, metric, variants, matched) for metric in metrics}
        for variant in variants:
            cells = (
                (_BEST if best is variant else "")
                + _answer_cell(comparison, metric, variant, matched)
                for metric, best in bests.items()
            )
            yield [_name(variant, plan, matched), *cells]


def _legend(comparison: Comparison) -> Iterator[str]:
    plan, skill = comparison.plan, _line_ups(comparison, SKILL)
    yield (
        "The base's row has its figures, and the other rows their changes. A change with % is a "
        "share of the base's figure, and any other is in percentage points."
    )
    if len(skill) > 1:
        stronger, _ = phrases.skill_bots(plan)
        yield f"Skill has a figure for {stronger} among each of {phrases.opponents(plan, skill)}."
    else:
        yield f"Skill is for {phrases.players(plan, skill)}."
    yield f"The rest is for {phrases.players(plan, _line_ups(comparison, LENGTH))}."
    if plan.trainings:
        yield f"Under `depends`, the figures for {phrases.skill_bots(plan)[0]} follow theirs."
    if SUSPENSE in comparison.columns:
        yield (
            "Closeness is the share of the game for which the result stays open. Fairness is the "
            "gap in win rate between the best seat and the worst."
        )
    if len(comparison.varied) > 1:
        yield f"{_BEST} marks a column's best setting, unless the base is better or all are alike."


def answer_table(comparison: Comparison) -> TextTable:
    """Returns the table of each variant's verdict and size of change on each question."""
    header = ["", *(question.name for question in comparison.columns.values())]
    return TextTable("", header, list(_rows(comparison)), "<", [" ".join(_legend(comparison))])


def _effects_table(title: str, effects: Effects[Row], groups: dict[str, list[Row]]) -> TextTable:
    """Returns a table of effects. `groups` maps each heading to the rows under it."""
    notes = list(dict.fromkeys(row.note for rows in groups.values() for row in rows if row.note))

    def cells(row: Row) -> list[str]:
        wording = effects.metric(row).wording
        scale = 100 if wording.percent else 1
        return [
            effects.subject(row),
            row.verdict + (f" [{notes.index(row.note) + 1}]" if row.note else ""),
            number(row.difference and scale * row.difference, 2, "+"),
            layout.span(row.low, row.high, scale, sign="+"),
            amount(wording, row.base),
            amount(wording, row.value),
            number(row.tolerance and scale * row.tolerance, 2),
        ]

    lines = [line for heading, rows in groups.items() for line in (heading, *map(cells, rows))]
    header = ["metric", "verdict", "change", "its interval", "base", "variant", "tolerance"]
    footnotes = [f"[{place}] {note}" for place, note in enumerate(notes, 1)]
    return TextTable(title, header, lines, "<<>", footnotes)


def _of_match(comparison: Comparison, variant: Variant, match: Match) -> Iterator[TextTable]:
    plan, effects, panel = comparison.plan, comparison.effects, comparison.panel
    name = _match_words(match)
    rows = panel.of(variant, match.length_matched)
    groups = grouped(("For " + phrases.players(plan, [row.line_up]), row) for row in rows)
    yield _effects_table(f"{name}: the panel", panel, groups)
    mixed = comparison.mixed_rows(variant, match.length_matched)
    players = "For " + listed(plan.labels(plan.line_ups[0]), most=6)
    yield _effects_table(f"{name}: the {phrases.MIXED}", effects, {players: mixed})


def _cells(comparison: Comparison, metric: Metric, matched: bool) -> list[str]:
    """Returns the figure of each setting of --vary, for the first of the primary line-ups."""
    first, cells = _line_ups(comparison, metric)[:1], []
    by_setting = (comparison.panel.on(metric, each, matched) for each in comparison.varied)
    rows = [next((row for row in own if row.line_up in first), None) for own in by_setting]
    known = [x.value for x in rows if x and x.value is not None and not x.measures_nothing]
    merits = {value: merit(metric, value) for value in known if comparison.columns[metric].best}
    best = max(merits, key=merits.__getitem__) if len(merits) > 1 else None
    for row in rows:
        if row is None or row.is_distorted:
            cells.append("no end" if row else layout.UNDEFINED)
            continue
        star = _BEST if best is not None and row.value == best else ""
        mark = " " if row.is_of_the_base else _MARKS[row.verdict]
        cells.append(f"{star}{amount(metric.wording, row.value, 1)} {mark}")
    return cells


def _targets(comparison: Comparison, matched: bool) -> list[str]:
    rows = ((x, comparison.effects.of(x, matched)) for x in comparison.varied)
    return [
        f"{own[0].target:,}" if own and not x.rules.hands else layout.UNDEFINED for x, own in rows
    ]


def _curve(comparison: Comparison, matched: bool, form: str) -> TextTable:
    names = [variant.name + _base_mark(variant, comparison.plan) for variant in comparison.varied]
    columns = [_cells(comparison, metric, matched) for metric in comparison.columns]
    lines = list(zip(names, *columns, _targets(comparison, matched), strict=True))
    labels = (metric.wording.label for metric in comparison.columns)
    headings = (textwrap.fill(label, _HEADING_WIDTH, break_long_words=False) for label in labels)
    return TextTable(f"Curve, {form}", ["", *headings, "target"], lines, "<>")


def _grid(title: str, variants: list[Variant], cells: Sequence[str]) -> TextTable:
    down, across = variants[0].varied
    names = (f"{down}={setting_text(variant.varied[down])}" for variant in variants)
    lines = grouped(zip(names, cells, strict=True))
    columns = dict.fromkeys(setting_text(variant.varied[across]) for variant in variants)
    return TextTable(title, [f"{across}:", *columns], [[x, *y] for x, y in lines.items()], "<>")


def _grids(comparison: Comparison, matched: bool, form: str) -> Iterator[TextTable]:
    variants = comparison.varied
    if matched:
        yield _grid(f"Grid of targets, {form}", variants, _targets(comparison, matched))
    for metric in comparison.described(matched):
        cells = _cells(comparison, metric, matched)
        yield _grid(f"Grid of {metric.wording.label}, {form}", variants, cells)


def _curves(comparison: Comparison) -> Iterator[Block]:
    forms = {False: "as given"}
    if any(variant.matching == "matched" for variant in comparison.varied):
        forms[True] = "at equal length"
    for matched, form in forms.items():
        if len(comparison.varied[0].varied) == 2:
            yield from _grids(comparison, matched, form)
        else:
            yield _curve(comparison, matched, form)
    skill, rest = (
        phrases.players(comparison.plan, _line_ups(comparison, x)[:1]) for x in (SKILL, LENGTH)
    )
    yield (
        f"Skill is for {skill}, and the rest for {rest}. {_KEY} panel.csv and effects.csv have "
        "every metric, with its interval and any note."
    )


def _distributions(comparison: Comparison) -> Iterator[TextTable]:
    shown = {BASE, *(variant.name for variant in comparison.detailed)}
    matches = [match for match in comparison.plan.matches if match.name in shown]
    points = [
        ([row.bot, match.name], comparison.main[match.title].histograms["points_per_hand", row.bot])
        for row in comparison.main[BASE].standings
        for match in matches
        if not match.length_matched  # The target has no bearing on a single hand.
    ]
    yield standings.distribution("points_per_hand", points, comparison.terms)
    lengths = [
        ([_match_words(match)], comparison.main[match.title].histograms["hands_per_game", None])
        for match in matches
    ]
    yield standings.distribution("hands_per_game", lengths, comparison.terms)


def sections(comparison: Comparison) -> Iterator[Block]:
    """Yields the tables that follow the answer."""
    if comparison.varied:
        yield from _curves(comparison)
    for variant in comparison.detailed:
        for match in variant.matches:
            yield from _of_match(comparison, variant, match)
        own, where = comparison.main[variant.name], f" with {variant.name}"
        if "house" in standings.source_labels(own.standings) and not variant.rules.has_tokens:
            yield standings.point_sources(own.standings, where)
        yield from own.roles.text(where)
    base, where = comparison.main[BASE], " under the base rules"
    yield from base.roles.text(where)
    yield from _distributions(comparison)
    yield from standings.on_several_seats(base.standings, Terms.of(comparison.plan.rules), where)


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


def glossaries(comparison: Comparison) -> list[TextTable]:
    """Returns the glossaries of the variants, questions, metrics, players and verdicts."""
    plan, questions, panel = comparison.plan, comparison.questions, comparison.panel
    answering = {
        question.metrics[0]: question for question in QUESTIONS if question not in questions
    }
    answering |= {metric: question for question, metric in questions.items()}
    shown = [metric for metric in panel.metrics if effect_rows.row_for(metric, panel.rows)]
    meanings = {}
    for metric in dict.fromkeys([*answering, *shown, *comparison.effects.metrics]):
        label, question = metric.wording.label, answering.get(metric)
        name = f"{question.name}: {label}" if question and question.name != label else label
        meanings[name] = metric.wording.meaning
    stronger, _ = phrases.skill_bots(plan)
    matched_among = f"at the {phrases.MIXED}"
    if plan.is_in_depth:
        equals = "trained_equals" if plan.trainings else "equals"
        matched_among = f"among {phrases.players(plan, [equals])}"
    terms = {
        phrases.MIXED: f"Tables of {listed(plan.labels(plan.line_ups[0]))}",
        "slipping copies": f"They play like {stronger}, or like the trained player among them, but "
        "one card in five at random",
        "trained players": "They learned each set of rules by self-play, the base's too (--train)",
        "at equal length": f"Played to the target at which games {matched_among} "
        f"last {plan.wanted_length or f'as many {plan.options.length_unit} as the base'}",
    }
    changes = {x.name: "\n".join(_changes(x.rules, plan.rules)) or "nothing" for x in plan.variants}
    return [
        glossary_table("What each variant changes", "variant", changes),
        glossary_table("What each metric means", "metric", meanings),
        glossary_table("Other words", "word", terms | _VERDICTS),
    ]
