"""Appends to a file that grows with a run.

A process only ever cuts off what it wrote itself. After a crash, a file may have a tail that goes
past the last checkpoint. The tail is left in place, and compared with the same games as they are
played again. So the run takes it over only once it is shown to be the run's own.
"""

import contextlib
import errno
import functools
import itertools
import operator
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from omi_sim.errors import InputError
from omi_sim.runs.files import already_exists, writing

_PIECE_BYTES = 1 << 20
_MOST_UNCOMPRESSED = 1 << 24


class Extent(NamedTuple):
    """Holds how many bytes of a stream have been written, and their checksum."""

    length: int = 0
    crc: int = 0

    def after(self, data: bytes) -> "Extent":
        return Extent(self.length + len(data), zlib.crc32(data, self.crc))

    def after_all(self, pieces: Iterable[bytes]) -> "Extent":
        return functools.reduce(Extent.after, pieces, self)


class StreamData:
    """This holds a chunk's bytes for one stream, and yields them in pieces, in the order of games.

    A chunk has at least one block, and a block of very long games can make hundreds of megabytes.
    So past a limit, the pieces are kept compressed.
    """

    def __init__(self) -> None:
        self._pieces: list[tuple[int, bytes, bool]] = []  # the game, the data, and if compressed
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def add(self, game: int, data: bytes) -> None:
        self._length += len(data)
        is_packed = self._length > _MOST_UNCOMPRESSED and len(data) > _PIECE_BYTES // 16
        self._pieces.append((game, zlib.compress(data, 1) if is_packed else data, is_packed))

    def __iter__(self) -> Iterator[bytes]:
        in_order = sorted(self._pieces, key=operator.itemgetter(0))
        for is_packed, pieces in itertools.groupby(in_order, operator.itemgetter(2)):
            data = map(operator.itemgetter(1), pieces)
            yield from map(zlib.decompress, data) if is_packed else [b"".join(data)]


def missing_or_changed(path: Path) -> InputError:
    return InputError(f"{path} is missing, or is not as the run left it. Put it back to resume")


def _try_to_lock(descriptor: int) -> bool:
    """Locks a file until it is closed, or returns False if it is locked. Readers can go on."""
    try:
        if sys.platform == "win32":
            import msvcrt

            # On Windows a locked byte cannot be read, so lock one far past the end of the file.
            os.lseek(descriptor, 1 << 42, os.SEEK_SET)
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # Any other error means that the file system has no locks.
        return error.errno not in (errno.EACCES, errno.EAGAIN, errno.EDEADLK)
    return True


class StreamFile:
    """Appends to a file that starts with `header`, and keeps other runs out until `close`."""

    def __init__(self, path: Path, header: bytes = b"") -> None:
        self.path = path
        self._header = header
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._is_new = not path.exists()
            self._is_regular = self._is_new or path.is_file()  # not a pipe or a device
            self._file = path.open("a+b" if self._is_regular else "ab", buffering=0)
            if self._is_regular and not _try_to_lock(self._file.fileno()):
                self._file.close()
                raise InputError(f"another omi-sim is writing to {path}")
            self.size = os.fstat(self._file.fileno()).st_size if self._is_regular else 0
        self._size_at_open = self.size
        self._earlier = Extent()  # the start of the stream, if that is in another file
        self._position = 0  # up to here, the file is known to be this run's

    def pieces(self, start: int, length: int) -> Iterator[bytes]:
        self._file.seek(start)
        while length > 0 and (piece := self._file.read(min(_PIECE_BYTES, length))):
            length -= len(piece)
            yield piece

    def _size_for(self, written: Extent) -> int:
        own = written.length - self._earlier.length
        return len(self._header) + own if own else 0

    def resume_from(self, written: Extent, may_have_tail: bool) -> None:
        """Checks that the stream is as the last checkpoint left it."""
        found, own_length = self._earlier, written.length - self._earlier.length
        with writing(self.path):
            if self.size:
                found = found.after_all(self.pieces(len(self._header), own_length))
        if found != written:
            raise missing_or_changed(self.path)
        self._position = self._size_for(written)
        if self.size > self._position and not may_have_tail:
            raise self._unexpected_tail()

    def _unexpected_tail(self) -> InputError:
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
        """Appends data. Where the file has a tail from before a crash, the data must match it."""
        rest = memoryview(data if self._position else self._header + data)
        with writing(self.path):
            if self._is_regular and not self._is_untouched():
                raise InputError(f"something else changed {self.path} while the run was writing it")
            if overlap := min(len(rest), self.size - self._position):
                if b"".join(self.pieces(self._position, overlap)) != rest[:overlap]:
                    raise self._unexpected_tail()
                self._position += overlap
                rest = rest[overlap:]
            while rest:
                done = self._file.write(rest)
                self._position = self.size = self.size + done
                rest = rest[done:]

    def sync(self) -> None:
        """Flushes the file to disk. Call it before saving a checkpoint that counts on the data."""
        if self._is_regular:
            with writing(self.path):
                os.fsync(self._file.fileno())

    def finish(self, written: Extent) -> bool:
        """Drops what this process wrote past `written`. Returns whether a tail is still there."""
        if not self._is_regular:
            return False
        with contextlib.suppress(OSError):
            if self._is_untouched():
                self.size = self._file.truncate(max(self._size_for(written), self._size_at_open))
        return self.size > self._size_for(written)

    def empty(self) -> None:
        """Removes the file's contents. The caller must have shown that they are the run's own."""
        if self._is_regular:
            with writing(self.path):
                self._size_at_open = self._position = self.size = self._file.truncate(0)

    def close(self) -> None:
        """Closes the file, and removes it if this process created it and it is still empty."""
        is_unused = self._is_new and not self.size and self._is_untouched()
        with contextlib.suppress(OSError):
            self._file.close()
            if is_unused:
                self.path.unlink()
