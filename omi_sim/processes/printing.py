"""Carries what bots print to the user: with their labels, and past a screenful into files."""

import contextlib
import io
import os
import re
import sys
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from omi_sim.errors import without_controls

_LINES_FOR_A_BOT = 20
_LINES_IN_ALL = 60
_LONGEST_SHOWN = 300
_LONGEST_HELD = 1 << 16  # of a line that has not ended
_MOST_BYTES = 10 << 20  # for each bot
PRINTS_FOLDER = "prints"


class Printed(NamedTuple):
    """Holds whole lines that a bot has printed, with the bot's label."""

    bot: str
    text: str


class LineBuffer:
    """A line buffer takes the bytes that bots print, and passes them on in whole lines."""

    def __init__(self, send: Callable[[Printed], None]) -> None:
        self._send = send
        self._partial_lines: dict[str, bytes] = {}
        self._sizes: Counter[str] = Counter()

    def take(self, bot: str, data: bytes) -> None:
        if self._sizes[bot] > _MOST_BYTES:
            return
        self._sizes[bot] += len(data)
        data = self._partial_lines.pop(bot, b"") + data
        end = len(data) if len(data) > _LONGEST_HELD else data.rfind(b"\n") + 1
        if end < len(data):
            self._partial_lines[bot] = data[end:]
        if end:
            self._send(Printed(bot, data[:end].decode(errors="replace")))

    def forget_sizes(self) -> None:
        """Lets each bot print its full share again, for a new run."""
        self._sizes.clear()

    def flush(self) -> None:
        """Passes on the lines that have not ended."""
        for bot in list(self._partial_lines):
            self.take(bot, b"\n")


class _LabelledStream(io.RawIOBase):
    def __init__(self, take: Callable[[bytes], bool]) -> None:
        self._take, self._owner = take, os.getpid()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def write(self, data: Any) -> int:
        # A process that a bot has forked must not write to our pipes.
        if os.getpid() != self._owner or not self._take(bytes(data)):
            with contextlib.suppress(OSError):
                os.write(2, data)
        return len(data)


def capture_prints(take: Callable[[bytes], bool]) -> None:
    """Gives `take` all that Python prints from now on. What it refuses goes to standard error."""
    stream: Any = _LabelledStream(take)
    text = io.TextIOWrapper(stream, "utf-8", "backslashreplace", write_through=True)
    sys.stdout = sys.stderr = text


def show_on_stderr(line: str, stream: TextIO | None = None) -> None:
    with contextlib.suppress(OSError, UnicodeError):
        print(line, file=stream or sys.stderr, flush=True)


class PrintLog:
    """Shows each bot's first lines. A bot that prints more gets a file in any run folder."""

    def __init__(
        self, show: Callable[[str], None] = show_on_stderr, folder: Path | None = None
    ) -> None:
        self._show, self._folder = show, folder
        self._lock = threading.Lock()
        self._shown: dict[str, list[str]] = {}
        self._files: dict[str, Path | None] = {}  # of the bots that have filled their screen

    def add(self, printed: Printed) -> None:
        """Shows or saves some lines. Any thread may call this."""
        bot, lines = printed.bot, printed.text.removesuffix("\n").split("\n")
        with self._lock:
            shown = self._shown.setdefault(bot, [])
            while lines and bot not in self._files:
                in_all = sum(map(len, self._shown.values()))
                if len(shown) >= _LINES_FOR_A_BOT or in_all >= _LINES_IN_ALL:
                    self._switch_to_file(bot)
                    lines = shown + lines
                else:
                    shown.append(line := lines.pop(0))
                    self._show_line(bot, line.rstrip("\r")[:_LONGEST_SHOWN])
            if lines and (file := self._files[bot]):
                self._save(bot, file, lines)

    def _show_line(self, bot: str, line: str) -> None:
        self._show(without_controls(f"[{bot}] {line}", kept="\t"))

    def _switch_to_file(self, bot: str) -> None:
        if self._folder is None:
            self._files[bot] = None
            self._show_line(bot, "(It prints more. A saved run keeps all of that in a file.)")
            return
        stem = re.sub(r"[^\w#.,=-]+", "_", bot).strip(".")[:60]
        taken = {file.name.casefold() for file in self._files.values() if file}
        names = (f"{stem}{'_' * n}.txt" for n in range(len(taken) + 1))
        name = next(name for name in names if name.casefold() not in taken)
        self._files[bot] = file = self._folder / PRINTS_FOLDER / name
        self._show_line(bot, f"(It prints more. All of it goes to {os.path.relpath(file)}.)")

    def _save(self, bot: str, file: Path, lines: list[str]) -> None:
        try:
            file.parent.mkdir(exist_ok=True)
            with file.open("ab") as opened:
                opened.write("\n".join([*lines, ""]).encode())
                if opened.tell() > _MOST_BYTES:
                    raise OSError(0, f"it holds {_MOST_BYTES >> 20} MB")
        except OSError as error:
            self._files[bot] = None
            self._show_line(bot, f"(No more is written to {file.name}: {error.strerror}.)")
