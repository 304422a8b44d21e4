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
from typing import IO, Any

from omi_sim.errors import OmiError
from omi_sim.runs import messages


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
    """Where the system can, has it end us when the parent's end of this idle pipe closes.

    `_listen` needs the GIL, which a bot that is stuck inside a C library never lets go of.
    """
    if sys.platform != "win32":
        import fcntl

        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _stop_the_clock_while_compiling(shared: mmap.mmap) -> None:
    """A plain-Python bot may call numba, or the search API, for the first time in mid-game."""
    import numpy as np
    from numba.core import event

    from omi_sim.engine.state import ARENA

    arenas = np.frombuffer(shared, ARENA)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            arenas["compiling"] += 1

        def on_end(self, _: object) -> None:
            arenas["compiling"] -= 1

    event.register("numba:compiler_lock", Listener())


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
    from omi_sim.runs.chunks import Performer
    from omi_sim.runs.tasks import PlayFaultError

    compile_listeners.append(lambda subject: messages.send(replies, ("compiling", subject)))
    _stop_the_clock_while_compiling(shared)
    performer: Any = None
    while True:
        try:
            setting, task = pickle.loads(inbox.get())
            if setting is not None:
                plan, sys.path[:], folder = setting
                with contextlib.suppress(OSError):
                    os.chdir(folder)
                performer = Performer(plan, shared)
            reply: tuple[str, object] = "done", performer.perform(task)
        except (OmiError, PlayFaultError) as error:
            reply = "failed", error
        except Exception:
            reply = "failed", OmiError(f"a worker failed:\n{traceback.format_exc()}")
        with contextlib.suppress(OSError, ValueError):
            sys.stderr.flush()
        messages.send(replies, reply)
