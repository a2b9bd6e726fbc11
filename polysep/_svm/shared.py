"""One RBF kernel matrix for the many fits of a search or a calibration.

It is computed in float64 and kept in float32, as in LIBSVM's cache, since reading it is bound by
memory. For narrow rows, computing a value again is quicker than reading it.
"""

import math
import threading
from typing import Any

import numpy as np

from polysep._core.bindings.gram import gram
from polysep._svm.problem import PRECOMPUTED, Kernel, Problem

_BLOCK_ROWS = 192
_ROUNDING = 2.0**-25


def worth_sharing(problem: Problem, largest_C: float) -> bool:
    """Two matrices must fit in the cache, and their rounding must not matter at this ``tol``."""
    rows, settings = problem.X.shape[0], problem.settings
    largest_bound = largest_C * (1 if problem.weight is None else problem.weight.max())
    return (
        settings["kernel"][0] == "rbf"
        and settings["solver"] in ("auto", "smo")
        and 2 * 4 * rows * rows <= 0.75 * settings["cache_size"] * 2**20
        and _ROUNDING * largest_bound * math.sqrt(rows) <= 2 * settings["tol"]
        and problem.appetite()["keeps_values"]
    )


def with_matrix(problem: Problem) -> Problem:
    matrix = _rounded_gram(problem.X, problem.settings["kernel"], problem.settings["threads"])
    return Problem(matrix, problem.y, problem.weight, problem.settings | {"kernel": PRECOMPUTED})


class SharedMatrix:
    """Made by the first task that takes it, and dropped once the last one has."""

    def __init__(self, X: Any, takers: int) -> None:
        self._X, self._takers = X, takers
        self._lock = threading.Lock()
        self._matrix: np.ndarray | None = None

    def take(self, kernel: Kernel, threads: int) -> np.ndarray:
        with self._lock:
            matrix = (
                _rounded_gram(self._X, kernel, threads) if self._matrix is None else self._matrix
            )
            self._takers -= 1
            self._matrix = matrix if self._takers else None
        return matrix


def _rounded_gram(X: Any, kernel: Kernel, threads: int) -> np.ndarray:
    rows = X.shape[0]
    matrix, spare = np.empty((rows, rows), np.float32), np.empty(_BLOCK_ROWS * rows)
    for first in range(0, rows, _BLOCK_ROWS):
        stop = min(first + _BLOCK_ROWS, rows)
        block = spare[: stop * (stop - first)].reshape(stop, -1)
        gram(X[:stop], X[first:stop], kernel, block, threads)
        matrix[:stop, first:stop] = block
        matrix[first:stop, :first] = block[:first].T
    return matrix
