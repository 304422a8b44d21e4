"""Tasks run in worker processes on this machine, or on a Dask cluster."""

import contextlib

from omi_sim.processes import child

MAIN = "omi_sim.runs.workers.worker_main"  # the module that a worker runs


def start_fork_server() -> None:
    """Lets the server that forks workers import numba now, if this system has such servers."""
    if child.CAN_FORK:
        with contextlib.suppress(OSError):  # the first task will say what is wrong
            child.fork_servers.for_module(MAIN)
