"""Starts child processes on Linux by forking a server that has already imported their module.

A fork takes milliseconds, where a new Python takes most of a second to import numba. The server
runs none of a user's code and has no threads, so each child starts as clean as a new process would.
"""

import contextlib
import functools
import gc
import importlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from omi_sim.collecting import no_collections
from omi_sim.processes import inside
from omi_sim.processes.stopwatch import process_status

_LONGEST_REQUEST = 1 << 17
_MOST_FILES = 16
_SECONDS_BETWEEN_POLLS = 0.001


def _end(process: "subprocess.Popen[bytes]", channel: socket.socket, owner: int) -> None:
    channel.close()
    if os.getpid() == owner:  # and not a fork of it
        process.kill()
        process.wait()


class ForkServer:
    """This is the parent's end of a server. The server ends when nothing refers to this any more.

    `command` must call `serve_forks`. Any thread may use the server.
    """

    def __init__(self, command: Sequence[str], environment: dict[str, str]) -> None:
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        for end in (self._channel, theirs):
            end.setblocking(True)  # whatever `socket.setdefaulttimeout` has been given
        with theirs:
            self._process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=environment,
                start_new_session=True,
            )
        self._lock = threading.Lock()
        self.end = functools.partial(_end, self._process, self._channel, os.getpid())
        weakref.finalize(self, self.end).atexit = False  # at exit, it must outlast its children

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: dict[str, object], files: Sequence[int] = ()) -> Any:
        """Sends a request with some open files, and returns the answer or raises OSError."""
        with self._lock:
            try:
                socket.send_fds(self._channel, [json.dumps(request).encode()], files)
                if not (answer := self._channel.recv(_LONGEST_REQUEST)):
                    raise OSError("the process that starts the others has ended")
            except BaseException:  # after Ctrl-C, the next caller would get this one's answer
                self.end()
                raise
        if isinstance(value := json.loads(answer), str):
            raise OSError(value)
        return value


class ForkedProcess:
    """A forked process offers the part of `subprocess.Popen` that `ChildProcess` needs.

    `files` maps each of the child's file descriptors to the one of ours that it is to be.
    """

    def __init__(
        self, server: ForkServer, arguments: list[str], path: list[str], files: Mapping[int, int]
    ) -> None:
        self._server, self._polling = server, threading.Lock()
        self.returncode: int | None = None
        request = {"arguments": arguments, "path": path, "folder": str(Path.cwd())}
        self.pid: int = server.ask({**request, "files": list(files)}, list(files.values()))

    def poll(self) -> int | None:
        with self._polling:
            if self.returncode is None:
                try:
                    self.returncode = self._server.ask({"poll": self.pid})
                except OSError:  # the server has gone, and only it could say how a child ended
                    self.returncode = None if self._is_running() else -signal.SIGKILL
        return self.returncode

    def _is_running(self) -> bool:
        with contextlib.suppress(OSError):
            return process_status(Path("/proc", str(self.pid)))[0] != b"Z"
        return False

    def wait(self, timeout: float = float("inf")) -> int:
        deadline = time.monotonic() + timeout
        while (status := self.poll()) is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("a forked process", timeout)
            time.sleep(_SECONDS_BETWEEN_POLLS)
        return status

    def kill(self) -> None:
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)


# The rest runs in the server.


def _fork() -> int | str:
    """Forks, and returns the child's id, or 0 in the child, or the reason for a failure."""
    try:
        return os.fork()
    except OSError as error:
        return str(error)


def _fork_on_request() -> tuple[dict[str, Any], list[int]]:
    """Answers requests until the parent ends. It returns only in a new child, with its request."""
    with socket.socket(fileno=os.dup(0)) as channel, contextlib.suppress(ConnectionError):
        while (received := socket.recv_fds(channel, _LONGEST_REQUEST, _MOST_FILES))[0]:
            request, files = json.loads(received[0]), received[1]
            if "poll" in request:
                has_ended, status = os.waitpid(request["poll"], os.WNOHANG)
                answer: object = os.waitstatus_to_exitcode(status) if has_ended else None
            elif (answer := _fork()) == 0:
                return request, files
            for file in files:
                os.close(file)
            channel.send(json.dumps(answer).encode())
    os._exit(0)


def _renumber(files: list[int], numbers: list[int]) -> None:
    """Gives open files these descriptors. They are first moved out of each other's way."""
    import fcntl

    moved = [fcntl.fcntl(file, fcntl.F_DUPFD, max(*numbers, *files) + 1) for file in files]
    for file in files:
        os.close(file)
    for file, number in zip(moved, numbers, strict=True):
        os.dup2(file, number)
        os.close(file)


def serve_forks(module: str) -> None:
    """Imports the module, and then forks children that each run it as `inside.serve` does."""
    with no_collections():
        importlib.import_module(module)
        gc.freeze()  # so that the children go on sharing this memory
    request, files = _fork_on_request()
    os.setsid()
    _renumber(files, request["files"])
    os.chdir(request["folder"])
    sys.path[:] = request["path"]
    importlib.invalidate_caches()
    inside.serve(module, *request["arguments"])
