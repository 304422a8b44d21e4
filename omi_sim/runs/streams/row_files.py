"""Writes rows of integers as a CSV or Parquet file.

Parquet cannot be appended to, and is unreadable until it is closed. So rows first go to a spool: a
file of plain integers, which survives a crash. They are moved into the Parquet file whenever the
run stops. To check that file on resuming, its rows are turned back into the same integers.
"""

import contextlib
import csv
import functools
import io
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from omi_sim.cards import cards_text, only
from omi_sim.errors import InputError
from omi_sim.game.transcript import CARD_NAMES
from omi_sim.game.values import SUITS
from omi_sim.runs.files import already_exists, writing
from omi_sim.runs.plan import Plan
from omi_sim.runs.streams.stream_file import Extent, StreamFile, missing_or_changed

_ROWS_IN_A_GROUP = 1 << 17
_FORMULA_STARTS = ("=", "+", "-", "@")
_CARD_BITS = {name: only(card) for card, name in enumerate(CARD_NAMES)}


def spreadsheet_text(cell: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def is_parquet(path: str) -> bool:
    return path.lower().endswith((".parquet", ".pq"))


def _csv_cell(text: str) -> str:
    cell = io.StringIO()
    csv.writer(cell, lineterminator="").writerow([spreadsheet_text(text)])
    return cell.getvalue()


class _TextColumn(NamedTuple):
    """Turns a column's integers into an array of texts, and one text back."""

    texts: Callable[[np.ndarray], np.ndarray]
    integer: Callable[[str], int]


def _column_of(texts: Sequence[str]) -> _TextColumn:
    first_places = {text: place for place, text in reversed(list(enumerate(texts)))}
    return _TextColumn(np.array(texts, object).take, first_places.__getitem__)


@functools.cache
def _texts_by_suit() -> np.ndarray:
    """Returns the text of every set of cards of one suit, with a space after each card.

    The array is indexed by [suit, the set as 13 bits]. Any set's text is then four look-ups.
    """
    sets = ([ranks << 13 * suit for ranks in range(1 << 13)] for suit in range(4))
    return np.array([[f"{cards_text(x)} " if x else "" for x in suit] for suit in sets], object)


def _set_texts(sets: np.ndarray) -> np.ndarray:
    suits = (_texts_by_suit()[suit][sets >> 13 * suit & (1 << 13) - 1] for suit in range(4))
    return np.array([(a + b + c + d)[:-1] for a, b, c, d in zip(*suits, strict=True)], object)


_SETS = _TextColumn(_set_texts, lambda text: sum(map(_CARD_BITS.__getitem__, text.split())))

_TRUMPS = _TextColumn(
    _column_of([*SUITS, "none"]).texts, lambda text: SUITS.index(text) if text in SUITS else -1
)


class RowFormat:
    """Says how the integer rows of one of a plan's streams are written."""

    def __init__(self, plan: Plan, stream: str) -> None:
        target, line_up = plan.options.streams[stream], plan.line_ups[0]
        self.columns = target.columns
        self.is_parquet = is_parquet(target.path)
        self.row_bytes = 8 * len(self.columns)
        labels = {"variant": [m.name for m in line_up.matches], "bot": plan.seated_labels(line_up)}
        self._is_ascii = all(text.isascii() for texts in labels.values() for text in texts)
        as_cell = str if self.is_parquet else _csv_cell
        known = {name: _column_of(list(map(as_cell, texts))) for name, texts in labels.items()}
        known |= {"card": _column_of(CARD_NAMES), "held": _SETS, "legal": _SETS, "trumps": _TRUMPS}
        self.text_columns = {name: known[name] for name in self.columns if name in known}

    @property
    def header(self) -> bytes:
        """Returns a CSV file's first line. Excel needs a byte-order mark for non-ASCII labels."""
        return (",".join(self.columns) + "\n").encode("ascii" if self._is_ascii else "utf-8-sig")

    def row_ends(self, data: bytes) -> np.ndarray:
        """Returns the offset at which each row ends, in what `encode` returned."""
        if self.is_parquet:
            return np.arange(self.row_bytes, len(data) + 1, self.row_bytes)
        return np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1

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


def spool_of(path: Path) -> Path:
    """Returns the path of the spool, where rows wait to be moved into a Parquet file."""
    return path.with_name(f"{path.name}.spool")


def import_pyarrow() -> Any:
    """Returns pyarrow with its Parquet module loaded, or says which extra to install."""
    try:
        import pyarrow.parquet
    except ImportError:
        message = "Parquet needs omi-sim's `parquet` extra. A .csv file needs none"
        raise InputError(message) from None
    return pyarrow


class ParquetFile(StreamFile):
    """Appends to the spool as a `StreamFile`, and moves its rows to the target in `finish`."""

    def __init__(self, target: Path, form: RowFormat) -> None:
        self._target, self._form, self._arrow = target, form, import_pyarrow()
        super().__init__(spool_of(target))
        self._is_new = True  # an empty spool is never worth keeping

    def resume_from(self, written: Extent, may_have_tail: bool) -> None:
        if not written.length and self._has_target():
            raise already_exists(self._target)
        self._earlier = Extent().after_all(self._converted_pieces())
        missing = written.length - self._earlier.length
        if not 0 <= missing <= self.size or (not missing and self._earlier != written):
            raise missing_or_changed(self._target)
        if not missing and self._repeats_the_last_rows():
            super().empty()
        super().resume_from(written, may_have_tail)

    def _has_target(self) -> bool:
        return self._target.is_file() and self._target.stat().st_size > 0

    def _repeats_the_last_rows(self) -> bool:
        """Detects a crash between writing the Parquet file and removing the spool."""
        offset = self._earlier.length - self.size
        if not self.size or offset < 0:
            return False
        start = Extent()
        for piece in self._converted_pieces():
            start = start.after(piece[: offset - start.length])
        return start.after_all(self.pieces(0, self.size)) == self._earlier

    def _converted_pieces(self) -> Iterator[bytes]:
        if not self._has_target():
            return
        try:
            with self._target.open("rb") as file:
                for rows in self._arrow.parquet.ParquetFile(file).iter_batches(_ROWS_IN_A_GROUP):
                    yield self._as_integers(rows).astype("<i8").tobytes()
        except (OSError, KeyError, TypeError, ValueError, self._arrow.ArrowException):
            raise missing_or_changed(self._target) from None

    def _as_integers(self, rows: Any) -> np.ndarray:
        if tuple(rows.schema.names) != self._form.columns:
            raise ValueError("it has other columns")
        columns = {}
        for name in self._form.columns:
            if text := self._form.text_columns.get(name):
                coded = rows[name].cast("string").dictionary_encode()
                integers = np.array(list(map(text.integer, coded.dictionary.to_pylist())), np.int64)
                columns[name] = integers[coded.indices.to_numpy()]
            else:
                columns[name] = rows[name].cast("int64").to_numpy()
        if "variant" in columns:  # A length-matched form shares the previous match's name.
            columns["variant"] = columns["variant"] + columns["length_matched"]
        return np.column_stack(list(columns.values()))

    def _as_table(self, data: bytes) -> Any:
        rows = np.frombuffer(data, "<i8").reshape(-1, len(self._form.columns))
        columns = dict(zip(self._form.columns, rows.T, strict=True))
        for name, text in self._form.text_columns.items():
            columns[name] = self._arrow.array(text.texts(columns[name]), self._arrow.string())
        return self._arrow.table(columns)

    def finish(self, written: Extent) -> bool:
        if super().finish(written):
            return True  # The spool has a tail to keep, so its rows cannot be moved yet.
        if self.size:
            temp = self._target.with_name(f".{self._target.name}.part")
            with writing(self._target):
                try:
                    self._write_all(temp, written)
                    temp.replace(self._target)
                finally:
                    with contextlib.suppress(OSError):
                        temp.unlink()
            super().empty()
        return False

    def _write_all(self, temp: Path, written: Extent) -> None:
        group_bytes, found = _ROWS_IN_A_GROUP * self._form.row_bytes, Extent()
        starts = range(0, self.size, group_bytes)
        spooled = (b"".join(self.pieces(start, group_bytes)) for start in starts)
        schema = self._as_table(b"").schema
        with (
            temp.open("wb") as file,
            self._arrow.parquet.ParquetWriter(file, schema) as writer,
        ):
            for piece in itertools.chain(self._converted_pieces(), spooled):
                writer.write_table(self._as_table(piece))
                found = found.after(piece)
        if found != written:  # Something changed or created the file while the run was playing.
            raise missing_or_changed(self._target)

    def empty(self) -> None:
        super().empty()
        if self._earlier.length:  # so `resume_from` has shown the target to be the run's own
            with writing(self._target):
                self._target.unlink()
