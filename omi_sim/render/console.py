"""Writes to the console, and quotes the commands that users are meant to paste."""

import contextlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from omi_sim.errors import without_controls
from omi_sim.plugins.origins import short_path
from omi_sim.render.layout import BAR_HEIGHTS, MOST_NAMED, listed

if TYPE_CHECKING:
    from omi_sim.plugins.plugin import Plugin

_TO_ASCII = str.maketrans(BAR_HEIGHTS + "♣♦♥♠µ", " _.:-=+*#" + "CDHSu")


def encodable(text: str, stream: TextIO) -> str:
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


def printable(text: str, stream: TextIO) -> str:
    return encodable(without_controls(text, kept="\n\t"), stream)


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


def as_argument(path: str) -> str:
    """Returns a path that no command takes for an option."""
    return f".{os.sep}{path}" if path.startswith("-") else path


def _for_windows(text: str) -> str:
    word = subprocess.list2cmdline([text])
    return f'"{word}"' if re.search(r"[&|<>^(),;#]", word) and not word.startswith('"') else word


def quoted(*words: object) -> str:
    """Joins the words into a command line, quoted for this system's shell."""
    texts = [as_argument(short_path(x)) if isinstance(x, Path) else str(x) for x in words]
    return " ".join(map(_for_windows, texts)) if os.name == "nt" else shlex.join(texts)


def command_line(*words: object) -> str:
    return quoted("omi-sim", *words)


def where_to_run(plugins: "Iterable[Plugin]") -> str:
    """Says in which folder a command that names these plugins will find them."""
    sources = dict.fromkeys(x.source for x in plugins if x.command or not x.is_bundled)
    named = [x for x in sources if x.startswith("exec:") or not Path(x).is_absolute()]
    if not named:
        return "in any folder"
    return f"in the folder where the run was started, which has {listed(named, MOST_NAMED)}"
