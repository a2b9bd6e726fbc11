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

from polysep._osqp.blocks import CompiledRounds
from polysep._osqp.dual import Dual
from polysep._osqp.kernels import kernel_rows
from polysep._osqp.rounds import Rounds

_Answer = tuple[np.ndarray, int, str, np.ndarray | None]


def dual_solver(X: Any, settings: dict[str, Any], certifies: bool) -> Callable[..., _Answer]:
    """A solver for ``fit_svm``, of duals on rows of X. If it certifies, it returns residuals."""
    memory, threads = settings["cache_size"] * 2**20, settings["threads"]

    def solve(
        rows: np.ndarray,
        target: np.ndarray,
        bound: np.ndarray,
        split: bool,
        start: np.ndarray,
        tol: float,
    ) -> _Answer:
        # Overflow shows in the certificate, and is reported as a status.
        with np.errstate(all="ignore"):
            values = kernel_rows(X, rows, settings["kernel"], memory, threads)
            dual, max_iter = Dual(target, bound, split, np.array(start)), settings["max_iter"]
            if settings["solver"] == "osqp":
                rounds = Rounds(values, dual, max_iter)
            else:
                rounds = CompiledRounds(values, dual, max_iter, memory, threads)
            try:
                status = rounds.solve(tol, settings["on_progress"])
            except OverflowError:
                status = "overflowed"
        return dual.beta, rounds.iterations, status, rounds.residual if certifies else None

    return solve
