"""Combines the panel's line-ups into one answer to each question, where they agree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from omi_sim.commands.compare.report.effect_rows import EffectRow, OfMatch, PanelRow
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import PANELLISTS, Question


@dataclass(frozen=True)
class AnswerRow(OfMatch):
    target: int
    question: str
    metric: str
    verdict: str
    least: float | None
    most: float | None
    line_ups: str


def are_apart(one: EffectRow, other: EffectRow) -> bool:
    """Tells whether two rows' intervals do not overlap.

    All intervals hold together, so the two effects then differ.
    """
    if one.low is None or one.high is None or other.low is None or other.high is None:
        return False
    return one.high < other.low or other.high < one.low


def _contradicts(other: PanelRow, moved: PanelRow) -> bool:
    """Tells whether `other` surely differs from `moved`, and rules out a change like its own.

    Such a change is one beyond the tolerance, in the direction that `moved` went.
    """
    if other.verdict == moved.verdict or not are_apart(other, moved):
        return False
    furthest = (other.high or 0) if moved.verdict == "higher" else -(other.low or 0)
    return furthest <= (other.tolerance or 0)


class Answer(NamedTuple):
    """Holds the panel's rows on one metric in one match, except those that measure nothing."""

    metric: Metric
    rows: list[PanelRow]
    is_whole: bool = True  # whether no line-up was left out

    @classmethod
    def on(cls, metric: Metric, rows: Iterable[PanelRow]) -> "Answer":
        """Builds the answer on a metric from all the panel's rows for one match."""
        own = cls(metric, [row for row in rows if row.metric == metric.name])
        if any(row.is_distorted for row in own.leading):  # the others alone would mislead
            return cls(metric, [], False)
        kept = [row for row in own.rows if not row.measures_nothing]
        return cls(metric, kept, kept == own.rows)

    @property
    def leading(self) -> list[PanelRow]:
        """Returns the trained players' rows, or all rows if there are no trained players."""
        return [row for row in self.rows if PANELLISTS[row.line_up].is_trained] or self.rows

    @property
    def verdict(self) -> str:
        """Returns the leading rows' verdict, or "depends" if line-ups differ in more than size."""
        moved = [row for row in self.rows if row.has_moved]
        if any(_contradicts(other, row) for row in moved for other in self.rows):
            return "depends"
        verdicts = {row.verdict for row in self.leading}
        if direction := verdicts & {"higher", "lower"}:
            return direction.pop()
        return "equivalent" if verdicts == {"equivalent"} else "inconclusive"

    @property
    def has_moved(self) -> bool:
        return self.verdict in ("higher", "lower")

    @property
    def quoted(self) -> list[PanelRow]:
        """Returns the rows whose sizes are shown beside the verdict."""
        rows = self.rows if self.verdict == "depends" else self.leading
        rows = [row for row in rows if row.has_moved or not self.has_moved]
        return [row for row in rows if row.difference is not None]

    @property
    def supporting(self) -> list[PanelRow]:
        verdict = self.verdict
        return [row for row in self.rows if verdict in (row.verdict, "depends")]


def answer_rows(panel: Iterable[PanelRow], asked: dict[Question, Metric]) -> Iterator[AnswerRow]:
    by_match: dict[tuple[str, bool, int], list[PanelRow]] = {}
    for row in panel:
        by_match.setdefault((row.variant, row.length_matched, row.target), []).append(row)
    for match, rows in by_match.items():
        for question, metric in asked.items():
            answer = Answer.on(metric, rows)
            sizes = [row.difference or 0.0 for row in answer.quoted]
            ends = min(sizes, default=None), max(sizes, default=None)
            line_ups = " ".join(row.line_up for row in answer.supporting)
            yield AnswerRow(*match, question.name, metric.name, answer.verdict, *ends, line_ups)
