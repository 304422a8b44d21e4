"""Looks figures up in the study's two tables, and writes them as text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from omi_sim.render.layout import number, span

EQUALS = ("trained_equals", "equals")
SKILL = ("trained_slips", "weaker", "random", "slips")
_LEADING = {"skill": "trained_slips", "relearning": "trained_base"}
_COLUMNS = {
    "hands_per_game": "hands",
    "skill": "skill",
    "margin_in_tricks": "margin in tricks",
    "turnaround_rate": "turnarounds",
    "comeback_rate": "comebacks",
    "relearning": "relearning",
}
_NO_RATES = ("hands_per_game", "margin_in_tricks", "lead_changes")


@dataclass(frozen=True)
class Rule:
    """Names one variant of one comparison, as given or at equal length."""

    changes: pd.DataFrame
    answers: pd.DataFrame

    def row(self, metric: str, line_up: str = "") -> Any:
        """Returns a metric's row for the trained players, unless another line-up is named."""
        line_up = line_up or _LEADING.get(metric, EQUALS[0])
        (row,) = self.changes.query("metric == @metric and line_up == @line_up").itertuples()
        return row

    def goes(self, verdict: str, metric: str, *line_ups: str) -> bool:
        """Tells whether all these line-ups have the verdict.

        By default, it checks all that measure the metric.
        """
        usual = {"skill": SKILL, "relearning": [""]}.get(metric, EQUALS)
        return all(self.row(metric, each).verdict == verdict for each in line_ups or usual)

    def stays_within(self, points: float, metric: str) -> bool:
        """Tells whether the trained players' whole interval is within this many points of 0."""
        row = self.row(metric)
        return -points <= 100 * row.low and 100 * row.high <= points

    def answer(self, question: str) -> str:
        (verdict,) = self.answers.query("question == @question").verdict
        return verdict

    @property
    def target(self) -> str:
        return f"{self.changes.target.iloc[0]:,}"

    def from_to(self, metric: str) -> str:
        row = self.row(metric)
        style = "{:.1f}" if metric in _NO_RATES else "{:.0%}"
        return f"from {style.format(row.base)} to {style.format(row.value)}"

    def points(self, metric: str, line_up: str = "") -> str:
        """Returns the size of a change in a rate, in percentage points."""
        return number(100 * abs(self.row(metric, line_up).difference))

    def cell(self, metric: str) -> str:
        row, scale = self.row(metric), 1 if metric in _NO_RATES else 100
        places = 1 + (scale == 1)
        size = number(scale * row.difference, places, "+")
        return f"{size} ({span(row.low, row.high, scale, places, '+')})"


@dataclass(frozen=True)
class Results:
    """Holds the contents of changes.csv and answers.csv."""

    changes: pd.DataFrame
    answers: pd.DataFrame

    def of(self, comparison: str, variant: str, matched: bool = False) -> Rule:
        which = "comparison == @comparison and variant == @variant and length_matched == @matched"
        names = {"comparison": comparison, "variant": variant, "matched": matched}
        return Rule(*(x.query(which, local_dict=names) for x in (self.changes, self.answers)))

    def table(self, rules: Iterable[tuple[str, Rule]]) -> str:
        """Returns a Markdown table of these rules, headed by the first rule's base."""
        named = list(rules)
        levels = ((metric, named[0][1].row(metric).base) for metric in list(_COLUMNS)[:-1])
        base = (number(x, 2) if metric in _NO_RATES else number(100 * x) for metric, x in levels)
        lines = [
            ["rules", *_COLUMNS.values()],
            ["---"] * (1 + len(_COLUMNS)),
            ["standard", *base, ""],
            *([name, *map(rule.cell, _COLUMNS)] for name, rule in named),
        ]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
