"""The result of a review."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from omi_sim.cards import card_text, parse_cards
from omi_sim.commands.review.mistakes import ALL_KINDS, KINDS, REVIEW, Mistake
from omi_sim.commands.tournament.report import TournamentResult
from omi_sim.game.rules import Rules
from omi_sim.render import layout, match_text
from omi_sim.render.console import command_line
from omi_sim.render.layout import Code, Section, TextTable, glossary_table, hand_text, number, span
from omi_sim.render.tables import Table
from omi_sim.runs.progress import Progress
from omi_sim.stats import intervals
from omi_sim.stats.differences import adjusted
from omi_sim.stats.intervals import Estimate, Ratio
from omi_sim.stats.matches import MatchSums

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart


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


def review_words() -> list[TextTable]:
    """Its columns."""
    meanings = {
        "points lost": "What the hand gives after the judge's card, less what it gives after the "
        "bot's. The judge plays the seat on from both",
        "early, late": "While the stock lasts, and after that",
        "discard": "A play by a seat that has no card of the led suit",
        "choices": "Plays with more than one legal card",
    }
    return [glossary_table("What each word means", "word", meanings)]


_MOST_POSITIONS_SHOWN = 5
_MOST_SHOWN_OF_A_KIND = 2
_DOING = {"lead": "leading", "follow": "following suit", "discard": "discarding"}
_WHEN = {"early": "while the stock lasts", "late": "once the stock is gone"}


class ReviewResult(TournamentResult):
    """Its `kinds` and `positions`, and a tournament's tables of the games that it went over."""

    @functools.cached_property
    def _kinds(self) -> Table[KindRow]:
        return kind_rows(self._base, self._confidence)

    @functools.cached_property
    def _positions(self) -> Table[PositionRow]:
        return position_rows(self._progress, self._plan.rules, self._confidence)

    @property
    def _total(self) -> Estimate:
        return (
            points_lost(self._base, ALL_KINDS, self._confidence) if self.games else Estimate(None)
        )

    @property
    def _judge(self) -> str:
        return self._plan.bots[1].label

    def _make_tables(self) -> Mapping[str, Table[object]]:
        return {"kinds": self._kinds, "positions": self._positions, **super()._make_tables()}

    def _json_keys(self) -> dict[str, object]:
        total = dict(zip(("points_lost", "low", "high"), self._total, strict=True))
        return {"bot": self._labels[0], "judge": self._judge, "against": self._opponent, **total}

    @property
    def _findings(self) -> list[str]:
        (bot, opponent), judge, (total, low, high) = self._labels, self._judge, self._total
        if total is None:
            return ["No game has been played yet."]
        if not any(row.differences for row in self._kinds):
            return [
                f"Nothing to find: in {self.games:,} games, {bot} always played {judge}'s card."
            ]
        findings = [
            f"Alone among copies of {opponent}, {bot} scores {abs(total):.2f} points a hand "
            f"{'less' if total >= 0 else 'more'} than {judge} would in its seat "
            f"({layout.level(self._confidence)} interval of the loss {span(low, high)})."
        ]
        if low is None or high is None or low <= 0 <= high:
            findings[0] += " That is too few games to tell the two apart."
        elif high < 0:
            findings[0] += " So try a stronger --judge."
        if ((worst := self._kinds[0]).low or 0) > 0:
            findings[0] += f" It loses most in {_DOING[worst.kind]} {_WHEN[worst.stage]}."
        if not self._positions:
            findings.append("Fresh deals of the hidden cards bore out no single mistake.")
        return findings

    @property
    def _title(self) -> str:
        return f"An Omi review: {self._labels[0]}, judged by {self._judge}"

    def _charts(self) -> "dict[str, Chart]":
        from omi_sim.commands.review.charts import kinds_chart

        return {"kinds": kinds_chart(self._kinds)}

    def _body(self, detail: bool) -> list[Section]:
        return [*self._answer(), *self._sections()]

    def _meanings(self) -> list[TextTable]:
        return review_words()

    def _kinds_text(self) -> TextTable:
        lines = [
            [
                row.kind,
                row.stage,
                number(row.points_lost, 2),
                span(row.low, row.high),
                number(row.decisions / self.hands, 2),
                layout.percent(row.differences / row.decisions, 0),
            ]
            for row in self._kinds
            if row.decisions
        ]
        level = f"{layout.level(self._confidence)} interval"
        header = ["kind", "stage", "points lost", level, "choices", "judge differs"]
        return TextTable("For each hand", header, lines, "<<>", name_columns=2)

    def _position_text(self, place: int, row: PositionRow) -> Code:
        lines = [
            f"{place}. {row.kind.capitalize()}, {row.stage}: it played {row.card}, and "
            f"{row.better} makes {number(row.cost)} points more "
            f"({span(row.low, row.high, places=1)}).",
            f"   held:  {row.held}",
            f"   table: {row.table or '(it leads)'}",
            f"   gone:  {hand_text(parse_cards(row.played)) or '(nothing)'}",
            f"   {row.make_view}",
        ]
        if self.folder:
            replay = command_line("replay", self.folder, row.game, "--hand", row.hand, "--cards")
            lines.append(f"   {replay}  # trick {row.trick + 1}")
        return Code("\n".join(lines))

    def _worst(self) -> list[PositionRow]:
        """Not all of one kind, since those tend to be one flaw."""
        shown: list[PositionRow] = []
        for row in self._positions:
            alike = sum((each.kind, each.stage) == (row.kind, row.stage) for each in shown)
            shown += [row] * (alike < _MOST_SHOWN_OF_A_KIND)
        return shown[:_MOST_POSITIONS_SHOWN]

    def _sections(self) -> list[Section]:
        if not any(row.differences for row in self._kinds):
            return [*match_text.own_metrics(self._own, self._confidence)]
        worst = [self._position_text(*each) for each in enumerate(self._worst(), 1)]
        heading = (
            "The worst decisions found, each measured again on fresh deals of the hidden cards. "
            f"positions.csv has all {len(self._positions)}."
        )
        own = match_text.own_metrics(self._own, self._confidence)
        return [self._kinds_text(), *own, *[heading] * bool(worst), *worst]
