"""Streams of rows, as CSV or Parquet, in flat memory."""

import csv
import io

import numpy as np

from omi_sim.runs.plan import Plan
from omi_sim.runs.streams.definitions import STREAMS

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
