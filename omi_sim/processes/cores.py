"""How many processes can work at once."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath


def _quotas(root: Path) -> Iterator[float]:
    """In cores, for this process's control groups and those above them, under cgroup v2 or v1."""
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
    """The cores that this process may run on, within any container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *map(math.ceil, _quotas(root))])
