"""Files that are replaced whole, while others may be reading them."""

import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from omi_sim.errors import OmiError
from omi_sim.runs.streams.stream_file import writing

Outcome = TypeVar("Outcome")

# Windows neither replaces a file that is open, nor opens one that is being replaced.
_PATIENCE_SECONDS = 2.0 if os.name == "nt" else 0.0


class FileInUseError(OmiError):
    """Another program keeps a file open, so it cannot be replaced."""


def patiently(action: Callable[[], Outcome]) -> Outcome:
    """Tries again for a while if a file is in use."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(0.01)
    return action()


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces the file in one step, so that a crash or a full disk leaves the old one whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    with writing(path):
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            try:
                patiently(lambda: draft.replace(path))
            except PermissionError:
                raise FileInUseError(f"cannot write {path}: another program has it open") from None
        finally:
            draft.unlink(missing_ok=True)
