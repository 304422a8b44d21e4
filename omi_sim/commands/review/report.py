"""A review's result says what each kind of decision costs, and shows the worst ones."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from omi_sim.cards import card_text, parse_card, parse_card_list, parse_cards
from omi_sim.commands.review.mistakes import (
    ALL_KINDS,
    ANNOUNCEMENT,
    CERTAINTY,
    KINDS,
    REVIEW,
    TRUMP_CALL,
    Mistake,
    ReviewProgress,
)
from omi_sim.commands.review.plan import ReviewPlan
from omi_sim.commands.review.reasons import reason
from omi_sim.game.rules import Rules
from omi_sim.game.values import SUITS
from omi_sim.render import layout, page
from omi_sim.render.console import command_line, where_to_run
from omi_sim.render.layout import (
    Block,
    Code,
    Illustration,
    TextTable,
    face,
    glossary_table,
    hand_faces,
    hand_text,
    number,
    span,
)
from omi_sim.render.result import NOTHING_PLAYED, Result, Section
from omi_sim.render.standings import Standings
from omi_sim.render.tables import Table
from omi_sim.render.terms import Terms
from omi_sim.stats import intervals
from omi_sim.stats.differences import adjusted
from omi_sim.stats.intervals import Estimate, Ratio

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart

_MOST_POSITIONS_SHOWN = 5
_MOST_SHOWN_OF_A_KIND = 2
_DOING = {"lead": "leading", "follow": "following suit", "discard": "discarding", "call": "calling"}
_WHEN = {"early": "while the stock lasts", "late": "once the stock is gone"}


@dataclass(frozen=True)
class KindRow:
    """A row says what one kind of decision costs: points a hand, and chances a game."""

    kind: str
    stage: str
    points_lost: float | None
    low: float | None
    high: float | None
    decisions: int
    differences: int
    win_chance_lost: float | None
    win_chance_low: float | None
    win_chance_high: float | None


@dataclass(frozen=True)
class PositionRow:
    """A row shows one costly decision. Cards are text, in the order of play."""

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
    trumps: str | None  # the suit that was called
    win_chance_lost: float | None
    win_chance_low: float | None
    win_chance_high: float | None


def _cost(confidence: float, deals: int, total: int, squares: int) -> Estimate:
    variance = (deals * squares - total**2) / (deals**2 * (deals - 1))
    return intervals.around(total / deals, variance, deals, abs(total / deals), confidence)


def _make_view_call(mistake: Mistake, cards: dict[str, str], rules: Rules) -> str:
    """Returns the Python call that makes the position. `cards` has the arguments that are cards."""
    arguments = [f'{name}="{text}"' for name, text in cards.items() if text]
    if rules.differences():
        arguments.append(f"rules={rules.as_text()!r}")
    if mistake.trumps >= 0:
        arguments.append(f'trumps="{SUITS[mistake.trumps]}"')
    if rules.as_view().kapothi_announced and mistake.kind not in (TRUMP_CALL, ANNOUNCEMENT):
        arguments.append(f"announcer={mistake.announcer}")
    if mistake.waiting_tokens:
        arguments.append(f"waiting_tokens={mistake.waiting_tokens}")
    if mistake.hand and rules.hands and mistake.has_chances:
        arguments.append(f"hand_number={mistake.hand}")
    if mistake.scores_at_deal and mistake.has_chances:
        arguments.append(f"scores_at_deal={list(mistake.scores_at_deal)}")
    return f"make_view({', '.join(arguments)}, scores={list(mistake.scores)})"


def _confirmed(
    progress: ReviewProgress, rules: Rules, confidence: float
) -> Iterator[tuple[PositionRow, Mistake]]:
    """Yields the decisions that fresh deals show to be mistakes."""
    together = adjusted(confidence, len(progress.mistakes))
    for mistake in (each for each in progress.mistakes if each.costs):
        history = list(map(card_text, mistake.history))
        start = len(history) - mistake.position
        table, played = " ".join(history[start:]), " ".join(history[:start])
        cards = {"held": hand_text(mistake.held), "table": table, "played": played}
        deals, *sums = mistake.costs
        cost, chance = _cost(together, deals, *sums[:2]), Estimate(None)
        if mistake.has_chances:
            chance = _cost(together, deals, *sums[2:]).scaled(1 / CERTAINTY)
        if ((chance if mistake.has_chances else cost).low or 0) > 0:
            row = PositionRow(
                mistake.game,
                mistake.hand,
                start // rules.players,
                *KINDS[mistake.kind],
                cards["held"],
                table,
                played,
                card_text(mistake.card),
                card_text(mistake.better),
                *cost,
                _make_view_call(mistake, cards, rules),
                SUITS[mistake.trumps] if mistake.trumps >= 0 else None,
                *chance,
            )
            yield row, mistake


def _glossary(rules: Rules) -> list[TextTable]:
    net = ". These are its tokens minus the other side's" if rules.has_tokens else ""
    meanings = {
        "win chance lost": "The chance of winning the game after the judge's card, less that after "
        "the bot's, in percentage points. A model of the rules gives it from the hand's result",
        f"{rules.score} lost": "What the hand gives after the judge's card, less what it gives "
        f"after the bot's. The judge plays the {Terms.of(rules).seat} on from both{net}",
        "early, late": "While the stock lasts, and after that",
        "discard": "A play by a seat that has no card of the led suit. It may be a trump",
        "choices": "Plays with more than one legal card",
    }
    return [glossary_table("What each word means", "word", meanings)]


class ReviewResult(Result[ReviewPlan, ReviewProgress]):
    """A review's result has `kinds` and `positions`, and a tournament's tables of its games."""

    def _make_sections(self) -> list[Section]:
        standings = Standings(self._plan, self._progress)
        return [
            Section(
                keys=self._keys,
                glossary=lambda: _glossary(self._plan.rules),
                warnings=self._on_failures(),
            ),
            Section(tables={"kinds": self._kinds}, text=self._kinds_text, charts=self._charts),
            Section(tables={"positions": Table(PositionRow, self._positions)}),
            standings.tables(),
        ]

    @functools.cached_property
    def _kinds(self) -> Table[KindRow]:
        sums, rows = self._base.sums(REVIEW), []
        rules = self._plan.rules.as_view()
        applies = {TRUMP_CALL: rules.trumps_called, ANNOUNCEMENT: rules.kapothi_announced}
        for kind, names in KINDS.items():
            if not (self.games and applies.get(kind, True)):
                continue
            counts = sums[kind].total("decisions"), sums[kind].total("differences")
            rows.append(
                KindRow(*names, *self._points_lost(kind), *counts, *self._chance_lost(kind))
            )
        return Table(KindRow, sorted(rows, key=lambda row: -(self._ranking(row).value or 0)))

    @functools.cached_property
    def _positions(self) -> dict[PositionRow, Mistake]:
        found = _confirmed(self._progress, self._plan.rules, self._confidence)
        return dict(sorted(found, key=lambda x: -(x[0].win_chance_lost or x[0].cost or 0)))

    def _on_failures(self) -> list[str]:
        return [
            f"some positions were left out of the search for the worst decisions, which deals the "
            f"hidden cards again. The other figures are whole. There, bot {label!r} {problem}"
            for label, problem in sorted(self._progress.failures.items())
        ]

    def _points_lost(self, kind: int = ALL_KINDS) -> Estimate:
        """Estimates the points that one kind of decision loses in each hand."""
        if not self.games:
            return Estimate(None)
        lost = Ratio(self._base.sums(REVIEW)[kind], "lost", "hands")
        return intervals.mean(lost, self._confidence)

    def _chance_lost(self, kind: int = ALL_KINDS) -> Estimate:
        """Estimates the chance of winning that one kind of decision loses in each game."""
        if not (self.games and self._plan.win_model):
            return Estimate(None)
        lost = Ratio(self._base.sums(REVIEW)[kind], "chance_lost", "games")
        return intervals.mean(lost, self._confidence).scaled(1 / CERTAINTY)

    def _ranking(self, row: KindRow) -> Estimate:
        """Returns what ranks a kind: its chances in percentage points, or else its points."""
        if self._plan.win_model:
            chance = Estimate(row.win_chance_lost, row.win_chance_low, row.win_chance_high)
            return chance.scaled(100)
        return Estimate(row.points_lost, row.low, row.high)

    @property
    def _judge(self) -> str:
        return self._plan.bots[1].label

    def _keys(self) -> dict[str, object]:
        names = "points_lost", "low", "high", "win_chance_lost", "win_chance_low", "win_chance_high"
        total = dict(zip(names, self._points_lost() + self._chance_lost(), strict=True))
        return {"bot": self._labels[0], "judge": self._judge, "against": self._opponent, **total}

    def _findings(self) -> list[str]:
        (bot, opponent), judge, terms = self._labels, self._judge, self._terms
        total, low, high = self._points_lost()
        if total is None:
            return [NOTHING_PLAYED]
        if not any(row.differences for row in self._kinds):
            games = f"{self.games:,} games"
            return [f"Nothing to find: in {games}, {bot} always played {judge}'s card."]
        net = "place, as its tokens minus the other side's"
        place = net if self._plan.rules.has_tokens else terms.seat
        findings = [
            f"{terms.among.capitalize()} {opponent}, {bot} scores {abs(total):.2f} "
            f"{terms.points} a hand {'less' if total >= 0 else 'more'} than {judge} would in its "
            f"{place} ({layout.level(self._confidence)} interval of the loss {span(low, high)})."
        ]
        if self._plan.win_model:
            chance, low, high = self._chance_lost()
            findings[0] += (
                f" Over a game, its chance of winning is {100 * abs(chance or 0):.1f} percentage "
                f"points {'lower' if (chance or 0) >= 0 else 'higher'} "
                f"(interval of the loss {span(low, high, 100, 1)})."
            )
        if low is None or high is None or low <= 0 <= high:
            findings[0] += " That is too few games to tell the two apart."
        elif high < 0:
            findings[0] += " So try a stronger --judge."
        if (self._ranking(worst := self._kinds[0]).low or 0) > 0:
            stage = self._stage(worst)
            doing = f"{_DOING[worst.kind]} {_WHEN.get(stage, stage)}".strip()
            findings[0] += f" It loses most in {doing}."
        if not self._positions:
            findings.append("Fresh deals of the hidden cards bore out no single mistake.")
        return findings

    def _stage(self, row: KindRow | PositionRow) -> str:
        """Returns a row's stage, or "" where there is no stock and so every card is late."""
        return row.stage if self._plan.rules.draw or row.kind == "call" else ""

    def _kind_and_stage(self, row: KindRow | PositionRow) -> str:
        return ", ".join(filter(None, [row.kind, self._stage(row)]))

    def _title(self) -> str:
        return f"An Omi review: {self._labels[0]}, judged by {self._judge}"

    def _charts(self) -> "dict[str, Chart]":
        if not self.games:
            return {}
        from omi_sim.render.canvas import against_zero_chart

        rows = [row for row in self._kinds if self._plan.rules.draw or row.stage != "early"]
        ends = {self._kind_and_stage(row): self._ranking(row) for row in rows}
        title, unit = "Where the wins go", "win chance lost in each game, in percentage points"
        if not self._plan.win_model:
            points = self._terms.points
            title, unit = f"Where the {points} go", f"{points} lost in each hand"
        return {"kinds": against_zero_chart(title, unit, rows, ends)}

    def _kinds_text(self) -> list[Block]:
        if not any(row.differences for row in self._kinds):
            return []
        lines = [
            {
                "kind": row.kind,
                "stage": self._stage(row),
                **self._chance_cells(row),
                f"{self._terms.points} lost": number(row.points_lost, 2),
                f"{layout.level(self._confidence)} interval": span(row.low, row.high),
                "choices": number(row.decisions / self.hands, 2),
                "judge differs": layout.percent(row.differences / row.decisions, 0),
            }
            for row in self._kinds
            if row.decisions
        ]
        title = "For each hand"
        if self._plan.win_model:
            title = "Win chance in percentage points for each game, and the rest for each hand"
        return [TextTable.of(title, lines, "<<>", names=2)]

    def _chance_cells(self, row: KindRow) -> dict[str, str]:
        if not self._plan.win_model:
            return {}
        chance, low, high = self._ranking(row)
        return {"win chance lost": number(chance, 2), "interval": span(low, high)}

    def _cost_words(self, row: PositionRow) -> str:
        digits, better = 2 if self._plan.rules.has_tokens else 1, face(parse_card(row.better))
        points = (
            f"makes {number(row.cost, digits)} {self._terms.points} more "
            f"(interval {span(row.low, row.high, places=digits)})."
        )
        if row.win_chance_lost is None:
            return f"{better} {points}"
        interval = span(row.win_chance_low, row.win_chance_high, 100, 1)
        return (
            f"{better} wins the game {100 * row.win_chance_lost:.1f} percentage points more often "
            f"(interval {interval}). In this hand, it {points}"
        )

    def _replay_words(self, row: PositionRow, folder: Path | str, option: str) -> list[str]:
        words = "replay", folder, row.game, "--hand", row.hand, option
        return [f"{command_line(*words)}  # trick {row.trick + 1}"] if self.folder else []

    def _position(self, place: int, row: PositionRow) -> Illustration:
        mistake, rules = self._positions[row], self._plan.rules
        title = (
            f"{place}. {self._kind_and_stage(row).capitalize()}: it "
            f"{'chose' if row.kind == 'call' else 'played'} {face(mistake.card)}, and "
            f"{face(mistake.better)} is better"
        )
        why = f"{reason(mistake, rules)} {self._cost_words(row)}".strip()
        lines = [
            *layout.paragraph(why, indent=3).splitlines(),
            *([f"trumps: {row.trumps}"] if row.trumps else []),
            f"held:  {hand_faces(mistake.held)}",
            f"table: {' '.join(map(face, parse_card_list(row.table))) or '(it leads)'}",
            f"gone:  {hand_faces(parse_cards(row.played)) or '(nothing)'}",
            row.make_view,
            *self._replay_words(row, self.folder or "", "--cards"),
        ]

        def draw() -> str:
            from omi_sim.commands.review.position_picture import picture

            python = Code(f"from omi_sim import make_view\n\nview = {row.make_view}")
            where = where_to_run(self._plan.scorings.values())
            code: list[Block] = [f"To make the position in Python, run this {where}:", python]
            for command in self._replay_words(row, ".", "--html"):
                code += ["To watch the hand, run this in the run's folder:", Code(command)]
            drawn = picture(mistake, rules, self._labels, bool(self._plan.win_model))
            return page.html_of(why) + drawn + page.folded("Code", page.html_of(*code))

        return Illustration("\n   ".join([title, *lines]), title, draw)

    def _terminal_text(self, detail: bool) -> list[Block]:
        return [*super()._terminal_text(detail), *self._worst_text()]

    def _first_on_page(self) -> dict[str, list[Block]]:
        from omi_sim.render.card_table.pages import table_style

        worst = self._worst_text()
        return {"The worst decisions": [Illustration("", "", table_style), *worst]} if worst else {}

    def _worst_text(self) -> list[Block]:
        """Shows the worst positions, but few of one kind, which tend to be one flaw."""
        shown: list[PositionRow] = []
        for row in self._positions:
            alike = sum((each.kind, each.stage) == (row.kind, row.stage) for each in shown)
            if alike < _MOST_SHOWN_OF_A_KIND:
                shown.append(row)
        worst = [self._position(*each) for each in enumerate(shown[:_MOST_POSITIONS_SHOWN], 1)]
        heading = (
            "The worst decisions found, each measured again on fresh deals of the hidden cards. "
            f"positions.csv has all {len(self._positions)}."
        )
        return [heading, *worst] if worst else []
