"""One RBF kernel matrix for all the folds and values of C of a gamma.

It is computed in float64 and kept in float32, as in LIBSVM's cache, since reading it is bound by
memory. For narrow rows, computing a value again is quicker than reading it.
"""

from __future__ import annotations

import math
import threading
from typing import Any

import numpy as np

from polysep._core.bindings.gram import gram
from polysep._svm.problem import Kernel, Problem

_BLOCK_ROWS = 96
_ROUNDING = 2.0**-25


def worth_sharing(problem: Problem, largest_C: float) -> bool:
    """Two matrices must fit in the cache, and their rounding must not matter at this ``tol``."""
    rows, settings = problem.X.shape[0], problem.settings
    largest_bound = largest_C * (1 if problem.weight is None else problem.weight.max())
    return (
        settings["kernel"][0] == "rbf"
        and problem.is_wide()
        and 2 * 4 * rows * rows <= 0.75 * settings["cache_size"] * 2**20
        and _ROUNDING * largest_bound * math.sqrt(rows) <= 2 * settings["tol"]
    )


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
    matrix, spare = np.empty((rows, rows), np.float32), np.empty((_BLOCK_ROWS, rows))
    for first in range(0, rows, _BLOCK_ROWS):
        block = spare[: rows - first]
        gram(X[first : first + _BLOCK_ROWS], X, kernel, block, threads)
        matrix[first : first + _BLOCK_ROWS] = block
    return matrix
