"""Holds a table as rows of one dataclass, and turns it into a DataFrame, JSON or CSV."""

import csv
import functools
import inspect
import io
import math
import typing
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from omi_sim.runs.streams.row_files import spreadsheet_text

if TYPE_CHECKING:
    import pandas as pd

Row_co = TypeVar("Row_co", covariant=True)

# By a field's annotation. None stands for an undefined figure.
_DTYPES: dict[object, str | None] = {
    str: None,
    str | None: None,
    int: "int64",
    int | None: "Int64",
    float: "float64",
    float | None: "float64",
    bool: "boolean",
    bool | None: "boolean",
}


@functools.cache
def _columns_of(kind: type) -> dict[str, str | None]:
    hints = typing.get_type_hints(kind)  # in the order of the arguments: keyword-only ones last
    return {name: _DTYPES[hints[name]] for name in inspect.signature(kind).parameters}


class Table(tuple[Row_co, ...], Generic[Row_co]):
    """Holds rows of one dataclass, and knows their columns even if there are no rows.

    docs/formats.md describes the columns of every table."""

    _kind: type

    def __new__(cls, kind: type[Row_co], rows: Iterable[Row_co]) -> "Table[Row_co]":
        table = super().__new__(cls, rows)
        table._kind = kind
        return table

    def __getnewargs__(self) -> tuple[type, tuple[Row_co, ...]]:  # for pickle and copy
        return self._kind, tuple(self)

    def dicts(self) -> list[dict[str, object]]:
        """Returns each row as a dict that can be written as JSON."""
        return [{name: getattr(row, name) for name in _columns_of(self._kind)} for row in self]

    def frame(self) -> "pd.DataFrame":
        """Returns a DataFrame. Its column types do not depend on which figures are undefined."""
        import pandas as pd  # which takes half a second, and no command needs

        columns = {
            name: pd.Series([getattr(row, name) for row in self], dtype=dtype)
            for name, dtype in _columns_of(self._kind).items()
        }
        return pd.DataFrame(columns)

    def to_csv(self) -> bytes:
        """Returns the table as the contents of a CSV file."""
        columns = _columns_of(self._kind)
        rows = (
            [_as_column_type(getattr(row, name), dtype) for name, dtype in columns.items()]
            for row in self
        )
        return csv_bytes(columns, rows)


def _as_column_type(value: Any, dtype: str | None) -> object:
    if value is None or dtype is None:
        return value
    return {"float64": float, "boolean": bool}.get(dtype, int)(value)


def _cell(value: object) -> object:
    return None if isinstance(value, float) and math.isnan(value) else spreadsheet_text(value)


def csv_bytes(header: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Returns CSV in UTF-8. Unless all is ASCII, it has the byte-order mark that Excel needs."""
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows([header, *(map(_cell, row) for row in rows)])
    text = file.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
