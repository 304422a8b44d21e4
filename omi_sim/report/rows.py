"""A table as rows of plain values, from which both its DataFrame and its JSON are made."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from omi_sim.stats.intervals import Estimate

Row = dict[str, Any]
_DTYPES = {"count": "int64", "whole": "Int64", "real": "float64", "flag": "boolean"}


@dataclass(frozen=True)
class Column:
    """A column of a table: its kind ("text", or a key of _DTYPES) and what it means."""

    kind: str
    meaning: str


def text(meaning: str) -> Column:
    """A column of text."""
    return Column("text", meaning)


def count(meaning: str) -> Column:
    """A column of integers that are always known."""
    return Column("count", meaning)


def real(meaning: str) -> Column:
    """A column of numbers that may be undefined."""
    return Column("real", meaning)


def with_interval(name: str, meaning: str) -> dict[str, Column]:
    """Three columns: a figure and the ends of its interval."""
    ends = {f"{name}_{end}": real(f"The {end} end of its interval") for end in ("low", "high")}
    return {name: real(meaning), **ends}


def interval_cells(name: str, estimate: Estimate) -> Row:
    """The cells for `with_interval`."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))


class Rows(list[Row]):
    """Rows that know their columns. None stands for an undefined figure."""

    def __init__(self, columns: dict[str, Column], rows: Iterable[Row]) -> None:
        super().__init__({name: row[name] for name in columns} for row in rows)
        self.columns = columns

    def frame(self) -> pd.DataFrame:
        """The table, with the same column types however many figures are undefined."""
        return pd.DataFrame({name: self._series(name) for name in self.columns})

    def _series(self, name: str) -> "pd.Series[Any]":
        values, kind = [row[name] for row in self], self.columns[name].kind
        return pd.Series(values, dtype=None if kind == "text" else _DTYPES[kind])
