"""The --per-game file: a row for each game and seat, as CSV or Parquet, in flat memory."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from omi_sim.engine.state import SOURCES
from omi_sim.errors import InputError
from omi_sim.runs.plan import Plan
from omi_sim.runs.stream_file import Extent, StreamFile, not_as_left, writing

# Workers make rows of these as integers, with `variant` and `bot` as indices.
COLUMNS = (
    *("variant", "length_matched", "block", "game", "seat", "bot", "first_dealer", "hands"),
    *("finished", "won", "score", *(f"{source}_points" for source in SOURCES)),
)
_ROW_BYTES = 8 * len(COLUMNS)
_ROWS_IN_A_GROUP = 1 << 17
_FORMULA_STARTS = ("=", "+", "-", "@")


def spreadsheet_text(cell: object) -> object:
    """An apostrophe stops a spreadsheet from running a label as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def is_parquet(path: str) -> bool:
    """Any other name means CSV."""
    return path.lower().endswith((".parquet", ".pq"))


def _names(plan: Plan) -> dict[str, list[str]]:
    part = plan.parts[0]
    return {"variant": [match.name for match in part.matches], "bot": plan.labels(part)}


def _csv_cell(text: str) -> str:
    cell = io.StringIO()
    csv.writer(cell, lineterminator="").writerow([spreadsheet_text(text)])
    return cell.getvalue()


def encode_rows(plan: Plan, rows: np.ndarray) -> bytes:
    """What is appended to the file, or for Parquet to its spool."""
    if is_parquet(plan.options.per_game or ""):
        return rows.astype("<i8").tobytes()
    cells = rows.astype(object)
    for column, names in _names(plan).items():
        index = COLUMNS.index(column)
        cells[:, index] = np.array(list(map(_csv_cell, names)), object)[rows[:, index]]
    return ((",".join(["%s"] * len(COLUMNS)) + "\n") * len(rows) % tuple(cells.ravel())).encode()


def open_per_game(plan: Plan, written: Extent) -> StreamFile:
    """The file, ready for more rows."""
    path = plan.options.per_game
    assert path is not None
    if is_parquet(path):
        return _ParquetFile(Path(path), written, _names(plan))
    is_ascii = all(name.isascii() for names in _names(plan).values() for name in names)
    header = (",".join(COLUMNS) + "\n").encode("ascii" if is_ascii else "utf-8-sig")  # for Excel
    return StreamFile(Path(path), written, header)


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
    which survives a crash, and join the file at the end of each sitting.
    """

    def __init__(self, path: Path, written: Extent, names: dict[str, list[str]]) -> None:
        self._target, self._names = path, names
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
            return int(self._parquet.read_metadata(self._target).num_rows) * _ROW_BYTES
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
                self._table, iter(lambda: spool.read(_ROWS_IN_A_GROUP * _ROW_BYTES), b"")
            )

    def _table(self, data: bytes) -> Any:
        rows = np.frombuffer(data, "<i8").reshape(-1, len(COLUMNS))
        columns: dict[str, Iterable[Any]] = dict(zip(COLUMNS, rows.T, strict=True))
        for column, names in self._names.items():
            columns[column] = self._arrow.array(names).take(self._arrow.array(columns[column]))
        return self._arrow.table(columns)
