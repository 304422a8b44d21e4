"""Files that grow with a run, and are cut back to the last checkpoint when it resumes."""

import contextlib
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from omi_sim.errors import InputError, OmiError


class Extent(NamedTuple):
    """How much of a stream has been written, with a checksum to know it again by."""

    length: int = 0
    crc: int = 0

    def after(self, data: bytes) -> "Extent":
        """With more written."""
        return Extent(self.length + len(data), zlib.crc32(data, self.crc))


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
        if not next(folder for folder in file.parents if folder.exists()).is_dir():
            raise InputError(f"cannot write {path}: a file stands where its folder would be")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    return str(file)


def not_as_left(path: Path) -> InputError:
    """The error for a file that a run cannot go on with."""
    return InputError(f"{path} is missing, or is not as the run left it. Put it back to resume")


class StreamFile:
    """Appends after what the run has written so far. A new file starts with `header`."""

    def __init__(self, path: Path, written: Extent, header: bytes = b"") -> None:
        self._path = path
        self._start = len(header)
        self._header = None if written.length else header  # None once the file is known to be ours
        with writing(path):
            if written.length:
                self._check(written)
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("ab", buffering=0)
            self._is_regular = path.is_file()  # not a pipe or a device
            if self._is_regular and written.length:
                self._file.truncate(self._start + written.length)

    def _take_over(self, beginning: bytes) -> None:
        """With no checkpoint to go by, whatever is there must begin as our own output does."""
        if self._is_regular:
            with self._path.open("rb") as file:
                if not beginning.startswith(file.read(len(beginning))):
                    raise not_as_left(self._path)
            self._file.truncate(0)

    def _check(self, written: Extent) -> None:
        found = Extent()
        with contextlib.suppress(FileNotFoundError), self._path.open("rb") as file:
            file.seek(self._start)
            while piece := file.read(min(1 << 20, written.length - found.length)):
                found = found.after(piece)
        if found != written:
            raise not_as_left(self._path)

    def append(self, data: bytes) -> None:
        """Writes at the end."""
        with writing(self._path):
            if self._header is not None:
                data = self._header + data
                self._take_over(data)
                self._header = None
            rest = memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]

    def sync(self) -> None:
        """Makes sure that all is on disk, before a checkpoint says that it is."""
        if self._is_regular:
            with writing(self._path):
                os.fsync(self._file.fileno())

    def close(self, written: Extent) -> None:
        """Drops anything past what the tallies cover, such as half a line."""
        with contextlib.suppress(OSError), self._file:
            if self._header is None:
                self._file.truncate(self._start + written.length)
