"""The parent's side of one worker process: sends it tasks, and watches its arena.

Workers are plain subprocesses. So they need no fork and no `__main__` guard, can be started from
a notebook or a daemonic process, and can be killed one by one when a bot hangs.
"""

import contextlib
import json
import mmap
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from omi_sim.engine.state import NOBODY, Arena
from omi_sim.errors import OmiError
from omi_sim.plugins.origins import PACKAGE_FOLDER, library_first_path
from omi_sim.records import overlay, size_of
from omi_sim.runs.tasks import Chunk, Job, PlayFaultError, Task, Turn
from omi_sim.runs.workers import messages

_WATCH_SECONDS = 0.05
_BOOT = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from omi_sim.runs.workers.worker_main import main; main(sys.argv[2], int(sys.argv[3]))"
)
# There is a worker on each core, so none of them should start threads for the others.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkerDiedError(Exception):
    """A worker ended without an answer. `turn` is the play that it was at, if any."""

    def __init__(self, how: str, turn: Turn | None) -> None:
        super().__init__(how, turn)
        self.how = how
        self.turn = turn


def worker_environment() -> dict[str, str]:
    """The environment that a worker started now would get."""
    # A fixed hash seed makes bots that loop over a set of strings play alike in every worker.
    environment = _ONE_THREAD | {"PYTHONHASHSEED": "0"} | dict(os.environ)
    for switch_that_drops_a_check in ("NUMBA_BOUNDSCHECK", "NUMBA_DISABLE_JIT"):
        environment.pop(switch_that_drops_a_check, None)
    return environment


class Worker:
    """One process. Only one thread at a time may call it, though any may kill it."""

    def __init__(self) -> None:
        self.environment = worker_environment()
        self._job_token = ""
        self._replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        with tempfile.NamedTemporaryFile(prefix="omi-sim-", delete=False) as file:
            self._arena_file = Path(file.name)
            file.write(bytes(size_of(Arena)))
            file.flush()
            self._shared = mmap.mmap(file.fileno(), 0)
        path = json.dumps([*library_first_path(), str(PACKAGE_FOLDER.parent)])
        lifeline, held_end = os.pipe()
        self._lifeline = os.fdopen(held_end, "wb")
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT, path, file.name, str(lifeline)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[lifeline] if os.name == "posix" else [],
            env=self.environment,
            start_new_session=True,  # out of reach of the terminal's Ctrl-C; ignored on Windows
        )
        os.close(lifeline)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe:
            while (reply := messages.receive(pipe)) is not None:
                self._replies.put(reply)
        self._replies.put(None)

    @property
    def alive(self) -> bool:
        """Whether the process is running."""
        return self._process.poll() is None

    def kill(self) -> None:
        """Ends the process at once."""
        self._process.kill()
        self._process.wait()
        self._lifeline.close()
        with contextlib.suppress(OSError):
            assert self._process.stdin is not None
            self._process.stdin.close()
        with contextlib.suppress(OSError):
            self._arena_file.unlink()

    def perform(self, job: Job, task: Task, on_compile: Callable[[str], None]) -> Any:
        """Has the worker do a task, and returns its result or raises its error."""
        setting = (
            None if job.token == self._job_token else (job.plan, library_first_path(), Path.cwd())
        )
        self._job_token = job.token
        with contextlib.suppress(OSError, ValueError):  # if it has died, the reply will say so
            assert self._process.stdin is not None
            messages.send(self._process.stdin, (setting, task))
        while True:
            kind, value = self._await_reply(task, job.plan.options.move_timeout)
            if kind == "failed":
                raise value
            if kind == "done":
                return value
            on_compile(value)

    def _turn(self) -> Turn | None:
        """The play that a bot is being asked for right now, if any."""
        arena = overlay(Arena, bytearray(self._shared[:]))  # a copy, which stands still
        seated = NOBODY < arena.state.seat < len(arena.entrants)
        playing = arena.playing and seated and not arena.compiling
        return Turn.of(arena) if playing else None

    def _await_reply(self, task: Task, move_timeout: float) -> Any:
        # This adds up its own short waits and reads no clock, so that time for which the whole
        # machine is suspended is not charged to a bot.
        last, waited = None, 0.0
        while True:
            try:
                reply = self._replies.get(timeout=_WATCH_SECONDS)
            except queue.Empty:
                turn = self._turn()
                waited = waited + _WATCH_SECONDS if turn and turn == last else 0.0
                last = turn
                if turn and isinstance(task, Chunk) and 0 < move_timeout <= waited:
                    self.kill()
                    problem = f"took more than {move_timeout:g} s over one move (--move-timeout)"
                    raise PlayFaultError(task.line_up, turn, problem, None) from None
                continue
            if reply is None:
                raise self._death()
            return pickle.loads(reply)

    def _death(self) -> WorkerDiedError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=1)
        self.kill()
        status = self._process.returncode
        signals = {-number.value: number.name for number in signal.Signals}
        return WorkerDiedError(signals.get(status, f"exit status {status}"), self._turn())


def start_worker() -> Worker:
    """A new worker, or a clear error."""
    try:
        return Worker()
    except OSError as error:
        raise OmiError(f"cannot start a worker process: {error}") from None
