"""Says what each variant changes, and what the words of a report mean."""

from collections.abc import Iterator

from omi_sim.game.rules import Rules, meaning_of, setting_text
from omi_sim.metrics.panel import QUESTIONS
from omi_sim.metrics.standard import POINTS_PER_HAND, WIN_RATE
from omi_sim.plugins.scoring import plugin_of
from omi_sim.report.tables.comparison import Compared
from omi_sim.report.terminal import phrases
from omi_sim.report.terminal.layout import TextTable, listed
from omi_sim.runs.plan import Plan

_VERDICTS = {
    "same, equivalent": "The whole interval of the change lies within the tolerance",
    "unclear, inconclusive": "The interval is too wide to say. That is no evidence of no change",
    "depends": "Two line-ups have different verdicts, and their intervals do not meet",
    "no end": "Over 1% of the games had no winner by max_hands, which distorts the figure",
}
_OF_TOURNAMENTS = {
    WIN_RATE.wording.label: WIN_RATE.wording.meaning,
    POINTS_PER_HAND.wording.label: POINTS_PER_HAND.wording.meaning,
    "Elo": "400 more means ten times the chance to win at one table. It holds for this field only",
}


def _table(title: str, heading: str, meanings: dict[str, str]) -> TextTable:
    return TextTable(title, [heading, ""], list(meanings.items()), "<" + TextTable.PROSE)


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


def variant_meanings(plan: Plan) -> TextTable:
    """From the base rules."""
    changes = {
        variant.name: "\n".join(_changes(variant.rules, plan.rules)) or "nothing"
        for variant in plan.variants
    }
    return _table("What each variant changes", "variant", changes)


def comparison_words(compared: Compared) -> list[TextTable]:
    """Its questions, metrics, players and verdicts."""
    plan, answers = compared.plan, compared.answers
    answering = {
        question.metrics[0]: question for question in QUESTIONS if question not in answers.asked
    }
    answering |= {metric: question for question, metric in answers.asked.items()}
    in_panel = {row.metric for row in answers.panel.rows}
    shown = [metric for metric in answers.panel.metrics if metric.name in in_panel]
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
    return [
        _table("What each metric means", "metric", meanings),
        _table("Other words", "word", terms | _VERDICTS),
    ]


def review_words() -> list[TextTable]:
    """Its columns."""
    meanings = {
        "points lost": "What the hand gives after the judge's card, less what it gives after the "
        "bot's. The judge plays the seat on from both",
        "early, late": "While the stock lasts, and after that",
        "discard": "A play by a seat that has no card of the led suit",
        "choices": "Plays with more than one legal card",
    }
    return [_table("What each word means", "word", meanings)]


def tournament_words() -> list[TextTable]:
    """Its metrics."""
    return [_table("What each metric means", "metric", _OF_TOURNAMENTS)]
