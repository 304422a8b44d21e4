"""A file that grows with a run, and is cut back to the last checkpoint when the run resumes."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from omi_sim.errors import InputError, OmiError


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a full disk and the like into a clear error."""
    try:
        yield
    except OSError as error:
        raise OmiError(f"cannot write {path}: {error.strerror or error}") from None


def check_new_file(path: str | os.PathLike[str]) -> str:
    """The absolute path of a file that is about to be written, unless that would lose something."""
    file = Path(path).absolute()
    try:
        if file.is_dir():
            raise InputError(f"{path} is a folder: give the name of a file")
        if file.is_file() and file.stat().st_size:
            raise InputError(f"{path} already exists. Choose another name, or remove it first")
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    return str(file)


class StreamFile:
    """Appends after the first `length` bytes, which an earlier sitting wrote."""

    def __init__(self, path: str, length: int) -> None:
        self._path = Path(path)
        with writing(self._path):
            if length and (not self._path.is_file() or self._path.stat().st_size < length):
                raise InputError(f"{path} is missing or shorter than the run left it")
            self._file = self._path.open("ab", buffering=0)
            self._is_regular = self._path.is_file()  # not a pipe or a device
            if self._is_regular:
                self._file.truncate(length)

    def append(self, data: bytes) -> None:
        """Writes at the end."""
        rest = memoryview(data)
        with writing(self._path):
            while rest:
                rest = rest[self._file.write(rest) :]

    def sync(self) -> None:
        """Makes sure that all is on disk, before a checkpoint says that it is."""
        if self._is_regular:
            with writing(self._path):
                os.fsync(self._file.fileno())

    def close(self, length: int) -> None:
        """Drops anything past `length`, such as half a line, to match the tallies."""
        with contextlib.suppress(OSError), self._file:
            self._file.truncate(length)
