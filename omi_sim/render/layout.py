"""Lays out tables, numbers and lists as plain text. Labels are never treated as markup."""

import itertools
import math
import shutil
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from rich.cells import cell_len

from omi_sim.cards import CALLS, card_text, contains, each, rank_of, suit_of
from omi_sim.game.rules import SWITCHES, Rules, settings_text
from omi_sim.metrics.definition import Wording

UNDEFINED = "n/a"
BAR_HEIGHTS = " ▁▂▃▄▅▆▇█"
SUIT_SIGNS = "♣♦♥♠"
RANK_FACES = (*"23456789", "10", *"JQKA")
MOST_NAMED = 4  # A sentence or a title lists at most this many names.
_MOST_BARS = 24
_WIDTH = 96
_PROSE_WIDTH = 54


@dataclass
class TextTable:
    """Holds a table of text for the terminal or the page.

    A cell may have several lines. `align` has a character for each column: < or > to align it,
    PROSE if its text wraps, or PICTURE if only the terminal shows it. The last character repeats
    for any further columns. A row that is a single string is a heading for the rows below it.
    """

    PICTURE: ClassVar[str] = "#"
    PROSE: ClassVar[str] = "~"

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str] | str]
    align: str
    notes: Sequence[str] = ()
    name_columns: int = 1  # This many columns stay in sight when a page scrolls sideways.
    on_page: "TextTable | None" = None  # a fuller form, which is too wide for a terminal

    @classmethod
    def of(cls, title: str, rows: Sequence[dict[str, str]], align: str, names: int = 1) -> Self:
        """Builds a table from at least one row, each of which maps the headings to its cells."""
        return cls(title, list(rows[0]), [list(row.values()) for row in rows], align, (), names)

    @property
    def alignments(self) -> str:
        """Returns `align`, extended to one character for every column."""
        return self.align.ljust(len(self.header), self.align[-1])

    def _lines_of(self, row: Sequence[str] | str) -> Iterable[Sequence[str] | str]:
        if isinstance(row, str):
            return [row]
        cells = (
            [part for line in cell.split("\n") for part in textwrap.wrap(line, _PROSE_WIDTH)]
            if align == self.PROSE
            else cell.split("\n")
            for cell, align in zip(row, self.alignments, strict=True)
        )
        return itertools.zip_longest(*cells, fillvalue="")

    def _lines(self) -> tuple[list[Sequence[str] | str], list[int]]:
        """Returns the lines of cells, and the width of each column."""
        lines = [line for row in (self.header, *self.rows) for line in self._lines_of(row)]
        columns = zip(*(line for line in lines if not isinstance(line, str)), strict=True)
        return lines, [max(map(cell_len, column)) for column in columns]

    @property
    def width(self) -> int:
        return sum(width + 2 for width in self._lines()[1])

    def __str__(self) -> str:
        lines, widths = self._lines()

        def pad(cell: str, width: int, align: str) -> str:
            room = " " * (width - cell_len(cell))
            return room + cell if align == ">" else cell + room

        aligns = self.alignments
        body = [
            line if isinstance(line, str) else "  " + "  ".join(map(pad, line, widths, aligns))
            for line in lines
        ]
        title = [self.title] if self.title else []
        return "\n".join([*title, *map(str.rstrip, body), *map(paragraph, self.notes)])


class Code(str):
    """Marks lines that are shown as they are, without wrapping."""

    __slots__ = ()


@dataclass(frozen=True)
class Illustration:
    """An illustration is `text` in the terminal, and a drawing on a page, made only if wanted."""

    text: str
    title: str
    draw: Callable[[], str]  # returns the HTML that goes under the title

    def __str__(self) -> str:
        return self.text


Block = TextTable | Illustration | str


def listed(items: Iterable[str], most: int | None = None) -> str:
    """Joins items as "a, b and c", or as "a, b and 7 more" if there are more than `most`."""
    names = list(items)
    if most and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def paragraph(text: str, indent: int = 0) -> str:
    """Wraps text between words, to fit the terminal after the caller has indented it."""
    width = max(min(_WIDTH, shutil.get_terminal_size((_WIDTH + 1, 0)).columns - 1) - indent, 1)
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)


def number(value: float | None, places: int = 1, sign: str = "") -> str:
    """Formats a number, or gives UNDEFINED for None. Pass `sign="+"` to always show the sign."""
    return UNDEFINED if value is None else f"{value:{sign}z,.{places}f}"


