"""Runs a program that answers each line of its input with a line, and sees that it ends.

One thread does all the reading and writing, on pipes that never block. So no program can hang us,
whatever it writes or leaves unread.
"""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time
import weakref
from collections.abc import Callable, Sequence
from typing import IO, NamedTuple, cast

from omi_sim.processes.child import exit_reason, kill_group
from omi_sim.processes.stopwatch import Stopwatch, polling_interval

_PIPE_BYTES = 1 << 20
_READ_BYTES = 1 << 16
_LONGEST_LINE = 4096
_TAIL_BYTES = 4000
_SECONDS_TO_END = 1.0
_SECONDS_TO_SETTLE = 0.2 if sys.platform == "linux" else 0.01  # elsewhere, all of it is waited
# To be woken by each answer would cost more than a quick program takes for it. So while more than a
# few are due, we sleep for most of the time that they should take.
_FEW_ANSWERS = 4
_SHARE_SLEPT = 0.6


class Exchange(NamedTuple):
    """This holds a program's answers. If `lines` has too few, the other fields say why."""

    lines: list[bytes]
    partial_line: bytes = b""  # the start of the line that is missing
    ending: str = ""  # how the process ended
    is_late: bool = False


def _kill_on_close(lifeline: int, group: int) -> None:
    """Has the system kill a process group once our end of its pipe closes, however we end."""
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -group)
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _enlarge_pipe(pipe: int) -> None:
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _kill(process: "subprocess.Popen[bytes]", held_end: int, owner: int) -> None:
    if os.getpid() != owner:  # a forked copy of this process is ending
        return
    kill_group(process)
    with process:  # which closes its pipes and waits for it
        os.close(held_end)


def _read(pipe: int) -> bytes | None:
    """Returns what a pipe holds: None if that is nothing yet, and b"" if it has been closed."""
    try:
        return os.read(pipe, _READ_BYTES)
    except BlockingIOError:
        return None


class PipedProcess:
    """This is a running program. `on_errors` is given whatever it writes to its standard error.

    `kill` ends it at once, with all that it has started. So does dropping this object.
    """

    def __init__(
        self, words: Sequence[str], folder: str, on_errors: Callable[[bytes], None]
    ) -> None:
        lifeline, held_end = os.pipe()
        try:
            self._process = process = subprocess.Popen(
                words,
                bufsize=0,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[lifeline] if sys.platform == "linux" else [],
                process_group=0 if os.name == "posix" else None,
            )
            _kill_on_close(lifeline, process.pid)
        except (OSError, ValueError):
            os.close(held_end)
            raise
        finally:
            os.close(lifeline)
        self.kill = weakref.finalize(self, _kill, process, held_end, os.getpid())
        pipes = cast(tuple[IO[bytes], ...], (process.stdin, process.stdout, process.stderr))
        self._input, self._output, self._errors = (pipe.fileno() for pipe in pipes)
        for pipe in pipes:
            os.set_blocking(pipe.fileno(), False)
        _enlarge_pipe(self._input)
        self._on_errors, self._has_errors_open = on_errors, True
        self._pace = 0.0  # the seconds that an answer is expected to take
        self._unsent, self._unread = b"", bytearray()  # only if it prints more than it is asked
        self.error_tail = b""
        self.stopwatch = Stopwatch(process.pid)

    def exchange(self, requests: bytes | memoryview, count: int, limit: float) -> Exchange:
        """Writes `count` lines, and reads as many. Each may take `limit` seconds, unless 0."""
        unsent = memoryview(self._unsent + requests if self._unsent else requests)
        received = self._unread
        answered = received.count(b"\n")
        wait, started = polling_interval(limit), time.monotonic()
        next_check, ending, is_late = started + wait, "", False
        waits = 0
        self.stopwatch.restart()
        while not (ending or is_late):
            unsent = self._write(unsent)
            has_ended = self._process.poll() is not None  # first, so that its last words are read
            data = _read(self._output) if answered < count else None
            self._read_errors()
            received += data or b""
            if data and b"\n" in data:
                answered, next_check = answered + data.count(b"\n"), time.monotonic() + wait
                self.stopwatch.restart()
            if answered >= count or len(received) - received.rfind(b"\n") > _LONGEST_LINE:
                break
            if data == b"" or (has_ended and data is None):
                ending = self._how_it_ended()
            elif limit and time.monotonic() >= next_check:
                is_late, next_check = self.stopwatch.charged(wait) >= limit, time.monotonic() + wait
            else:
                sent = count * (len(requests) - len(unsent)) // len(requests)
                self._wait(sent - answered, bool(unsent), wait)
                waits += 1
        if count > _FEW_ANSWERS:
            # If one sleep was enough then it may have been too long, and the time says nothing.
            self._pace = (time.monotonic() - started) / count if waits > 1 else self._pace / 2
        *lines, rest = bytes(received).split(b"\n", count)
        self._unread, self._unsent = bytearray(rest), bytes(unsent)
        return Exchange(lines, rest if len(lines) < count else b"", ending, is_late)

    def has_extra_output(self) -> bool:
        """Tells whether the program printed more lines than it was asked for, once it is idle.

        An exchange ignores such output, since it may or may not have come yet.
        """
        deadline = time.monotonic() + _SECONDS_TO_SETTLE
        while not self._unread:
            has_settled = self.stopwatch.is_idle() or time.monotonic() > deadline
            self._unread += _read(self._output) or b""
            if has_settled:
                break
            time.sleep(0.0005)
        return bool(self._unread)

    def _write(self, unsent: memoryview) -> memoryview:
        """Writes what the pipe has room for, and returns the rest."""
        try:
            return unsent[os.write(self._input, unsent) :] if unsent else unsent
        except BlockingIOError:
            return unsent
        except OSError:  # it has closed its input, and its output will say more
            return unsent[:0]

    def _read_errors(self) -> None:
        data = _read(self._errors) if self._has_errors_open else None
        if data == b"":
            self._has_errors_open = False
        elif data:
            self.error_tail = (self.error_tail + data)[-_TAIL_BYTES:]
            self._on_errors(data)

    def _wait(self, answers_due: int, has_unsent: bool, longest: float) -> None:
        pause = min(_SHARE_SLEPT * answers_due * self._pace, longest)
        watched = [self._errors] if self._has_errors_open else []
        if sys.platform == "win32":  # it cannot wait on a pipe
            time.sleep(pause)
            return
        poll = select.poll()
        if answers_due > _FEW_ANSWERS and pause:
            if pause < 0.001:  # which is the finest time that `poll` takes
                time.sleep(pause)
                return
        else:
            watched, pause = [*watched, self._output], longest
            if has_unsent:
                poll.register(self._input, select.POLLOUT)
        for pipe in watched:
            poll.register(pipe, select.POLLIN)
        poll.poll(int(1000 * pause))

    def _how_it_ended(self) -> str:
        deadline = time.monotonic() + _SECONDS_TO_END
        while self._process.poll() is None and time.monotonic() < deadline:
            _read(self._output)
            self._read_errors()
            time.sleep(0.001)
        self._read_errors()
        status = self._process.returncode
        return "it closed its output" if status is None else exit_reason(status)

    def close(self) -> None:
        """Ends the program's input, gives it a moment to end by itself, and then kills it."""
        if self.kill.alive:
            cast(IO[bytes], self._process.stdin).close()
            self._how_it_ended()
            self.kill()
