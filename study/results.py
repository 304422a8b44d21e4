"""Looks figures up in the study's two tables, and writes them as text."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from omi_sim.render.layout import number

EQUALS = ("trained_equals", "equals")


class Quality(NamedTuple):
    """A quality of a game is judged by two measures, each of them in these line-ups.

    A measure has the sign -1 if less of it means more of the quality.
    """

    measures: Mapping[str, int]
    line_ups: tuple[str, ...] = EQUALS

    def among(self, *line_ups: str) -> "Quality":
        return self._replace(line_ups=line_ups)


LENGTH = Quality({"cards_per_game": 1, "hands_per_game": 1})
SKILL = Quality({"skill": 1, "finishes_ahead": 1}, ("trained_slips", "weaker", "random", "slips"))
CLOSENESS = Quality({"suspense": 1, "score_gap": -1})
GAP = Quality({"score_gap": 1, "margin": 1})
COMEBACKS = Quality({"comeback_rate": 1, "turnaround_rate": 1})
FAIRNESS = Quality({"seat_spread": -1, "first_lead_advantage": -1})
RELEARNING = Quality({"relearning": 1, "finishes_ahead": 1}, ("trained_base",))  # no others learn

_LEADING = {"skill": "trained_slips", "relearning": "trained_base"}
_COLUMNS = {
    "cards_per_game": "cards",
    "skill": "skill",
    "suspense": "suspense",
    "score_gap": "score gap",
    "comeback_rate": "comebacks",
    "relearning": "relearning",
}
_COUNTS = {"cards_per_game": 0}  # with their decimals; the rest are rates


@dataclass(frozen=True)
class Rule:
    """Names one variant of one comparison, as given or at equal length."""

    changes: pd.DataFrame
    answers: pd.DataFrame

    def row(self, metric: str, line_up: str = "") -> Any:
        """Returns a metric's row for the trained players, unless another line-up is named."""
        line_up = line_up or _LEADING.get(metric, EQUALS[0])
        rows = self.changes
        (row,) = rows[(rows["metric"] == metric) & (rows["line_up"] == line_up)].itertuples()
        return row

    def intervals(self, quality: Quality) -> Iterator[tuple[float, float]]:
        """Yields the interval of the quality's change, by each measure in each line-up."""
        for metric, sign in quality.measures.items():
            for row in (self.row(metric, line_up) for line_up in quality.line_ups):
                yield min(sign * row.low, sign * row.high), max(sign * row.low, sign * row.high)

    def verdict(self, quality: Quality) -> str:
        """Returns "more" or "less" only if every interval says so, and "depends" if two clash."""
        signs = {(low > 0) - (high < 0) for low, high in self.intervals(quality)}
        if {-1, 1} <= signs:
            return "depends"
        return "unclear" if 0 in signs else "more" if 1 in signs else "less"

    def stays_within(self, points: float, *qualities: Quality) -> bool:
        """Tells whether every interval lies within this many percentage points of no change."""
        ends = (end for each in qualities for both in self.intervals(each) for end in both)
        return all(100 * abs(end) <= points for end in ends)

    def exceeds(self, other: "Rule", quality: Quality) -> bool:
        """Tells whether each of its intervals lies wholly above the other rule's."""
        pairs = zip(self.intervals(quality), other.intervals(quality), strict=True)
        return all(low > high for (low, _), (_, high) in pairs)

    @property
    def target(self) -> str:
        return f"{self.changes.target.iloc[0]:,}"

    def from_to(self, metric: str) -> str:
        row = self.row(metric)
        style = f",.{_COUNTS[metric]}f" if metric in _COUNTS else ".0%"
        return f"from {row.base:{style}} to {row.value:{style}}"

    def points(self, metric: str) -> str:
        """Returns the size of a change in a rate, in percentage points."""
        return number(100 * abs(self.row(metric).difference))

    def cell(self, metric: str) -> str:
        """Returns a change, with the longer side of its interval."""
        row = self.row(metric)
        reach = max(row.high - row.difference, row.difference - row.low)
        return f"{_figure(metric, row.difference, '+')} ±{_figure(metric, reach)}"


def _figure(metric: str, value: float, sign: str = "") -> str:
    scale = 1 if metric in _COUNTS else 100
    return number(scale * value, _COUNTS.get(metric, 1), sign)


@dataclass(frozen=True)
class Results:
    """Holds the contents of changes.csv and answers.csv."""

    changes: pd.DataFrame
    answers: pd.DataFrame

    def of(self, comparison: str, variant: str, matched: bool = False) -> Rule:
        """Returns a rule. One that needed no other target is at equal length as it is given."""
        which = "comparison == @comparison and variant == @variant"
        names = {"comparison": comparison, "variant": variant}
        both = [x.query(which, local_dict=names) for x in (self.changes, self.answers)]
        matched &= bool(both[0].length_matched.any())
        return Rule(*(x[x.length_matched == matched] for x in both))


def table(rules: Iterable[tuple[str, Rule]], base: str = "standard") -> str:
    """Returns a Markdown table of these rules, headed by the first rule's base."""
    named = list(rules)
    first = named[0][1]
    # There is no score gap under a penalty.
    metrics = [each for each in _COLUMNS if each in set(first.changes.metric)]
    lines = [
        ["rules", *(_COLUMNS[each] for each in metrics)],
        ["---"] * (1 + len(metrics)),
        [base, *(_figure(each, first.row(each).base) for each in metrics[:-1]), ""],
        *([name, *map(rule.cell, metrics)] for name, rule in named),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
