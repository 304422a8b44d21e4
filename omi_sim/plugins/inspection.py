"""Learns what a user's file defines by running it in a process of its own.

Whatever its top level does, whether it prints, changes folder, starts processes, hangs or exits,
this process is left as it was. That also makes the API safe to call from several threads.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, cast

from omi_sim.errors import BotError, OmiError
from omi_sim.plugins.decorator import Definition, PluginInfo, info_of, plugins_in
from omi_sim.plugins.loading import LoadedFile, load_file
from omi_sim.plugins.origins import BUNDLED_FOLDER, is_library_file, short_path
from omi_sim.plugins.shipping import pickle_plugin
from omi_sim.processes.child import ChildEndedError, ChildProcess
from omi_sim.processes.inside import Parent
from omi_sim.processes.printing import LineBuffer, PrintLog, capture_prints, show_on_stderr

LOAD_SECONDS = 30
_NOTICE_SECONDS = 10
_SYSTEM_FOLDERS = ("/dev/", "/etc/", "/proc/", "/sys/", "/usr/")


def file_hash(path: str | Path) -> str | None:
    """Returns a file's SHA-256, or None if the file cannot be read."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _is_data(path: Path, home: Path) -> bool:
    """Outside `home`, hidden and system folders hold libraries' settings and caches, not data."""
    is_hidden = any(part.startswith(".") for part in path.parts)
    is_foreign = is_hidden or str(path).startswith(_SYSTEM_FOLDERS)
    if is_library_file(str(path)) or (is_foreign and not path.is_relative_to(home)):
        return False
    return path.suffix not in (".py", ".pyc") and path.is_file()


class _DataFileWatch:
    """Notes the files that this process opens from now on. It cannot be turned off again.

    It cannot see every way of reading data, so runs also play games again: `runs/rechecking.py`.
    """

    def __init__(self) -> None:
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.addaudithook(self._on_audit_event)

    def _on_audit_event(self, event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
            writes = isinstance(arguments[2], int) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100 (it must not raise)
            (self._written if writes else self._read).add(path)

    def hashes(self, home: Path) -> dict[str, str]:
        """Hashes each data file that was read and not written. `home` is the bot's folder."""
        files = (Path(path).resolve() for path in sorted(self._read - self._written))
        data = (file for file in files if _is_data(file, home))
        return {str(file): found for file in data if (found := file_hash(file))}


class PluginReport(NamedTuple):
    """Describes a plugin as data. `pickled` is None if it cannot be, as with an open model."""

    info: PluginInfo
    description: str
    pickled: bytes | None


class FileReport(NamedTuple):
    """This holds a file's plugins by name, all the source that it ran, and its data's hashes."""

    plugins: dict[str, PluginReport]
    sources: dict[str, str]
    data_files: dict[str, str]


def describe(definition: Definition, pickled: bytes | None) -> PluginReport:
    """Returns what can be known about a plugin without calling it."""
    info = info_of(definition)
    assert info is not None
    first_line = inspect.cleandoc(definition.__doc__ or "").partition("\n")[0]
    return PluginReport(info, first_line, pickled)


def _report_on(loaded: LoadedFile, data_files: dict[str, str]) -> FileReport:
    plugins = {}
    for name, definition in plugins_in(loaded.module).items():
        pickled = None
        with contextlib.suppress(Exception):  # then each worker runs its source
            pickled = pickle_plugin(definition, with_modules=True)
        plugins[name] = describe(definition, pickled)
    return FileReport(plugins, loaded.sources, data_files)


@functools.lru_cache(16)
def _bundled_report(file: Path, last_edit: int) -> FileReport:
    return _report_on(load_file(file), {})


def inspect_file(
    file: Path, saved: Mapping[str, str] | None = None, timed: bool = False
) -> FileReport:
    """Loads a file, or its `saved` sources, in a child process, and reports what it defines.

    Models can be slow to load, so there is a time limit only if `timed` is true. A bundled bot is
    loaded in this process.
    """
    if file.parent == BUNDLED_FOLDER:
        if saved is not None:
            return _report_on(load_file(file, saved), {})
        return _bundled_report(file, max(x.stat().st_mtime_ns for x in BUNDLED_FOLDER.iterdir()))
    child, started, has_shown_notice = ChildProcess(__name__), time.monotonic(), False
    try:
        child.send((file, saved))
        while (answer := child.receive()) is None:
            waited = time.monotonic() - started
            if timed and waited > LOAD_SECONDS:
                raise _load_error(file, f"took more than {LOAD_SECONDS} s")
            if waited > _NOTICE_SECONDS and not has_shown_notice:
                print(f"Still running the top level of {short_path(file)}...", file=sys.stderr)
                has_shown_notice = True
    except ChildEndedError as ending:
        raise _load_error(file, f"ended its process ({ending})") from None
    finally:
        child.kill()
    if isinstance(answer, OmiError):
        raise answer
    return cast(FileReport, answer)


def _load_error(file: Path, how: str) -> BotError:
    return BotError(f"{short_path(file)} failed to load: it {how}", file.stem)


def main(parent: Parent) -> None:
    """Loads one file in the child process, and sends the parent a report or an error."""
    file, saved = cast(tuple[Path, dict[str, str] | None], parent.receive())
    watch, name = _DataFileWatch(), short_path(file)
    line_buffer = LineBuffer(PrintLog(functools.partial(show_on_stderr, stream=sys.stderr)).add)

    def take_print(data: bytes) -> bool:
        line_buffer.take(name, data)
        return True

    capture_prints(take_print)
    try:
        try:
            loaded = load_file(file, saved)
        finally:
            line_buffer.flush()
        parent.send(_report_on(loaded, watch.hashes(file.parent)))
    except OmiError as error:
        parent.send(error)
    parent.receive()  # the parent kills it, along with whatever the file has started
