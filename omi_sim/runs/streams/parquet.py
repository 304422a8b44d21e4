"""Writes a stream as a Parquet file.

Parquet cannot be appended to, and is unreadable until it is closed. So rows first go to a spool: a
file of plain integers, which survives a crash. They are moved into the Parquet file whenever the
run stops. To check that file on resuming, its rows are turned back into the same integers.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from omi_sim.errors import InputError
from omi_sim.runs.files import already_exists, writing
from omi_sim.runs.streams.row_files import RowFormat
from omi_sim.runs.streams.stream_file import Extent, StreamFile, not_as_left

_ROWS_IN_A_GROUP = 1 << 17


def spool_of(path: Path) -> Path:
    """Returns the path of the spool, where rows wait to be moved into a Parquet file."""
    return path.with_name(f"{path.name}.spool")


def import_pyarrow() -> Any:
    """Returns pyarrow with its Parquet module loaded, or says which extra to install."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            "Parquet needs omi-sim's `parquet` extra. A .csv file needs none"
        ) from None
    return pyarrow


class ParquetFile(StreamFile):
    """Appends to the spool as a `StreamFile`, and moves its rows to the target in `finish`."""

    def __init__(self, target: Path, form: RowFormat) -> None:
        self._target, self._form, self._arrow = target, form, import_pyarrow()
        self._converted = Extent()
        super().__init__(spool_of(target))
        self._is_new = True  # an empty spool is never worth keeping

    def go_on_from(
        self, written: Extent, may_have_tail: bool, before: Extent | None = None
    ) -> None:
        if not written.length and self._has_target():
            raise already_exists(self._target)
        self._converted = Extent().after_all(self._converted_pieces())
        missing = written.length - self._converted.length
        if not 0 <= missing <= self.size or (not missing and self._converted != written):
            raise not_as_left(self._target)
        if not missing and self._repeats_the_last_rows():
            super().empty()
        super().go_on_from(written, may_have_tail, self._converted)

    def _has_target(self) -> bool:
        return self._target.is_file() and self._target.stat().st_size > 0

    def _repeats_the_last_rows(self) -> bool:
        """Detects a crash between writing the Parquet file and removing the spool."""
        earlier = self._converted.length - self.size
        if not self.size or earlier < 0:
            return False
        start = Extent()
        for piece in self._converted_pieces():
            start = start.after(piece[: earlier - start.length])
        return start.after_all(self.pieces(0, self.size)) == self._converted

    def _converted_pieces(self) -> Iterator[bytes]:
        if not self._has_target():
            return
        try:
            with self._target.open("rb") as file:
                for rows in self._arrow.parquet.ParquetFile(file).iter_batches(_ROWS_IN_A_GROUP):
                    yield self._as_integers(rows).astype("<i8").tobytes()
        except (OSError, KeyError, TypeError, ValueError, self._arrow.ArrowException):
            raise not_as_left(self._target) from None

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
            draft = self._target.with_name(f".{self._target.name}.part")
            with writing(self._target):
                try:
                    self._write_all(draft, written)
                    draft.replace(self._target)
                finally:
                    with contextlib.suppress(OSError):
                        draft.unlink()
            super().empty()
        return False

    def _write_all(self, draft: Path, written: Extent) -> None:
        group_bytes, found = _ROWS_IN_A_GROUP * self._form.row_bytes, Extent()
        spooled = (
            b"".join(self.pieces(start, group_bytes)) for start in range(0, self.size, group_bytes)
        )
        schema = self._as_table(b"").schema
        with draft.open("wb") as file, self._arrow.parquet.ParquetWriter(file, schema) as writer:
            for pieces in (self._converted_pieces(), spooled):
                for piece in pieces:
                    writer.write_table(self._as_table(piece))
                    found = found.after(piece)
        if found != written:  # Something changed or created the file while the run was playing.
            raise not_as_left(self._target)

    def empty(self) -> None:
        super().empty()
        if self._before:  # Then `go_on_from` has shown the Parquet file to be the run's own.
            with writing(self._target):
                self._target.unlink()
