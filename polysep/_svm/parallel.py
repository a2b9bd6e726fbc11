"""Runs fits to the same rows side by side. They release the GIL, so threads are enough."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from polysep._svm.called import CalledMatrix
from polysep._svm.problem import Problem

type Share = dict[str, Any]  # the settings of a problem that a task must take over
_FEW_ROWS = 200  # below this, starting a thread costs more than it saves


class _Abandoned(Exception):
    """Stops a fit because another has failed or was interrupted."""


def _memory_shares(problem: Problem, most: int) -> int:
    """How many fits the cache can serve. The thread count has no say, lest it change a result."""
    if isinstance(problem.X, CalledMatrix):
        return 1  # a user's kernel need not be thread-safe
    shares = problem.settings["cache_size"] * 2**20 / problem.appetite()["memory"]
    return max(1, int(min(most, shares)))


def run_all(
    task: Callable[[Any, Share], None], items: Sequence[Any], problem: Problem, most: int
) -> None:
    """Call ``task(item, share)`` for each item, at ``most`` that many at once."""
    threads, shares = problem.settings["threads"], _memory_shares(problem, most)
    workers = min(threads, shares) if problem.X.shape[0] >= _FEW_ROWS else 1
    stragglers = len(items) % workers
    errors: list[BaseException] = []
    pending = iter(range(len(items)))

    def watch(*_: object) -> None:
        if errors:
            raise _Abandoned

    def work() -> None:
        try:
            for number in pending:
                watch()
                # The last tasks take over the threads that have nothing left to start.
                running = stragglers if number >= len(items) - stragglers else workers
                share = {"threads": threads // running, "on_progress": watch}
                task(items[number], share | {"cache_size": problem.settings["cache_size"] / shares})
        except BaseException as error:
            errors.append(error)

    helpers = [threading.Thread(target=work, daemon=True) for _ in range(workers - 1)]
    try:
        for helper in helpers:
            helper.start()
        work()
        for helper in helpers:
            helper.join()
    except BaseException as error:
        errors.append(error)
        raise
    if errors:
        try:
            raise errors[0]
        finally:
            errors.clear()  # or the traceback would keep every fit's arrays in a cycle
