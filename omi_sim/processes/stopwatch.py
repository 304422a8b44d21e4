"""Measures the time that a process is charged for a move, from outside it.

A process is charged for running and for sleeping, but not for waiting until a busy machine gives it
a core. Only Linux tells these apart. Elsewhere all the time that passes is charged.
"""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

LONGEST_WAIT = 0.05
_SHORTEST_WAIT = 0.001
_CHECKS_IN_A_LIMIT = 10
_PROCESSES = Path("/proc")
_RECOUNT_SECONDS = 1.0
_FREE_SUSPENSION = 5.0  # seconds. After these, a process that was stopped counts as asleep
# These fields of `process_status` are its user and system time, and those of its ended children.
_TIMES = slice(11, 15)


def polling_interval(limit: float) -> float:
    """Returns how often to look at a process that has this many seconds for a move."""
    if not limit:
        return LONGEST_WAIT
    return min(max(limit / _CHECKS_IN_A_LIMIT, _SHORTEST_WAIT), LONGEST_WAIT)


class _Usage(NamedTuple):
    """Holds the seconds that a process group's threads have run and waited, and their states."""

    running: float
    queueing: float  # this leaves out any wait that is not yet over
    states: set[bytes]  # R is running or waiting for a core, and T suspended

    @property
    def is_asleep(self) -> bool:
        return b"R" not in self.states


def process_status(folder: Path) -> list[bytes]:
    """Returns the fields of a process's or thread's `stat` file, from its state on."""
    return (folder / "stat").read_bytes().rpartition(b")")[2].split()


class Stopwatch:
    """This times a process that leads a group, together with the processes that it has started."""

    def __init__(self, leader: int) -> None:
        self._leader = leader
        self._members, self._counted = [_PROCESSES / str(leader)], -_RECOUNT_SECONDS
        self.restart()

    def restart(self) -> None:
        """Begins a new move. Its time counts from the next call of `charged`."""
        self._charged = self._suspended = 0.0
        self._last: tuple[float, _Usage | None] | None = None

    def charged(self, wait: float) -> float:
        """Returns the seconds charged so far. Call it about every `wait` seconds."""
        usage = self._usage()
        now = time.monotonic()
        if self._last:
            then, before = self._last
            passed = min(now - then, 2 * wait)  # the whole machine may have been suspended
            if usage and before:
                ran = min(usage.running - before.running, now - then)
                slept = passed - (usage.queueing - before.queueing)
                is_suspended = b"T" in usage.states
                self._suspended += passed if is_suspended else 0.0
                is_excused = is_suspended and self._suspended < _FREE_SUSPENSION
                has_slept = usage.is_asleep and before.is_asleep and not is_excused
                passed = max(ran, slept if has_slept else 0.0, 0.0)
            self._charged += passed
        self._last = now, usage
        return self._charged

    def cpu_seconds(self) -> float | None:
        """Returns the group's CPU time so far, if the system tells it."""
        if (usage := self._usage()) is None:
            return None
        own = of_children = 0  # in ticks, which are coarse, but cover the threads that have ended
        for member in self._members:
            with contextlib.suppress(OSError, ValueError):
                user, system, *children = map(int, process_status(member)[_TIMES])
                own, of_children = own + user + system, of_children + sum(children)
        tick = 1 / os.sysconf("SC_CLK_TCK")
        return max(usage.running, own * tick) + of_children * tick

    def is_idle(self) -> bool:
        """Tells whether the whole group is known to be asleep."""
        usage = self._usage()
        return usage is not None and usage.is_asleep

    def _group(self) -> Iterator[Path]:
        for folder in _PROCESSES.glob("[0-9]*"):
            with contextlib.suppress(OSError, IndexError):
                if os.getpgid(int(folder.name)) == self._leader:
                    yield folder

    def _usage(self) -> _Usage | None:
        if not (_PROCESSES / "self" / "schedstat").exists():
            return None
        if time.monotonic() - self._counted >= _RECOUNT_SECONDS:
            self._members, self._counted = list(self._group()), time.monotonic()
        running = queueing = 0
        states = set()
        for member in self._members:
            with contextlib.suppress(OSError, ValueError, IndexError):  # it may just have ended
                for thread in (member / "task").iterdir():
                    states.add(process_status(thread)[0])
                    ran, queued, _ = map(int, (thread / "schedstat").read_bytes().split())
                    running, queueing = running + ran, queueing + queued
        return _Usage(running / 1e9, queueing / 1e9, states)
