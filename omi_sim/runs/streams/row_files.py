"""Streams of rows, as CSV or Parquet, in flat memory."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from omi_sim.errors import InputError
from omi_sim.runs.plan import Plan
from omi_sim.runs.streams.definitions import STREAMS
from omi_sim.runs.streams.stream_file import Extent, StreamFile, not_as_left, writing

_ROWS_IN_A_GROUP = 1 << 17
_FORMULA_STARTS = ("=", "+", "-", "@")


def spreadsheet_text(cell: object) -> object:
    """An apostrophe stops a spreadsheet from running a label as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def is_parquet(path: str) -> bool:
    """Any other name means CSV."""
    return path.lower().endswith((".parquet", ".pq"))


def _csv_cell(text: str) -> str:
    cell = io.StringIO()
    csv.writer(cell, lineterminator="").writerow([spreadsheet_text(text)])
    return cell.getvalue()


class RowFormat:
    """How the integer rows of one of a plan's streams are written."""

    def __init__(self, plan: Plan, stream: str) -> None:
        target, line_up = plan.options.streams[stream], plan.line_ups[0]
        self.columns = target.columns
        self.is_parquet = is_parquet(target.path)
        self.row_bytes = 8 * len(self.columns)
        names = {"match": [m.name for m in line_up.matches], "entrant": plan.labels(line_up)}
        cells = STREAMS[stream].columns
        # For each column of text, what its integers stand for.
        self.texts = {name: names[cells[name]] for name in self.columns if cells[name] in names}

    @property
    def header(self) -> bytes:
        """Of a CSV file, with the byte-order mark that Excel needs for more than ASCII."""
        is_ascii = all(text.isascii() for texts in self.texts.values() for text in texts)
        return (",".join(self.columns) + "\n").encode("ascii" if is_ascii else "utf-8-sig")

    def encode(self, rows: np.ndarray) -> bytes:
        """What is appended to the file, or for Parquet to its spool."""
        if self.is_parquet:
            return rows.astype("<i8").tobytes()
        cells = rows.astype(object)
        for column, texts in self.texts.items():
            index = self.columns.index(column)
            cells[:, index] = np.array(list(map(_csv_cell, texts)), object)[rows[:, index]]
        line = ",".join(["%s"] * len(self.columns)) + "\n"
        return (line * len(rows) % tuple(cells.ravel())).encode()


def open_stream(plan: Plan, stream: str, written: Extent) -> StreamFile:
    """One of the plan's files, ready for more."""
    path = Path(plan.options.streams[stream].path)
    if not STREAMS[stream].rows:
        return StreamFile(path, written)
    form = RowFormat(plan, stream)
    if form.is_parquet:
        return _ParquetFile(path, written, form)
    return StreamFile(path, written, form.header)


def spool_of(path: Path) -> Path:
    """Where rows wait to join a Parquet file."""
    return path.with_name(f"{path.name}.spool")


def import_pyarrow() -> tuple[Any, Any]:
    """pyarrow and its Parquet module, or a clear error."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            "Parquet needs omi-sim's `parquet` extra. A .csv file needs none"
        ) from None
    return pyarrow, pyarrow.parquet


class _ParquetFile(StreamFile):
    """Parquet cannot be appended to, and is unreadable until it is closed. So rows go to a spool,
    which survives a crash, and join the file whenever the run stops.
    """

    def __init__(self, path: Path, written: Extent, form: RowFormat) -> None:
        self._target, self._form = path, form
        self._arrow, self._parquet = import_pyarrow()
        spool = spool_of(path)
        self._converted = self._bytes_converted() if written.length else 0
        spooled = written.length - self._converted
        if spooled < 0 or (spooled and (not spool.is_file() or spool.stat().st_size < spooled)):
            raise not_as_left(path)
        if not written.length and path.is_file() and path.stat().st_size:
            raise not_as_left(path)
        if not spooled:
            spool.unlink(missing_ok=True)
        super().__init__(spool, Extent(spooled))

    def _check(self, written: Extent) -> None:
        """The checksum covers rows that have left the spool, so only lengths can be compared."""

    def _bytes_converted(self) -> int:
        if not self._target.exists():
            return 0
        try:
            return int(self._parquet.read_metadata(self._target).num_rows) * self._form.row_bytes
        except (OSError, ValueError):
            raise not_as_left(self._target) from None

    def close(self, written: Extent) -> None:
        super().close(Extent(written.length - self._converted))
        if not written.length:
            self._path.unlink(missing_ok=True)
            return
        draft = self._target.with_name(f".{self._target.name}.part")
        schema = self._table(b"").schema
        with writing(self._target):
            with draft.open("wb") as file, self._parquet.ParquetWriter(file, schema) as writer:
                for table in self._all_rows():
                    writer.write_table(table)
            draft.replace(self._target)
            self._path.unlink()

    def _all_rows(self) -> Iterator[Any]:
        if self._converted:
            with self._parquet.ParquetFile(self._target) as earlier:
                yield from map(earlier.read_row_group, range(earlier.num_row_groups))
        with self._path.open("rb") as spool:
            yield from map(
                self._table, iter(lambda: spool.read(_ROWS_IN_A_GROUP * self._form.row_bytes), b"")
            )

    def _table(self, data: bytes) -> Any:
        rows = np.frombuffer(data, "<i8").reshape(-1, len(self._form.columns))
        columns = dict(zip(self._form.columns, rows.T, strict=True))
        for column, names in self._form.texts.items():
            columns[column] = self._arrow.array(names).take(self._arrow.array(columns[column]))
        return self._arrow.table(columns)
