"""How many threads a call may use."""

import functools
import math
import operator
import os

from polysep._core.kernels.dispatch import isa

_QUOTA_FILES = (
    ("/sys/fs/cgroup/cpu.max",),
    ("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us"),
)


def _words(path: str) -> list[str]:
    with open(path) as file:
        return file.read().split()


@functools.cache
def _cgroup_cores() -> float:
    for paths in _QUOTA_FILES:
        try:
            quota, period = (int(word) for path in paths for word in _words(path))
        except OSError, ValueError:  # no such cgroup version, or "max"
            continue
        if quota > 0:
            return math.ceil(quota / period)
    return math.inf


def _available() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    limit = int(asked) if asked.isdecimal() and int(asked) > 0 else math.inf
    return int(min(os.process_cpu_count() or 1, _cgroup_cores(), limit))


def thread_count(n_jobs: int | None = None) -> int:
    """Resolve ``n_jobs``: None and -1 mean every core allowed, -2 all but one, and so on."""
    if n_jobs is None:
        return _available()
    if isinstance(n_jobs, bool) or not hasattr(n_jobs, "__index__") or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0; got {n_jobs!r}")
    count = operator.index(n_jobs)
    return min(count, 256) if count > 0 else max(_available() + 1 + count, 1)


def cpu_info() -> dict[str, str | int]:
    """The instruction set in use, and the number of threads that ``n_jobs=None`` gives."""
    return {"isa": isa, "threads": thread_count()}
