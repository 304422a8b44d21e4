"""Writes to a console whatever it can show."""

import contextlib
import sys
from typing import TextIO

from omi_sim.report.terminal.layout import BAR_HEIGHTS

_STAND_INS = str.maketrans(BAR_HEIGHTS + "♣♦♥♠", " _.:-=+*#" + "CDHS")


def printable(text: str, stream: TextIO) -> str:
    """The text in the stream's encoding: ASCII for our symbols, escapes for other characters."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        plain = text.translate(_STAND_INS)
        return plain.encode(encoding, "backslashreplace").decode(encoding)
    return text


def say(text: str) -> None:
    """Prints results."""
    print(printable(text, sys.stdout), flush=True)


def note(text: str) -> None:
    """Prints progress, a warning or an error. A run goes on even if nobody is reading these."""
    with contextlib.suppress(OSError):
        print(printable(text, sys.stderr), file=sys.stderr, flush=True)
