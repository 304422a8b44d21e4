"""A worker process. It takes tasks on standard input and answers on standard output."""

import contextlib
import mmap
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from pathlib import Path
from typing import IO

from omi_sim.errors import OmiError
from omi_sim.runs.workers import messages


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Moves the pipes out of the bots' reach: what they print goes to standard error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def _listen(requests: IO[bytes], inbox: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes when the parent ends in any way, and then so do we, even in mid-game."""
    while (request := messages.receive(requests)) is not None:
        inbox.put(request)
    os._exit(0)


def _end_with(lifeline: int) -> None:
    """Asks the system for SIGIO, which ends this process, when the parent's end of a pipe closes.

    `_listen` alone is not enough: it needs the GIL, which a bot that is stuck inside a C library
    never lets go of.
    """
    if sys.platform != "win32":
        import fcntl

        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _pause_move_timeout_while_compiling(shared: mmap.mmap) -> None:
    """A plain-Python bot may call numba, or the search API, for the first time in mid-game."""
    from omi_sim.engine.state import Arena
    from omi_sim.native.compiling import watch_compiler
    from omi_sim.records import overlay

    arena = overlay(Arena, shared)

    def count(change: int) -> None:
        arena.compiling += change

    watch_compiler(count)


def main(arena_file: str, lifeline: int) -> None:
    """Serves until the parent goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    _end_with(lifeline)
    requests, replies = _take_pipes()
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    with Path(arena_file).open("r+b") as file:
        shared = mmap.mmap(file.fileno(), 0)
    if os.name == "posix":  # both sides have it open now, and so a killed parent leaves no litter
        Path(arena_file).unlink(missing_ok=True)

    from omi_sim.native.compiling import compile_listeners  # slow: listen for the parent first
    from omi_sim.runs.playing.chunks import TaskRunner
    from omi_sim.runs.tasks import PlayFaultError

    compile_listeners.append(lambda subject: messages.send(replies, ("compiling", subject)))
    _pause_move_timeout_while_compiling(shared)
    while True:
        try:
            setting, task = pickle.loads(inbox.get())
            if setting is not None:
                plan, sys.path[:], folder = setting
                with contextlib.suppress(OSError):
                    os.chdir(folder)
                task_runner = TaskRunner(plan, shared)
            reply: tuple[str, object] = "done", task_runner.perform(task)
        except (OmiError, PlayFaultError) as error:
            reply = "failed", error
        except Exception:
            reply = "failed", OmiError(f"a worker failed:\n{traceback.format_exc()}")
        with contextlib.suppress(OSError, ValueError):
            sys.stderr.flush()
        messages.send(replies, reply)
