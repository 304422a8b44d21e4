"""Starts child processes and talks to them, and counts the cores that they can use.

Children are plain subprocesses, or on Linux forks of one: this process is never forked. So they
need no `__main__` guard, can be started from a notebook or a daemonic process, and can be killed
one by one, with all that they have started.
"""

import atexit
import contextlib
import json
import math
import os
import pickle
import queue
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from omi_sim.errors import OmiError
from omi_sim.processes.fork_server import ForkedProcess, ForkServer
from omi_sim.processes.inside import pickled_messages, send_message
from omi_sim.processes.stopwatch import LONGEST_WAIT, Stopwatch
from omi_sim.version import last_edit

# macOS's own libraries are not safe after a fork.
CAN_FORK = sys.platform == "linux" and Path("/proc/self/status").exists()
_BOOT = (
    "import json, sys; sys.path[:] = json.loads(sys.argv.pop(1)); "
    "from omi_sim.processes.{0} import {1}; {1}(*sys.argv[1:])"
)
# There is a worker on each core, so none of them should start threads for the others.
_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "BLIS", "ORT_INTRA_OP")
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in _LIBRARIES} | {"VECLIB_MAXIMUM_THREADS": "1"}
# glibc would hand each batch's arrays back to the system, and page faults would cost 7% of a run.
_KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(8 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
}


class ChildEndedError(Exception):
    """The process ended without an answer. The argument says how."""


def exit_reason(status: int) -> str:
    """Returns the name of the signal that ended a process, or else its exit status in words."""
    signals = {-number.value: number.name for number in signal.Signals}
    return signals.get(status, f"exit status {status}")