def counted(amount: int, thing: str) -> str:
    """Returns words such as "1 trick" or "2 tricks"."""
    return f"{amount:,} {thing}" + ("" if amount == 1 else "s")


def percent(share: float | None, places: int = 2) -> str:
    return UNDEFINED if share is None else f"{100 * share:z.{places}f}%"


def amount(wording: Wording, value: float | None, places: int = 2) -> str:
    """Formats a metric's value, as a percentage if its wording asks for one."""
    return percent(value, places) if wording.percent else number(value, 2)


def span(
    low: float | None, high: float | None, scale: float = 1, places: int = 2, sign: str = ""
) -> str:
    """Formats an interval, rounded outwards so that it never looks narrower than it is."""
    if low is None or high is None:
        return UNDEFINED
    unit = 10**places
    ends = math.floor(round(low * scale * unit, 6)), math.ceil(round(high * scale * unit, 6))
    return " to ".join(number(end / unit, places, sign) for end in ends)


def level(confidence: float) -> str:
    """Formats a confidence level, such as "95%"."""
    return f"{100 * confidence:.10g}%"


def rules_line(rules: Rules) -> str:
    """Returns a line with the switches of the rulebook, and any house rules in force."""
    rulebook = {key: getattr(rules, key) for key, switch in SWITCHES.items() if not switch["house"]}
    for key in rules.idle_switches() if rules.has_tokens else ():
        rulebook.pop(key, None)
    return "Rules: " + settings_text(rulebook | rules.differences(), between=" ")


def binned(
    histograms: Sequence[dict[int, int]], most_bars: int
) -> tuple[list[float], list[list[int]]]:
    """Puts histograms into common bars. Returns the edges, and each histogram's bar counts."""
    values = sorted({value for histogram in histograms for value in histogram}) or [0]
    low, high = values[0], values[-1]
    # Each bar must cover equally many possible values, or some would be taller by accident.
    step = math.gcd(*(value - low for value in values)) or 1
    width = step * math.ceil(((high - low) // step + 1) / most_bars)
    bars = [[0] * ((high - low) // width + 1) for _ in histograms]
    for own, histogram in zip(bars, histograms, strict=True):
        for value, count in histogram.items():
            own[(value - low) // width] += count
    return [low - step / 2 + width * bar for bar in range((high - low) // width + 2)], bars


def small_histograms(histograms: Sequence[dict[int, int]]) -> tuple[str, list[str]]:
    """Returns the range that the histograms cover, and a line of bars for each over that range."""
    values = [value for histogram in histograms for value in histogram]
    if not values:
        return "", [""] * len(histograms)
    lines = []
    for bars in binned(histograms, _MOST_BARS)[1]:
        heights = (round(bar / max(*bars, 1) * (len(BAR_HEIGHTS) - 1)) for bar in bars)
        lines.append("|" + "".join(BAR_HEIGHTS[height] for height in heights) + "|")
    return f"{min(values):,} to {max(values):,}", lines


def sorted_cards(cards: int) -> list[int]:
    """Lists a set of cards as a player holds them: by suit, and each suit from high to low."""
    return sorted(each(cards), key=lambda card: (suit_of(card), -rank_of(card)))


def face(move: int) -> str:
    """Returns a card as people write it, such as 10♥, or a call. `parse_card` reads it back."""
    if contains(CALLS, move):
        return card_text(move)
    return RANK_FACES[rank_of(move)] + SUIT_SIGNS[suit_of(move)]


def hand_faces(cards: int) -> str:
    return " ".join(map(face, sorted_cards(cards)))


def hand_text(cards: int) -> str:
    return " ".join(map(card_text, sorted_cards(cards)))


def glossary_table(title: str, heading: str, meanings: dict[str, str]) -> TextTable:
    return TextTable(title, [heading, ""], list(meanings.items()), "<" + TextTable.PROSE)


def short_time(seconds: float) -> str:
    """Returns a time to about two digits, such as "1.5 ms". Clocks cannot tell the least apart."""
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            places = 1 if seconds < 10 * size else 0
            return f"{seconds / size:.{places}f} {unit}"
    return f"{seconds * 1e6:.1f} µs" if seconds >= 1e-7 else "under 0.1 µs"
