"""Text files as editors save them: any usual encoding, byte-order mark and line ending."""

import codecs
import io
import os
from collections.abc import Iterator
from pathlib import Path

from omi_sim.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def _wide_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if b"\0" in start[:2]:  # UTF-16 with no mark, starting with an ASCII character
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return None


def _decode_narrow(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def read_path(given: str | os.PathLike[str]) -> Path:
    """A path from the user, unless no system could have it."""
    try:
        if b"\0" not in os.fsencode(given):
            return Path(given)
    except (TypeError, UnicodeError):
        raise InputError(f"{given!r} is not a path") from None
    raise InputError(f"the path {os.fspath(given)!r} holds a NUL character")


def cannot_read(path: Path, error: OSError) -> InputError:
    """The error for a file that does not open."""
    return InputError(f"cannot read {path}: {error.strerror or error}")


def read_bytes(path: Path, most_bytes: int) -> bytes:
    """A whole file, unless it is larger than any real one of its kind."""
    try:
        with read_path(path).open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise cannot_read(path, error) from None
    if len(data) > most_bytes:
        raise InputError(f"{path} is larger than the limit of {most_bytes:,} bytes")
    return data


def decode(data: bytes) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, with every line ending as a newline."""
    wide = _wide_encoding(data)
    text = data.decode(wide, errors="replace") if wide else _decode_narrow(data)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def numbered_lines(path: Path, longest: int) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped and numbered from 1, in flat memory."""
    try:
        with read_path(path).open("rb") as file:
            wide = _wide_encoding(file.peek(4))
            # Latin-1 passes bytes through, so that each line can be tried as UTF-8.
            lines = io.TextIOWrapper(file, wide or "latin-1", errors="replace")
            for number, line in enumerate(iter(lambda: lines.readline(longest + 1), ""), 1):
                if len(line) > longest:
                    raise InputError(f"{path}, line {number}: longer than {longest:,} characters")
                text = line if wide else _decode_narrow(line.encode("latin-1"))
                if text := text.strip():
                    yield number, text
    except OSError as error:
        raise cannot_read(path, error) from None


PathLike = str | os.PathLike[str]
