"""Time and peak memory of one call, here or in a process that can be stopped."""

import contextlib
import ctypes
import math
import multiprocessing
import time
from dataclasses import dataclass
from pathlib import Path

STATUS = Path("/proc/self/status")
WARM_SECONDS = 0.5


@dataclass
class Timing:
    seconds: float
    megabytes: float | None = None
    result: object = None
    finished: bool = True


def _megabytes(field):
    return int(STATUS.read_text().partition(f"{field}:")[2].split()[0]) / 1024


def first_run(call):
    """Memory is the rise of the resident peak, which only Linux lets a process reset."""
    before = None
    with contextlib.suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before = _megabytes("VmRSS")
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    return Timing(seconds, before and max(_megabytes("VmHWM") - before, 0), result)


def best_run(call, budget):
    """The best of as many runs as fit in the budget."""
    timing = first_run(call)
    spent = timing.seconds
    while spent < budget:
        start = time.perf_counter()
        call()
        seconds = time.perf_counter() - start
        timing.seconds, spent = min(timing.seconds, seconds), spent + seconds
    return timing


def _serve(call, pipe):
    pipe.send("ready")
    timing = first_run(call)
    pipe.send("done")
    if timing.seconds < WARM_SECONDS:  # a new process's first call also pays for starting up
        timing.seconds = min(timing.seconds, first_run(call).seconds)
    pipe.send(timing)


def capped_run(call, limit):
    """A call that can be pickled, in another process, given up after `limit` seconds."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["sklearn.svm", "sklearnex.svm", "libsvm.svmutil", "pytest"])
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(call, theirs))
    process.start()
    theirs.close()
    try:
        ours.recv()
        if not ours.poll(None if math.isinf(limit) else limit):
            return Timing(limit, finished=False)
        ours.recv()
        return ours.recv()
    finally:
        process.kill()
        process.join()
