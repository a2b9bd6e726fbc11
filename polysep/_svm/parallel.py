"""Runs fits to the same rows side by side. They release the GIL, so threads are enough."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any

from polysep._svm.problem import Problem

Share = dict[str, Any]  # the settings of a problem that a task must take over
_FEW_ROWS = 200  # below this, starting a thread costs more than it saves


class _Abandoned(Exception):
    """Stops a fit because another has failed or was interrupted."""


def run_all(task: Callable[[Any, Share], None], items: Sequence[Any], problem: Problem) -> None:
    """Call ``task(item, share)`` for each item, within the problem's threads and memory."""
    threads, memory = problem.settings["threads"], problem.settings["cache_size"]
    workers = min(threads, len(items)) if problem.X.shape[0] >= _FEW_ROWS else 1
    errors: list[BaseException] = []
    pending = list(reversed(items))

    def watch(*_: object) -> None:
        if errors:
            raise _Abandoned

    share = {"threads": threads // workers, "cache_size": memory / workers, "on_progress": watch}

    def work() -> None:
        try:
            for item in iter(lambda: _pop(pending), None):
                watch()
                task(item, share)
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
        raise errors[0]


def _pop(pending: list[Any]) -> Any:
    try:
        return pending.pop()
    except IndexError:
        return None
