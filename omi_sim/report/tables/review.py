"""The tables of a review."""

from collections.abc import Iterator
from dataclasses import dataclass

from omi_sim.cards import card_text
from omi_sim.game.hands import hand_text
from omi_sim.game.rules import Rules
from omi_sim.report.tables.rows import Table
from omi_sim.runs.mistakes import KINDS, REVIEW, Mistake
from omi_sim.runs.progress import Progress
from omi_sim.stats import intervals
from omi_sim.stats.differences import adjusted
from omi_sim.stats.intervals import Estimate, Ratio
from omi_sim.stats.matches import MatchSums


@dataclass(frozen=True)
class KindRow:
    """What one kind of decision costs, for each hand."""

    kind: str
    stage: str
    points_lost: float | None
    low: float | None
    high: float | None
    decisions: int
    differences: int


@dataclass(frozen=True)
class PositionRow:
    """One costly decision. Cards are text, in the order of play."""

    game: int
    hand: int
    trick: int
    kind: str
    stage: str
    held: str
    table: str
    played: str
    card: str
    better: str
    cost: float | None
    low: float | None
    high: float | None
    make_view: str


def points_lost(match: MatchSums, kind: int, confidence: float) -> Estimate:
    """For each hand."""
    return intervals.mean(Ratio(match.sums(REVIEW)[kind], "lost", "hands"), confidence)


def kind_rows(match: MatchSums, confidence: float) -> Table[KindRow]:
    """The costliest first."""
    rows = (
        KindRow(
            *names,
            *points_lost(match, kind, confidence),
            *map(match.sums(REVIEW)[kind].total, ("decisions", "differences")),
        )
        for kind, names in enumerate(KINDS if match.games.count else ())
    )
    return Table(KindRow, sorted(rows, key=lambda row: -(row.points_lost or 0)))


def _cost(mistake: Mistake, confidence: float) -> Estimate:
    deals, total, squares = mistake.costs
    variance = (deals * squares - total**2) / (deals**2 * (deals - 1))
    return intervals.around(total / deals, variance, deals, abs(total / deals), confidence)


def _call(texts: dict[str, str], mistake: Mistake, rules: Rules) -> str:
    arguments = [f'{name}="{text}"' for name, text in texts.items() if text]
    arguments += [f"rules={rules.as_text()!r}"] * bool(rules.differences())
    return f"make_view({', '.join(arguments)}, scores={list(mistake.scores)})"


def _positions(progress: Progress, rules: Rules, confidence: float) -> Iterator[PositionRow]:
    together = adjusted(confidence, len(progress.mistakes))
    for mistake in (each for each in progress.mistakes if each.costs):
        history, start = (
            list(map(card_text, mistake.history)),
            len(mistake.history) - mistake.position,
        )
        table, played = " ".join(history[start:]), " ".join(history[:start])
        texts = {"held": hand_text(mistake.held), "table": table, "played": played}
        cost = _cost(mistake, together)
        if (cost.low or 0) > 0:
            yield PositionRow(
                mistake.game,
                mistake.hand,
                start // rules.players,
                *KINDS[mistake.kind],
                texts["held"],
                texts["table"],
                texts["played"],
                card_text(mistake.card),
                card_text(mistake.better),
                *cost,
                _call(texts, mistake, rules),
            )


def position_rows(progress: Progress, rules: Rules, confidence: float) -> Table[PositionRow]:
    """Those that fresh deals show to be mistakes, the costliest first."""
    rows = _positions(progress, rules, confidence)
    return Table(PositionRow, sorted(rows, key=lambda row: -(row.cost or 0)))
