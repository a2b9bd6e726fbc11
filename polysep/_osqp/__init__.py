"""The dual of every support vector machine, solved with OSQP.

In signed multipliers β the problem is

    maximise    Σ target_i β_i − ½ βᵀKβ
    subject to  β_i between 0 and bound_i, and the sum of each group as it was at the start.

OSQP factorises what it is given, so it is given one working set at a time (``rounds``), as a dense
block of K or, for the linear kernel, in a lifted sparse form (``program``). Its answer names the
multipliers that lie on their bounds, and ``polish`` makes the others exact. Callable kernels take
the same rounds without OSQP (``compiled_rounds``).
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from polysep._osqp.compiled_rounds import CompiledRounds
from polysep._osqp.dual import Dual
from polysep._osqp.kernels import LinearRows, TiledRows
from polysep._osqp.rounds import Rounds

type _Answer = tuple[np.ndarray, int, str, np.ndarray | None]


def _open_rounds(X: Any, rows: np.ndarray, dual: Dual, settings: dict[str, Any]) -> Rounds:
    memory, max_iter = settings["cache_size"] * 2**20, settings["max_iter"]
    is_linear = settings["kernel"][0] == "linear"
    kernel = LinearRows(X, rows, memory) if is_linear else TiledRows(X, rows, memory, settings)
    if settings["solver"] != "osqp":
        return CompiledRounds(kernel, dual, max_iter, memory, settings["threads"])
    from polysep._osqp.osqp_rounds import OsqpRounds  # importing OSQP is slow

    return OsqpRounds(kernel, dual, max_iter)


def dual_solver(X: Any, settings: dict[str, Any], certifies: bool) -> Callable[..., _Answer]:
    """A solver for ``fit_svm``, of duals on rows of X. If it certifies, it returns residuals."""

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
            dual = Dual(target, bound, split, np.array(start))
            rounds = _open_rounds(X, rows, dual, settings)
            try:
                status = rounds.solve(tol, settings["on_progress"])
            except OverflowError:
                status = "overflowed"
        return dual.beta, rounds.iterations, status, rounds.residual if certifies else None

    return solve
