"""Caches compiled code and trained players on disk, in one file for each key.

numba's own cache watches a single source file, so it runs stale code after an edit to any other.
Here the key covers everything that went into the code, and a file is never updated. The cache is
optional: if it is damaged or cannot be written, the code is compiled again.
"""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import platformdirs

_MOST_FILES = 3000
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _folders() -> Iterator[Path]:
    """Yields the folders that may hold the cache, in order of preference."""
    if chosen := os.environ.get("OMI_SIM_CACHE"):
        yield Path(chosen)
    else:
        with contextlib.suppress(OSError, RuntimeError):  # there may be no home folder
            yield platformdirs.user_cache_path("omi-sim", appauthor=False)
    with contextlib.suppress(OSError):
        yield _private_temporary_folder()


def _private_temporary_folder() -> Path:
    if not hasattr(os, "getuid"):  # Windows gives each user a temporary folder of their own
        return Path(tempfile.gettempdir(), "omi-sim-cache")
    folder = Path(tempfile.gettempdir(), f"omi-sim-cache-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():  # code that is read from this folder is run
        raise PermissionError(f"{folder} belongs to another user")
    return folder


def load(key: str) -> bytes | None:
    """Returns what was saved under the key, or None if it is missing or damaged."""
    for folder in _folders():
        with contextlib.suppress(OSError):
            stored = (folder / f"{key}.code").read_bytes()
            checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(key, payload):
                with contextlib.suppress(OSError):  # so that what is in use is dropped last
                    os.utime(folder / f"{key}.code")
                return payload
        if os.access(folder, os.W_OK):  # `save` writes here, so later folders hold nothing newer
            break
    return None


def save(key: str, payload: bytes) -> None:
    """Saves to the first folder that can be written. Two processes may do so at once."""
    for folder in _folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            draft = folder / f"{key}.{os.getpid()}.code"
            try:
                draft.write_bytes(_checksum(key, payload) + payload)
                draft.replace(folder / f"{key}.code")
            finally:
                draft.unlink(missing_ok=True)
            _drop_oldest(folder)
            return


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()


def _drop_oldest(folder: Path) -> None:
    with contextlib.suppress(OSError):  # another process may be dropping them too
        if len(os.listdir(folder)) > _MOST_FILES:  # noqa: PTH208 (which is far quicker)
            files = sorted(folder.glob("*.code"), key=lambda file: file.stat().st_mtime)
            for file in files[: -_MOST_FILES * 9 // 10]:
                file.unlink()
