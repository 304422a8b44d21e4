"""Runs tasks on a Dask cluster.

Each Dask thread keeps a worker process of ours. So a bot that hangs or crashes is caught just as
it is on one machine, and Dask's own worker lives on.
"""

import contextlib
import logging
import math
import pickle
import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from omi_sim.errors import InputError, OmiError
from omi_sim.processes.printing import Printed
from omi_sim.runs.progress import ChunkResult
from omi_sim.runs.tasks import Job, Outcome, Task
from omi_sim.runs.workers.pool import LocalPool
from omi_sim.version import package_digest, versions

_CONNECT_ATTEMPTS = 5
_CONNECT_SECONDS = 10
_WAIT_FOR_WORKERS_SECONDS = 60
_RECOUNT_SECONDS = 2


def _identity() -> dict[str, str]:
    """Returns all that must match for the same bytecode to load and the same cards to be played."""
    found = versions()
    python = found["python"].rpartition(".")[0]
    return found | {"python": python, "omi-sim's source": package_digest()[:12]}


def _check_identity(ours: dict[str, str], theirs: dict[str, str], worker: str) -> None:
    for name, version in ours.items():
        if (found := theirs.get(name, "none")) != version:
            raise InputError(f"{worker} has {name} {found}, but this machine has {version}")


def _perform(expected: dict[str, str], job: bytes, task: bytes) -> object:
    """Runs on a Dask worker, which may have joined since the check at the start."""
    _check_identity(expected, _identity(), "a Dask worker")
    printed: list[Printed] = []
    pool, (own_task, attempt) = LocalPool(1, on_print=printed.append), pickle.loads(task)
    try:
        outcome = pool.perform(replace(pickle.loads(job), attempt=attempt), own_task)
        is_chunk = isinstance(outcome, ChunkResult)
        return outcome._replace(printed=tuple(printed)) if is_chunk else outcome
    finally:
        pool.close(job_is_over=False)


def _quiet_dask(until_closed: contextlib.ExitStack) -> None:
    """Hides the tracebacks of a client that loses its scheduler. Our error is enough."""

    def is_worth_showing(record: logging.LogRecord) -> bool:
        return not record.exc_info and "Traceback" not in record.getMessage()

    names = [f"distributed.{part}" for part in ("client", "core", "batched", "comm.tcp", "utils")]
    for logger in map(logging.getLogger, [*names, "tornado.application", "asyncio"]):
        logger.addFilter(is_worth_showing)
        until_closed.callback(logger.removeFilter, is_worth_showing)


class ClusterPool:
    """This pool runs tasks through `scheduler`: an address, or a client that it leaves open."""

    # An adaptive cluster asks for a worker for every five seconds of queued work, so with this it
    # grows about threefold at each step while there is work for that.
    backlog_seconds = 15.0

    def __init__(self, scheduler: Any) -> None:
        self._stack = contextlib.ExitStack()
        try:
            self._client = self._connect(scheduler) if isinstance(scheduler, str) else scheduler
            self._start()
        except BaseException:
            self.close()
            raise

    def _start(self) -> None:
        self._check_workers()
        self._executor = self._client.get_executor(pure=False)
        self._stack.callback(self._executor.shutdown, wait=False)
        self._identity = _identity()
        self._shipped: dict[str, Any] = {}
        self.size, self._counted, self._empty_counts = 1, -math.inf, 0
        self.check()

    def _connect(self, address: str) -> Any:
        _quiet_dask(self._stack)
        try:
            import distributed
        except ImportError:
            raise InputError("--scheduler needs omi-sim's `dask` extra") from None
        for _ in range(_CONNECT_ATTEMPTS):
            try:
                client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
            except AssertionError:  # Dask's, when a busy scheduler sends news with its greeting
                continue
            self._stack.callback(client.close, timeout=1)
            return client
        raise OmiError(f"the Dask scheduler at {address} does not answer as expected")

    def _check_workers(self) -> None:
        if not hasattr(self._client, "get_executor"):
            raise InputError("scheduler must be an address or a distributed.Client")
        # It does not wait for workers: an adaptive cluster starts them only for queued tasks.
        # An expression, since a function could not even be unpickled where versions differ.
        probe = f"__import__('importlib').import_module({__name__!r})._identity()"
        with self._reporting_failures():
            answers = self._client.run(eval, probe, {}, on_error="return")
        for worker, theirs in answers.items():
            if isinstance(theirs, OSError):  # it is just leaving
                continue
            if isinstance(theirs, Exception):
                raise InputError(f"the Dask worker {worker} cannot import omi-sim: {theirs}")
            _check_identity(_identity(), theirs, f"the Dask worker {worker}")

    def check(self) -> None:
        """Counts the cluster's threads now and then, since workers come and go."""
        now = time.monotonic()
        if now - self._counted >= _RECOUNT_SECONDS:
            with self._reporting_failures():
                threads = sum(self._client.nthreads().values())
            self._counted, self.size = now, threads or self.size
            self._empty_counts = 0 if threads else self._empty_counts + 1
        # Batch systems can take any time to grant the workers that a cluster asks for.
        is_adaptive = getattr(self._client.cluster, "_adaptive", None) is not None
        if self._empty_counts * _RECOUNT_SECONDS > _WAIT_FOR_WORKERS_SECONDS and not is_adaptive:
            raise OmiError(
                f"the Dask cluster has had no worker for {_WAIT_FOR_WORKERS_SECONDS} seconds"
            )

    @contextlib.contextmanager
    def _reporting_failures(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise OmiError(f"the Dask cluster failed: {error!r}") from None

    def submit(self, job: Job, task: Task[Outcome]) -> "Future[Outcome]":
        with self._reporting_failures():
            if job.token not in self._shipped:
                # As a task's result, which Dask makes again if the worker that held it is lost.
                shipped = self._client.submit(bytes, pickle.dumps(job), pure=False)
                self._shipped = {job.token: shipped}
            future: Future[Outcome] = self._executor.submit(
                _perform,
                self._identity,
                self._shipped[job.token],
                pickle.dumps((task, job.attempt)),
            )
        return future

    def close(self) -> None:
        """Cancels what is queued. A chunk that has begun plays on to its end or its timeout."""
        with contextlib.suppress(Exception):  # the cluster may be gone, and the run is saved
            self._stack.close()
