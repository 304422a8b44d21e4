"""Runs inside a child process, which gets messages on standard input and answers on its output."""

import contextlib
import ctypes
import gc
import importlib
import os
import pickle
import queue
import signal
import struct
import sys
import threading
from collections.abc import Iterator
from typing import IO, NoReturn

from omi_sim.collecting import no_collections


def send_message(pipe: IO[bytes], message: object) -> None:
    """Writes one message to a pipe, in either direction.

    The message is pickled twice. The outer pickle only marks where it ends, so that the listening
    thread can take it from the pipe without importing or running anything.
    """
    pickle.dump(pickle.dumps(message, pickle.HIGHEST_PROTOCOL), pipe)
    pipe.flush()


def pickled_messages(pipe: IO[bytes]) -> Iterator[bytes]:
    """Yields each message from a pipe, still pickled, until the other end closes."""
    with contextlib.suppress(EOFError, pickle.UnpicklingError):  # the last one may be cut short
        while True:
            yield pickle.load(pipe)


def _end_with_all_children() -> NoReturn:
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


class Parent:
    """Holds the pipes to the parent. It moves them, so that a bot's prints go to standard error."""

    def __init__(self) -> None:
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._sending = threading.RLock()
        self._inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        """Queues messages until the parent ends in any way, and then exits, even in mid-game."""
        for request in pickled_messages(self._requests):
            self._inbox.put(request)
        _end_with_all_children()

    def receive(self, seconds: float | None = None) -> object:
        """Returns the next message, or None if `seconds` are given and none comes within them."""
        try:
            return pickle.loads(self._inbox.get(timeout=seconds))
        except queue.Empty:
            return None

    def send(self, message: object) -> None:
        """Sends a message, or ends this process quietly if the parent has gone."""
        with contextlib.suppress(OSError, ValueError):
            sys.stderr.flush()
        try:
            with self._sending:  # a bot's own threads may print
                send_message(self._replies, message)
        except OSError:
            _end_with_all_children()


def _tie_to_parent(lifeline: int) -> None:
    """Makes the system end this process's children when this process ends.

    Where it can, the system also ends them all when the parent ends. `Parent._listen` alone is not
    enough: it needs the GIL, and a bot that is stuck inside a C library never releases that.
    """
    if sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))  # closes at exit
        extended_limits, kill_on_close, this_process = 9, 0x2000, ctypes.c_void_p(-1)
        limits = struct.pack("16xI124x", kill_on_close)
        kernel.SetInformationJobObject(job, extended_limits, limits, len(limits))
        kernel.AssignProcessToJobObject(job, this_process)
    else:
        import fcntl

        # When the parent's end of this pipe closes, this whole process group gets SIGIO.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def may_have_children() -> bool:
    """Returns False only if this process is known to have no child processes."""
    if sys.platform == "linux":
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return False
    return True


def serve(module: str, lifeline: str, *arguments: str) -> None:
    """Calls the module's `main` with a `Parent` and the arguments."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    del sys.argv[1:]  # a bot may parse them
    _tie_to_parent(int(lifeline))
    parent = Parent()  # before any slow import, so that a parent that ends early is noticed
    with no_collections():
        main = importlib.import_module(module).main
        gc.freeze()  # or a full collection would go through all of numba, within some bot's move
    main(parent, *arguments)
