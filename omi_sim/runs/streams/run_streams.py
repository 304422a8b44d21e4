"""Connects the streams to a run: workers make the records, and the parent opens the files."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from omi_sim.runs.plan import Plan
from omi_sim.runs.streams.definitions import STREAMS, LoggedGames
from omi_sim.runs.streams.row_files import ParquetFile, RowFormat, spool_of
from omi_sim.runs.streams.stream_file import Extent, StreamFile


class StreamRecords:
    """Collects a chunk's records match by match, and returns them sorted by game.

    Sorting makes their order independent of where chunks begin. Only the first line-up has records.
    """

    def __init__(self, plan: Plan, line_up: int) -> None:
        self._plan = plan
        self._targets = plan.options.streams if line_up == 0 else {}
        self.needs_cards = any(STREAMS[name].needs_cards for name in self._targets)
        self.needs_details = any(STREAMS[name].needs_details for name in self._targets)
        self._lines: dict[str, list[tuple[int, str]]] = {name: [] for name in self._targets}
        self._rows: dict[str, list[np.ndarray]] = {name: [] for name in self._targets}

    def add(self, logged: LoggedGames) -> None:
        for name, target in self._targets.items():
            stream = STREAMS[name]
            if stream.lines:
                self._lines[name] += enumerate(stream.lines(logged), logged.first_game)
            if stream.rows:
                made = {"variant": logged.match_index, **stream.rows(logged)}
                made["length_matched"] = logged.match.length_matched
                columns = np.broadcast_arrays(*(made[column] for column in target.columns))
                self._rows[name].append(np.stack(columns, axis=-1).reshape(-1, len(columns)))

    def encoded(self) -> dict[str, bytes]:
        """Returns the bytes to append to each stream's file."""
        return {name: self._encode(name) for name in self._targets}

    def _encode(self, name: str) -> bytes:
        if STREAMS[name].lines:
            lines = sorted(self._lines[name], key=lambda numbered: numbered[0])
            return "".join(line for _, line in lines).encode()
        rows = np.concatenate(self._rows[name])
        games = rows[:, self._targets[name].columns.index("game")]
        return RowFormat(self._plan, name).encode(rows[np.argsort(games, kind="stable")])


def _open(plan: Plan, stream: str) -> StreamFile:
    path = Path(plan.options.streams[stream].path)
    if not STREAMS[stream].rows:
        return StreamFile(path)
    form = RowFormat(plan, stream)
    return ParquetFile(path, form) if form.is_parquet else StreamFile(path, form.header)


@contextlib.contextmanager
def open_streams(
    plan: Plan, written: Mapping[str, Extent], may_have_tails: bool
) -> Iterator[dict[str, StreamFile]]:
    """Opens and checks the plan's streams, yields them by name, and always closes them."""
    with contextlib.ExitStack() as stack:
        files = {}
        for name in plan.options.streams:
            files[name] = stack.enter_context(contextlib.closing(_open(plan, name)))
            files[name].go_on_from(written.get(name, Extent()), may_have_tails)
        yield files


def has_spooled_rows(plan: Plan) -> bool:
    return any(spool_of(Path(target.path)).exists() for target in plan.options.streams.values())
