"""Writes to the console, and quotes the commands that users are meant to paste."""

import contextlib
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import TextIO

from omi_sim.plugins.origins import short_path
from omi_sim.render.layout import BAR_HEIGHTS

_TO_ASCII = str.maketrans(BAR_HEIGHTS + "♣♦♥♠", " _.:-=+*#" + "CDHS")


def printable(text: str, stream: TextIO) -> str:
    """Returns the text in a form that the stream can encode.

    If it cannot take the text as it is, our symbols become ASCII and other characters are escaped.
    """
    encoding = getattr(stream, "encoding", None) or "utf-8"
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        plain = text.translate(_TO_ASCII)
        return plain.encode(encoding, "backslashreplace").decode(encoding)
    return text


def say(text: str) -> None:
    """Prints results to standard output."""
    print(printable(text, sys.stdout), flush=True)


def note(text: str) -> None:
    """Prints progress, a warning or an error. A run goes on even if nobody is reading these."""
    with contextlib.suppress(OSError):
        print(printable(text, sys.stderr), file=sys.stderr, flush=True)


def warn(*problems: object) -> None:
    for problem in problems:
        note(f"warning: {problem}")


def quoted(*words: object) -> str:
    """Joins the words into a command line, quoted for this system's shell."""
    texts = [short_path(word) if isinstance(word, Path) else str(word) for word in words]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def command_line(*words: object) -> str:
    return quoted("omi-sim", *words)
