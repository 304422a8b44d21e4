"""Writes files so that nothing is lost, and says clearly why one cannot be written."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from omi_sim.errors import InputError, OmiError

Outcome = TypeVar("Outcome")

# Windows neither replaces a file that is open, nor opens one that is being replaced.
_RETRY_SECONDS = 2.0 if os.name == "nt" else 0.0


class FileInUseError(OmiError):
    """Another program keeps a file open, so it cannot be replaced."""


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a full disk and the like into a clear error."""
    try:
        yield
    except OSError as error:
        raise OmiError(f"cannot write {path}: {error.strerror or error}") from None


def already_exists(path: object) -> InputError:
    return InputError(f"{path} already exists. Choose another name, or remove it first")


def _nearest_existing_parent(file: Path) -> Path:
    return next(parent for parent in file.absolute().parents if parent.exists())


def check_new_file(file: Path) -> str:
    """Returns a file's absolute path, after checking that writing there would lose nothing."""
    try:
        if file.is_dir():
            raise InputError(f"{file} is a folder: give the name of a file")
        if file.is_file() and file.stat().st_size:
            raise already_exists(file)
        if not _nearest_existing_parent(file).is_dir():
            raise InputError(f"cannot write {file}: a file stands where its folder would be")
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror or error}") from None
    return str(file.absolute())


def check_writable(file: Path) -> None:
    """Checks the permission to write a file, so that a refusal does not come after long work."""
    folder = _nearest_existing_parent(file)
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {file}: {folder} is read-only")


def retry_if_in_use(action: Callable[[], Outcome]) -> Outcome:
    """Runs an action on a file. On Windows, it tries again for a while if the file is in use."""
    deadline = time.monotonic() + _RETRY_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(0.01)
    return action()


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces the file in one step, so that a crash or a full disk leaves the old one whole."""
    temp = path.with_name(f".{path.name}.{os.getpid()}.part")
    with writing(path):
        try:
            with temp.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            try:
                retry_if_in_use(lambda: temp.replace(path))
            except PermissionError:
                raise FileInUseError(f"cannot write {path}: another program has it open") from None
        finally:
            temp.unlink(missing_ok=True)
