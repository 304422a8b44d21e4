"""Files that grow with a run. Nothing is ever cut from one but what this very process wrote.

After a crash a file may go on past the last checkpoint. That tail is left where it is, and compared
with the same games as they are played again. So it is taken over only once it is shown to be ours.
"""

import contextlib
import errno
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from omi_sim.errors import InputError
from omi_sim.runs.files import already_exists, writing

_PIECE_BYTES = 1 << 20


class Extent(NamedTuple):
    """How much of a stream has been written, with a checksum to know it again by."""

    length: int = 0
    crc: int = 0

    def after(self, data: bytes) -> "Extent":
        """With more written."""
        return Extent(self.length + len(data), zlib.crc32(data, self.crc))

    def after_all(self, pieces: Iterable[bytes]) -> "Extent":
        """With all these written."""
        extent = self
        for piece in pieces:
            extent = extent.after(piece)
        return extent


def not_as_left(path: Path) -> InputError:
    """The error for a file that a run cannot go on with."""
    return InputError(f"{path} is missing, or is not as the run left it. Put it back to resume")


def _is_ours_alone(descriptor: int) -> bool:
    """Locks an open file until it is closed. Readers are not held up."""
    try:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(descriptor, 1 << 42, os.SEEK_SET)  # a locked byte cannot be read there
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # any other error is a file system that has no locks
        return error.errno not in (errno.EACCES, errno.EAGAIN, errno.EDEADLK)
    return True


class StreamFile:
    """A file that this process alone may add to, until `close`. It starts with `header`."""

    def __init__(self, path: Path, header: bytes = b"") -> None:
        self.path = path
        self._header = header
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._is_new = not path.exists()
            self._is_regular = self._is_new or path.is_file()  # not a pipe or a device
            self._file = path.open("a+b" if self._is_regular else "ab", buffering=0)
            if self._is_regular and not _is_ours_alone(self._file.fileno()):
                self._file.close()
                raise InputError(f"another omi-sim is writing to {path}")
            self._found_size = self.size = os.fstat(self._file.fileno()).st_size * self._is_regular
        self._before = 0  # bytes of the stream that lie elsewhere, ahead of this file's
        self._position = 0  # up to here, the file is known to be this run's

    def pieces(self, start: int, length: int) -> Iterator[bytes]:
        """Some of its contents."""
        self._file.seek(start)
        while length > 0 and (piece := self._file.read(min(_PIECE_BYTES, length))):
            length -= len(piece)
            yield piece

    def _size_for(self, written: Extent) -> int:
        own = written.length - self._before
        return len(self._header) + own if own else 0

    def go_on_from(
        self, written: Extent, may_have_tail: bool, before: Extent | None = None
    ) -> None:
        """Checks that the stream is as the last checkpoint left it."""
        found = before or Extent()
        self._before = found.length
        with writing(self.path):
            if self.size:
                found = found.after_all(
                    self.pieces(len(self._header), written.length - found.length)
                )
        if found != written:
            raise not_as_left(self.path)
        self._position = self._size_for(written)
        if self.size > self._position and not may_have_tail:
            raise self._foreign_tail()

    def _foreign_tail(self) -> InputError:
        if not self._position:
            return already_exists(self.path)
        return InputError(
            f"{self.path} is not as the run left it: something else has added to it, such as a "
            f"copy of this run. To resume, put back a file of just its first {self._position:,} "
            "bytes"
        )

    def _is_untouched(self) -> bool:
        try:
            opened = os.fstat(self._file.fileno())
            return os.path.samestat(opened, self.path.stat()) and opened.st_size == self.size
        except OSError:
            return False

    def append(self, data: bytes) -> None:
        """Adds to the stream."""
        rest = memoryview(data if self._position else self._header + data)
        with writing(self.path):
            if self._is_regular and not self._is_untouched():
                raise InputError(f"something else changed {self.path} while the run was writing it")
            if overlap := min(len(rest), self.size - self._position):
                if b"".join(self.pieces(self._position, overlap)) != rest[:overlap]:
                    raise self._foreign_tail()
                self._position += overlap
                rest = rest[overlap:]
            while rest:
                done = self._file.write(rest)
                self._position = self.size = self.size + done
                rest = rest[done:]

    def sync(self) -> None:
        """Makes sure that all is on disk, before a checkpoint says that it is."""
        if self._is_regular:
            with writing(self.path):
                os.fsync(self._file.fileno())

    def finish(self, written: Extent) -> bool:
        """Drops what this process wrote past `written`. Returns whether a tail is still there."""
        if not self._is_regular:
            return False
        with contextlib.suppress(OSError):
            if self._is_untouched():
                self.size = self._file.truncate(max(self._size_for(written), self._found_size))
        return self.size > self._size_for(written)

    def empty(self) -> None:
        """Drops everything. The caller must have shown that it is the run's own."""
        if self._is_regular:
            with writing(self.path):
                self._found_size = self._position = self.size = self._file.truncate(0)

    def close(self) -> None:
        """Lets go of the file, and removes one that this process made in vain."""
        is_unused = self._is_new and not self.size and self._is_untouched()
        with contextlib.suppress(OSError):
            self._file.close()
            if is_unused:
                self.path.unlink()
