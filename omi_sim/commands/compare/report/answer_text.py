"""Builds the table that opens a comparison, with variants as rows and questions as columns."""

from collections.abc import Iterator, Sequence

from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.report import phrases
from omi_sim.commands.compare.report.answers import Answer
from omi_sim.commands.compare.report.effect_rows import PanelRow
from omi_sim.commands.compare.report.tables import Compared
from omi_sim.commands.compare.variants import Variant
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import (
    FAIRNESS,
    NEW_STRATEGY,
    PANELLISTS,
    QUESTIONS,
    RELEARNING,
    Question,
)
from omi_sim.metrics.standard import LENGTH, MARGIN, SKILL
from omi_sim.render import layout
from omi_sim.render.layout import TextTable
from omi_sim.runs.plan import BASE

_LONGEST_NAME = 20  # A longer name is split into lines at its commas.
_WITHOUT_DIRECTION = {"equivalent": "same", "inconclusive": "unclear", "depends": "depends"}


def _changes_sides(row: PanelRow) -> bool:
    """Tells whether one of the base and the variant is surely above 0, and the other below."""
    lows, highs = (row.base_low or 0, row.value_low or 0), (row.base_high or 0, row.value_high or 0)
    return min(highs) < 0 < max(lows)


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


def _cell(compared: Compared, question: Question, variant: Variant, matched: bool) -> str:
    """Returns a cell with the verdict on one line and the size of the change below it."""
    metric = compared.asked.get(question)
    if metric is None:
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
    return name + phrases.base_mark(variant, plan) + target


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
            cells = (_cell(compared, question, variant, matched) for question in QUESTIONS)
            yield [_name(variant, plan, matched), *cells]


def _legend(compared: Compared) -> Iterator[str]:
    plan = compared.plan

    def measured_by(metric: Metric) -> str:
        rows = [row for row in compared.panel.rows if row.metric == metric.name]
        return phrases.whom(plan, dict.fromkeys(x.line_up for x in Answer(metric, rows).leading))

    yield "The base's row has levels, and the others changes: in percentage points unless marked %."
    yield f"Skill is for {measured_by(SKILL)}, and the rest for {measured_by(LENGTH)}."
    if any(PANELLISTS[row.line_up].is_trained for row in compared.panel.rows):
        stronger, _ = phrases.skill_bots(plan)
        yield f"They play each hand for its own points, and {stronger} checks them."
    if MARGIN in compared.asked.values():
        yield "This run has closeness only as a share of the target."
    if True in _forms(plan):
        yield f"Lengths are matched at {phrases.MIXED}, so they can differ a little here."


def answer_table(compared: Compared) -> TextTable:
    """Returns the table of each variant's verdict and size of change on each question."""
    header = ["", *(question.name for question in QUESTIONS)]
    return TextTable("", header, list(_rows(compared)), "<", [" ".join(_legend(compared))])
