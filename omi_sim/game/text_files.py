"""Reads text files in any encoding and with any line ending that editors usually save."""

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path

from omi_sim.errors import InputError

PathLike = str | os.PathLike[str]

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def read_path(given: PathLike) -> Path:
    """Returns a user's path as a `Path`. Raises InputError if no system could have such a path."""
    try:
        if b"\0" not in os.fsencode(given):
            return Path(given)
    except (TypeError, UnicodeError):
        raise InputError(f"{given!r} is not a path") from None
    raise InputError(f"the path {os.fspath(given)!r} holds a NUL character")


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[io.BufferedReader]:
    """Opens a file, and turns any failure to open or read it into a clear error."""
    try:
        with read_path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None


def read_bytes(path: Path, most_bytes: int) -> bytes:
    """Returns a whole file. Raises InputError if it is larger than `most_bytes`."""
    with _reading(path) as file:
        data = file.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise InputError(f"{path} is larger than the limit of {most_bytes:,} bytes")
    return data


def _encoding_of(data: bytes) -> str:
    import chardet  # here, so that commands which read no file start sooner

    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    return (found["encoding"] or "utf-8").lower()  # chardet names none for binary data


def decode(data: bytes) -> str:
    """Decodes UTF-8, UTF-16, UTF-32 or Windows-1252, and makes every line ending a newline."""
    return io.TextIOWrapper(io.BytesIO(data), _encoding_of(data), errors="replace").read()


def numbered_lines(path: Path, longest: int) -> Iterator[tuple[int, str]]:
    """Yields each line that is not blank, stripped, with its number counted from 1.

    Only one line is in memory at a time. Unless the file is UTF-16 or UTF-32, each line is decoded
    on its own, because the first accented letter may come long after the start of the file.
    """
    with _reading(path) as file:
        encoding = _encoding_of(file.peek())
        is_wide = encoding.startswith(("utf-16", "utf-32"))
        # Latin-1 passes every byte through unchanged.
        lines = io.TextIOWrapper(file, encoding if is_wide else "latin-1", errors="replace")
        for number, line in enumerate(iter(lambda: lines.readline(longest + 1), ""), 1):
            if len(line) > longest:
                raise InputError(f"{path}, line {number}: longer than {longest:,} characters")
            text = line if is_wide or line.isascii() else decode(line.encode("latin-1"))
            if text := text.strip():
                yield number, text