def kill_group(process: "ForkedProcess | subprocess.Popen[bytes]") -> None:
    """Kills a process and, except on Windows, the rest of the group that it leads."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def child_environment() -> dict[str, str]:
    # A fixed hash seed makes bots that loop over a set of strings play alike in every worker. It
    # overrides the environment, where Dask puts another.
    environment = _ONE_THREAD | _KEEP_FREED_MEMORY | dict(os.environ) | {"PYTHONHASHSEED": "0"}
    environment.pop("NUMBA_DISABLE_JIT", None)
    if cache := environment.get("OMI_SIM_CACHE"):  # a bot may change the working folder
        environment["OMI_SIM_CACHE"] = str(Path(cache).absolute())
    return environment


def _hides_a_standard_module(folder: str) -> bool:
    if any(map(Path(folder).is_relative_to, (sys.prefix, sys.base_prefix))):
        return False
    try:
        return any(file.stem in sys.stdlib_module_names for file in Path(folder).glob("*.py"))
    except OSError:
        return False


def child_import_path() -> list[str]:
    """Returns this process's import path, in order, so that a child loads the same libraries.

    A folder with a file such as `random.py` is moved to the end. This process may have imported the
    real module before that folder was added, but a new process would import the user's file.
    """
    folders = sorted(map(os.path.abspath, sys.path), key=_hides_a_standard_module)
    package_home = str(Path(__file__).resolve().parents[2])
    return folders if package_home in folders else [*folders, package_home]


def _command(home: str, function: str, *arguments: str) -> list[str]:
    """Returns the command for a new Python that calls a function of this package."""
    boot = _BOOT.format(home, function)
    return [sys.executable, "-P", "-c", boot, json.dumps(child_import_path()), *arguments]


def _inherited_state() -> object:
    """Returns what a new process would get from this one, and a fork from an old server may not."""
    status = re.findall(rb"(?:Umask|Cpus_allowed):.*", Path("/proc/self/status").read_bytes())
    return child_environment(), status, os.getpriority(os.PRIO_PROCESS, os.getpid()), last_edit()


class _ForkServers:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """Drops all servers. Each ends when its last child no longer refers to it."""
        self._lock = threading.Lock()
        self._by_module: dict[str, tuple[ForkServer, object]] = {}  # with `_inherited_state()`

    def end(self) -> None:
        for server, _ in list(self._by_module.values()):
            server.end()

    def for_module(self, module: str) -> ForkServer:
        """Returns a server that is up to date. It may still be importing the module."""
        with self._lock:
            (server, then), now = self._by_module.get(module, (None, None)), _inherited_state()
            if not (server and server.alive and then == now):
                command = _command("fork_server", "serve_forks", module)
                server = ForkServer(command, child_environment())
                self._by_module[module] = server, now
            return server


fork_servers = _ForkServers()
atexit.register(fork_servers.end)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=fork_servers.forget)


def _start(
    module: str, arguments: list[str], pipes: tuple[int, int], pass_fds: list[int]
) -> "ForkedProcess | subprocess.Popen[bytes]":
    """Starts a process with these `pipes` as its standard input and output.

    It has a process group of its own, so that it does not get the terminal's Ctrl-C.
    """
    if CAN_FORK:
        files = {0: pipes[0], 1: pipes[1], 2: 2} | {file: file for file in pass_fds}
        return ForkedProcess(fork_servers.for_module(module), arguments, child_import_path(), files)
    return subprocess.Popen(
        _command("inside", "serve", module, *arguments),
        stdin=pipes[0],
        stdout=pipes[1],
        pass_fds=pass_fds if os.name == "posix" else [],
        env=child_environment(),
        start_new_session=True,
    )


class ChildProcess:
    """This process runs a module's `main` function: see `inside.serve`. Any thread may kill it."""

    def __init__(self, module: str, *arguments: str, pass_fds: Sequence[int] = ()) -> None:
        self.environment = child_environment()
        self._replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._killing = threading.Lock()
        self.has_hung_up = False  # whether it is known to answer no more
        (lifeline, held), (stdin, requests), (replies, stdout) = os.pipe(), os.pipe(), os.pipe()
        self._lifeline, self._requests = os.fdopen(held, "wb"), os.fdopen(requests, "wb")
        threading.Thread(target=self._listen, args=[replies], daemon=True).start()
        try:
            words = [str(lifeline), *arguments]
            self._process = _start(module, words, (stdin, stdout), [lifeline, *pass_fds])
        except OSError as error:
            self._close()
            raise OmiError(f"cannot start a process: {error}") from None
        finally:
            for childs_end in (lifeline, stdin, stdout):
                os.close(childs_end)
        self.stopwatch = Stopwatch(self._process.pid)

    def _listen(self, replies: int) -> None:
        with os.fdopen(replies, "rb") as pipe:
            for reply in pickled_messages(pipe):
                self._replies.put(reply)
        self.has_hung_up = True
        self._replies.put(None)

    def send(self, message: object) -> None:
        """Sends a message. If the child has ended, the next `receive` raises ChildEndedError."""
        with contextlib.suppress(OSError, ValueError):
            send_message(self._requests, message)

    def receive(self, seconds: float = LONGEST_WAIT) -> object | None:
        """Returns the child's next message, or None if none comes within these seconds."""
        try:
            reply = self._replies.get(timeout=seconds)
        except queue.Empty:
            if self._process.poll() is None:
                return None
            reply = None  # a process that it forked still holds the pipe open
        if reply is None:
            raise ChildEndedError(self._exit_reason())
        message: object = pickle.loads(reply)
        return message

    def _exit_reason(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=1)
        self.kill()
        return exit_reason(self._process.wait())

    def kill(self) -> None:
        """Ends the process at once, and any that it has started."""
        with self._killing:
            if self._lifeline.closed:  # its id may be another process's by now
                return
            kill_group(self._process)  # on Windows, `inside.serve` ties its children to it
            self._process.wait()
            self._close()

    def _close(self) -> None:
        self.has_hung_up = True
        self._lifeline.close()
        with contextlib.suppress(OSError):
            self._requests.close()


def _cpu_quotas(root: Path) -> Iterator[float]:
    """Yields the quota, in cores, of each cgroup (v1 or v2) that this process is in or under."""
    groups = {PurePosixPath("/")}
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                groups |= {PurePosixPath(path), *PurePosixPath(path).parents}
    for group in groups:
        for home, files in (("", ["cpu.max"]), ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"])):
            folder = root.joinpath("sys/fs/cgroup", home, *group.parts[1:])
            with contextlib.suppress(OSError, ValueError):  # no quota reads as "max"
                quota, period = " ".join((folder / file).read_text() for file in files).split()
                if int(quota) > 0:
                    yield int(quota) / int(period)


def usable_cores(root: Path = Path("/")) -> int:
    """Returns the cores that this process may run on, within any container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *map(math.ceil, _cpu_quotas(root))])
