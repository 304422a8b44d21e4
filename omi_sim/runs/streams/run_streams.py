"""Connects the streams to a run: workers make the records, and the parent opens the files."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from omi_sim.runs.game_log import Details, part_of
from omi_sim.runs.plan import Plan
from omi_sim.runs.streams.definitions import STREAMS, LoggedGames
from omi_sim.runs.streams.row_files import ParquetFile, RowFormat, spool_of
from omi_sim.runs.streams.stream_file import Extent, StreamData, StreamFile

_HANDS_AT_ONCE = 1 << 12
_ROWS_AT_ONCE = 1 << 14


class StreamRecords:
    """Collects a chunk's records match by match, as the `data` of each stream.

    Only the first line-up has records.
    """

    def __init__(self, plan: Plan, line_up: int) -> None:
        self._plan = plan
        self._targets = plan.options.streams if line_up == 0 else {}
        self.needs_cards = any(STREAMS[name].needs_cards for name in self._targets)
        self.needs_details = any(STREAMS[name].needs_details for name in self._targets)
        self.data = {name: StreamData() for name in self._targets}
        self._formats = {name: RowFormat(plan, name) for name in self._targets}

    def add(self, logged: LoggedGames) -> None:
        for name, data in self.data.items():
            if lines := STREAMS[name].lines:
                for game, line in enumerate(lines(logged), logged.first_game):
                    data.add(game, line.encode())
            else:
                for part in _in_parts(logged):
                    self._add_rows(name, part)

    def _add_rows(self, name: str, logged: LoggedGames) -> None:
        form, make_rows = self._formats[name], STREAMS[name].rows
        assert make_rows is not None
        made = {"variant": logged.match_index, **make_rows(logged)}
        made["length_matched"] = logged.match.length_matched
        columns = np.broadcast_arrays(*(made[column] for column in form.columns))
        table = np.stack(columns, axis=-1).reshape(-1, len(columns))
        for start in range(0, len(table), _ROWS_AT_ONCE):
            rows = table[start : start + _ROWS_AT_ONCE]
            games, data = rows[:, form.columns.index("game")], form.encode(rows)
            if len(self._plan.line_ups[0].matches) == 1:
                self.data[name].add(int(games[0]), data)
                continue
            # The matches' rows are interleaved, so each game must be a piece of its own.
            lasts = np.flatnonzero(np.diff(games, append=-1))
            ends = itertools.pairwise([0, *form.row_ends(data)[lasts].tolist()])
            for game, (begin, end) in zip(games[lasts].tolist(), ends, strict=True):
                self.data[name].add(game, data[begin:end])


def _in_parts(logged: LoggedGames) -> Iterator[LoggedGames]:
    """Splits a log between its games, so that only the rows of a few hands are made at once."""
    starts = np.cumsum([0, *logged.log.games["hands"].tolist()])
    firsts = np.flatnonzero(np.diff(starts[:-1] // _HANDS_AT_ONCE, prepend=-1)).tolist()
    for first, stop in itertools.pairwise([*firsts, len(logged.log.games)]):
        hands, details = slice(starts[first], starts[stop]), logged.details
        yield logged._replace(
            first_game=logged.first_game + first,
            log=part_of(logged.log, first, stop),
            details=details and Details(*(array[hands] for array in details)),
        )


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
            files[name].resume_from(written.get(name, Extent()), may_have_tails)
        yield files


def has_spooled_rows(plan: Plan) -> bool:
    return any(spool_of(Path(target.path)).exists() for target in plan.options.streams.values())
