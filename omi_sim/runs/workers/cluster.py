"""Runs the same tasks on a Dask cluster. Each Dask thread keeps a worker process of ours, so a
bot that hangs or crashes is caught there just as it is here, and Dask's own worker lives on.
"""

import contextlib
import math
import pickle
import time
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from omi_sim.errors import InputError, OmiError
from omi_sim.runs.storage.as_json import versions
from omi_sim.runs.tasks import Job, Task
from omi_sim.runs.workers.pool import LocalPool
from omi_sim.version import source_digest

_CONNECT_SECONDS = 10
_WAIT_FOR_WORKERS_SECONDS = 60
_RECOUNT_SECONDS = 5


def _identity() -> dict[str, str]:
    """All that must match for the same bytecode to load and the same cards to be played."""
    found = versions()
    python = found["python"].rpartition(".")[0]
    return found | {"python": python, "omi-sim's source": source_digest()[:12]}


def _mismatch(ours: dict[str, str], theirs: dict[str, str], worker: str) -> InputError | None:
    for name, version in ours.items():
        if theirs.get(name) != version:
            found = theirs.get(name, "none")
            return InputError(f"{worker} has {name} {found}, but this machine has {version}")
    return None


def _perform(expected: dict[str, str], job: bytes, task: bytes) -> object:
    """Runs on a Dask worker, which may have joined since the check at the start."""
    if error := _mismatch(expected, _identity(), "a Dask worker"):
        raise error
    with contextlib.closing(LocalPool(1, lambda _: None)) as pool:
        return pool.perform(pickle.loads(job), pickle.loads(task))


class ClusterPool:
    """`scheduler` is an address, or a `distributed.Client`, which is then left open."""

    def __init__(self, scheduler: Any) -> None:
        self._stack = contextlib.ExitStack()
        self._client = self._connect(scheduler) if isinstance(scheduler, str) else scheduler
        try:
            self._check_workers()
        except BaseException:
            self._stack.close()
            raise
        self._executor = self._client.get_executor(pure=False)
        self._stack.callback(self._executor.shutdown, wait=False)
        self._identity = _identity()
        self._shipped: dict[str, Any] = {}
        self.size, self._counted, self._empty_counts = 1, -math.inf, 0
        self.check()

    def _connect(self, address: str) -> Any:
        try:
            import distributed
        except ImportError:
            raise InputError("--scheduler needs omi-sim's `dask` extra") from None
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._stack.callback(client.close, timeout=1)
        return client

    def _check_workers(self) -> None:
        if not hasattr(self._client, "get_executor"):
            raise InputError("scheduler must be an address or a distributed.Client")
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
        except TimeoutError:
            raise OmiError(f"no Dask worker came in {_WAIT_FOR_WORKERS_SECONDS} seconds") from None
        # An expression, since a function could not even be unpickled where versions differ.
        probe = f"__import__('importlib').import_module({__name__!r})._identity()"
        for worker, theirs in self._client.run(eval, probe, {}, on_error="return").items():
            if isinstance(theirs, Exception):
                raise InputError(f"the Dask worker {worker} cannot import omi-sim: {theirs}")
            if error := _mismatch(_identity(), theirs, f"the Dask worker {worker}"):
                raise error

    def check(self) -> None:
        """Counts the cluster's threads now and then, since workers come and go."""
        now = time.monotonic()
        if now - self._counted >= _RECOUNT_SECONDS:
            with self._talking():
                threads = sum(self._client.nthreads().values())
            self._counted, self.size = now, threads or self.size
            self._empty_counts = 0 if threads else self._empty_counts + 1
        if self._empty_counts * _RECOUNT_SECONDS > _WAIT_FOR_WORKERS_SECONDS:
            raise OmiError(
                f"the Dask cluster has had no worker for {_WAIT_FOR_WORKERS_SECONDS} seconds"
            )

    @contextlib.contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise OmiError(f"the Dask cluster failed: {error!r}") from None

    def submit(self, job: Job, task: Task) -> "Future[Any]":
        """Queues a task."""
        with self._talking():
            if job.token not in self._shipped:
                # As a task's result, which Dask makes again if the worker that held it is lost.
                self._shipped = {
                    job.token: self._client.submit(bytes, pickle.dumps(job), pure=False)
                }
            future: Future[Any] = self._executor.submit(
                _perform, self._identity, self._shipped[job.token], pickle.dumps(task)
            )
        return future

    def close(self) -> None:
        """Cancels what is queued. A chunk that has begun plays on to its end or its timeout."""
        with contextlib.suppress(Exception):  # the cluster may be gone, and the run is saved
            self._stack.close()
