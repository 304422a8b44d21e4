"""The data files that a bot opens while it loads, such as a model's weights."""

import builtins
import contextlib
import hashlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from omi_sim.plugins.origins import is_library_file

_SYSTEM_FOLDERS = ("/dev/", "/etc/", "/proc/", "/sys/", "/usr/")


def file_hash(path: str | Path) -> str | None:
    """None if the file cannot be read."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _is_data(path: Path) -> bool:
    """Libraries read settings and caches of their own, often from hidden folders."""
    is_hidden = any(part.startswith(".") for part in path.parts)
    is_foreign = str(path).startswith(_SYSTEM_FOLDERS) or is_library_file(str(path))
    return path.suffix != ".py" and path.is_file() and not (is_hidden or is_foreign)


@contextlib.contextmanager
def noting_data_files() -> Iterator[dict[str, str]]:
    """Yields a dict that ends up with the hash of each file read through `open`, by path."""
    original, opened = builtins.open, set()

    def noting_open(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        if isinstance(file, str | os.PathLike) and mode.strip("bt") == "r":
            opened.add(Path(file).resolve())
        return original(file, mode, *arguments, **keywords)

    hashes: dict[str, str] = {}
    builtins.open = io.open = noting_open
    try:
        yield hashes
    finally:
        builtins.open = io.open = original
    hashes |= {str(path): found for path in filter(_is_data, opened) if (found := file_hash(path))}
