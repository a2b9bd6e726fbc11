"""The dual of every support vector machine, solved with OSQP.

In signed multipliers β the problem is

    maximise    Σ target_i β_i − ½ βᵀKβ
    subject to  β_i between 0 and bound_i, and the sum of each group as it was at the start.

OSQP factorises what it is given, so it is given one working set at a time (``rounds``), as a dense
block of K or, for the linear kernel, in a lifted sparse form (``program``). Its answer names the
multipliers that lie on their bounds, and ``polish`` makes the others exact.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from polysep._osqp.dual import Dual
from polysep._osqp.kernels import Kernel, kernel_rows
from polysep._osqp.rounds import Rounds

_Answer = tuple[np.ndarray, int, str]


def dual_solver(
    X: Any, kernel: Kernel, tol: float, max_iter: int, cache_size: float, threads: int
) -> Callable[[np.ndarray, np.ndarray, np.ndarray, bool, np.ndarray], _Answer]:
    """A solver for duals on rows of X, which returns multipliers, iterations and a status."""

    def solve(
        rows: np.ndarray, target: np.ndarray, bound: np.ndarray, split: bool, start: np.ndarray
    ) -> _Answer:
        # Overflow shows in the certificate, and is reported as a status.
        with np.errstate(all="ignore"):
            values = kernel_rows(X, rows, kernel, cache_size * 2**20, threads)
            rounds = Rounds(values, Dual(target, bound, split, np.array(start)), max_iter)
            try:
                status = rounds.solve(tol)
            except OverflowError:
                status = "overflowed"
        return rounds.dual.beta, rounds.iterations, status

    return solve
