"""Turns rows of integers into the cells of a CSV or Parquet file, and back."""

import csv
import functools
import io
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from omi_sim.cards import card_text, cards_text, only
from omi_sim.runs.plan import Plan

_FORMULA_STARTS = ("=", "+", "-", "@")
_CARD_NAMES = [card_text(card) for card in range(52)]
_CARD_BITS = {name: only(card) for card, name in enumerate(_CARD_NAMES)}


def spreadsheet_text(cell: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def is_parquet(path: str) -> bool:
    return path.lower().endswith((".parquet", ".pq"))


def _csv_cell(text: str) -> str:
    cell = io.StringIO()
    csv.writer(cell, lineterminator="").writerow([spreadsheet_text(text)])
    return cell.getvalue()


class TextColumn(NamedTuple):
    """Turns a column's integers into an array of texts, and one text back."""

    texts: Callable[[np.ndarray], np.ndarray]
    integer: Callable[[str], int]


def _listed(texts: Sequence[str]) -> TextColumn:
    first_places = {text: place for place, text in reversed(list(enumerate(texts)))}
    return TextColumn(np.array(texts, object).take, first_places.__getitem__)


@functools.cache
def _texts_by_suit() -> np.ndarray:
    """Returns the text of every set of cards of one suit, with a space after each card.

    The array is indexed by [suit, the set as 13 bits]. Any set's text is then four look-ups.
    """
    sets = ([ranks << 13 * suit for ranks in range(1 << 13)] for suit in range(4))
    return np.array([[f"{cards_text(x)} " if x else "" for x in suit] for suit in sets], object)


def _set_texts(sets: np.ndarray) -> np.ndarray:
    suits = (
        texts[sets >> 13 * suit & (1 << 13) - 1] for suit, texts in enumerate(_texts_by_suit())
    )
    return np.array([(a + b + c + d)[:-1] for a, b, c, d in zip(*suits, strict=True)], object)


_SETS = TextColumn(_set_texts, lambda text: sum(map(_CARD_BITS.__getitem__, text.split())))


class RowFormat:
    """Says how the integer rows of one of a plan's streams are written."""

    def __init__(self, plan: Plan, stream: str) -> None:
        target, line_up = plan.options.streams[stream], plan.line_ups[0]
        self.columns = target.columns
        self.is_parquet = is_parquet(target.path)
        self.row_bytes = 8 * len(self.columns)
        labels = {"variant": [m.name for m in line_up.matches], "bot": plan.labels(line_up)}
        self._is_ascii = all(text.isascii() for texts in labels.values() for text in texts)
        as_cell = str if self.is_parquet else _csv_cell
        known = {name: _listed(list(map(as_cell, texts))) for name, texts in labels.items()}
        known |= {"card": _listed(_CARD_NAMES), "held": _SETS, "legal": _SETS}
        self.text_columns = {name: known[name] for name in self.columns if name in known}

    @property
    def header(self) -> bytes:
        """Returns a CSV file's first line. Excel needs a byte-order mark for non-ASCII labels."""
        return (",".join(self.columns) + "\n").encode("ascii" if self._is_ascii else "utf-8-sig")

    def encode(self, rows: np.ndarray) -> bytes:
        """Returns the bytes to append to a CSV file, or to a Parquet file's spool."""
        if self.is_parquet:
            return rows.astype("<i8").tobytes()
        cells = rows.astype(object)
        for name, column in self.text_columns.items():
            index = self.columns.index(name)
            cells[:, index] = column.texts(rows[:, index])
        line = ",".join(["%s"] * len(self.columns)) + "\n"
        return (line * len(rows) % tuple(cells.ravel())).encode()
