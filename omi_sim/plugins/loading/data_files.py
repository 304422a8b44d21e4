"""Finds the data files that a bot opens while it loads, such as a model's weights.

This gives an early and exact answer for the usual case. It cannot see every way of reading data,
which is why runs also play some games again: see `runs/rechecking.py`.
"""

import hashlib
import os
import sys
from pathlib import Path

from omi_sim.plugins.origins import is_library_file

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


class DataFileWatch:
    """Notes the files that this process opens from now on. It cannot be turned off again."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.addaudithook(self._note)

    def _note(self, event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
            writes = isinstance(arguments[2], int) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100 (it must not raise)
            (self._written if writes else self._read).add(path)

    def hashes(self, home: Path) -> dict[str, str]:
        """Hashes each data file that was read and not written. `home` is the bot's folder."""
        files = (Path(path).resolve() for path in sorted(self._read - self._written))
        return {
            str(file): found
            for file in files
            if _is_data(file, home) and (found := file_hash(file))
        }
