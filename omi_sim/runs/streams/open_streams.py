"""The parent's side of the streams: all the files of one run, open together."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from omi_sim.runs.plan import Plan
from omi_sim.runs.streams.definitions import STREAMS
from omi_sim.runs.streams.parquet import ParquetFile, spool_of
from omi_sim.runs.streams.row_files import RowFormat
from omi_sim.runs.streams.stream_file import Extent, StreamFile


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
    """By name, checked and ready for more. They are closed whatever happens."""
    with contextlib.ExitStack() as stack:
        files = {}
        for name in plan.options.streams:
            files[name] = stack.enter_context(contextlib.closing(_open(plan, name)))
            files[name].go_on_from(written.get(name, Extent()), may_have_tails)
        yield files


def has_spooled_rows(plan: Plan) -> bool:
    """Whether some have yet to join their Parquet file."""
    return any(spool_of(Path(target.path)).exists() for target in plan.options.streams.values())
