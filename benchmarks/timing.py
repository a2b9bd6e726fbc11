"""Time and peak memory of one call, here or in a process that can be stopped."""

import contextlib
import ctypes
import functools
import multiprocessing
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

STATUS = Path("/proc/self/status")
SHORT_SECONDS = 0.1


@dataclass
class Timing:
    seconds: float
    megabytes: float | None = None
    result: object = None
    finished: bool = True


def _megabytes(field):
    return int(STATUS.read_text().partition(f"{field}:")[2].split()[0]) / 1024


def await_quiet():
    """BLAS and oneDAL keep their threads spinning for a while, on the next contestant's cores."""
    for _ in range(100):
        used = time.process_time()
        time.sleep(0.005)
        if time.process_time() - used < 0.001:
            return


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
    await_quiet()
    return repeated(first_run(call), call, budget)


def repeated(timing, call, budget):
    """A first run pays for cold caches, so a short call always gets a second."""
    spent = 0 if timing.seconds < SHORT_SECONDS else timing.seconds
    while spent < budget:
        start = time.perf_counter()
        call()
        seconds = time.perf_counter() - start
        timing.seconds, spent = min(timing.seconds, seconds), spent + seconds
    return timing


def _serve(pipe):
    while True:
        call, budget = pipe.recv()
        pipe.send("began")
        timing = first_run(call)
        pipe.send("ended")
        repeated(timing, call, budget)
        await_quiet()
        pipe.send(timing)


@functools.cache
def _other_process():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["sklearn.svm", "sklearnex.svm", "libsvm.svmutil", "pytest"])
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def capped_run(call, limit, budget):
    """best_run() of a call that can be pickled, given up after `limit` seconds."""
    process, pipe = _other_process()
    timing = Timing(limit, finished=False)
    await_quiet()
    try:
        pipe.send((call, budget))
        pipe.recv()
        if pipe.poll(limit):
            pipe.recv()
            timing = pipe.recv()
    finally:
        if not timing.finished:
            _other_process.cache_clear()
            process.kill()
            process.join()
    return timing


def product_note(A, B):
    """The arithmetic that a dense kernel cannot do without, at the speed of NumPy's BLAS."""
    A, B = np.array(A), np.array(B)
    seconds = best_run(lambda: A @ B.T, 0.05).seconds
    return f"NumPy's {A.dtype} product of the rows and support vectors: {seconds * 1e3:,.1f} ms"
