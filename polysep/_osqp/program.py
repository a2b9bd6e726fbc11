"""The calls into OSQP."""

import ctypes
import os
import signal
import threading
from typing import Any

import numpy as np
import osqp
from osqp import ext_builtin
from scipy import sparse

from polysep._osqp.curvature import Curvature
from polysep._osqp.dual import Dual

_STATUS = osqp.SolverStatus
_WITH_ITERATE = (
    _STATUS.OSQP_SOLVED,
    _STATUS.OSQP_SOLVED_INACCURATE,
    _STATUS.OSQP_MAX_ITER_REACHED,
)
_SETTINGS = {
    "verbose": False,
    "polishing": False,
    "scaling": 0,  # done here, in the problem's own terms
    "check_termination": 10,
    "check_dualgap": False,
    "adaptive_rho_interval": 50,
    # Its tests for infeasibility mistake a thin margin for none.
    "eps_prim_inf": 1e-300,
    "eps_dual_inf": 1e-300,
}
_CLIPPED = 1e-10  # a multiplier of a bound that is more than rounding

# A solve swaps the process's SIGINT handler for its own and back, so solves must not overlap.
_solving = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_solving.acquire, after_in_parent=_solving.release, after_in_child=_solving.release
    )
# The status misses a signal that comes after the last iteration; this flag does not.
_caught_signal = getattr(ctypes.CDLL(ext_builtin.__file__), "osqp_is_interrupted", bool)


def _solve(solver: Any) -> Any:
    """Solve, and pass any Ctrl-C that OSQP swallowed on to the program's own handler."""
    while True:
        with _solving:
            result = solver.solve(raise_error=False)
            cut_short = result.info.status_val == _STATUS.OSQP_SIGINT
            interrupted = cut_short or _caught_signal()
        if interrupted:
            signal.raise_signal(signal.SIGINT)
        if not cut_short:
            return result


def _constraints(dual: Dual, ties: Any) -> Any:
    """The bounds, then the groups' sums, then any rows that tie lifted variables to the step."""
    size, groups = len(dual.beta), len(dual.groups)
    rows = np.column_stack([np.arange(size), size + dual.split * (dual.bound < 0)]).ravel()
    A = sparse.csc_matrix(
        (np.tile([1, size**-0.5], size), rows, np.arange(0, 2 * size + 1, 2)),
        shape=(size + groups, size),
    )
    if ties is None:
        return A
    return sparse.bmat([[A, None], [ties, -sparse.identity(ties.shape[0])]], format="csc")


class Program:
    """The best step from `dual.beta`, as a quadratic program whose slopes are about 1.

    `rho`, in the kernel's units, is the slope to expect for each unit of step. Steps are measured
    in slope / rho, so that OSQP sees the same numbers at any scale of the data.
    """

    def __init__(self, curvature: Curvature, dual: Dual, slope: float, rho: float) -> None:
        self.dual, self.unit, self.first_rho, self.rho = dual, slope / rho, rho, rho
        P, ties = curvature.program(rho)
        A = _constraints(dual, ties)
        size = len(dual.beta)
        self.solver = osqp.OSQP(algebra="builtin")
        self.solver.setup(
            P,
            np.concatenate([-dual.target / slope, np.zeros(A.shape[1] - size)]),
            A,
            np.concatenate([(dual.low - dual.beta) / self.unit, np.zeros(A.shape[0] - size)]),
            np.concatenate([(dual.high - dual.beta) / self.unit, np.zeros(A.shape[0] - size)]),
            **_SETTINGS,
        )
        self.entries = P.nnz + A.nnz
        self.iterations = 0

    def advance(self, accuracy: float, iterations: int) -> tuple[np.ndarray, np.ndarray] | None:
        """Go on iterating. Returns multipliers, and how hard each presses on a bound."""
        end = self.iterations + iterations
        while self.iterations < end:
            # Short runs let other threads take their turn, and the main thread see a signal.
            run = min(end - self.iterations, 50 * max(1, 10**6 // self.entries))
            self.solver.update_settings(eps_abs=accuracy, eps_rel=accuracy, max_iter=run)
            result = _solve(self.solver)
            self.iterations += max(result.info.iter, 1)
            if result.info.status_val not in _WITH_ITERATE or not np.isfinite(result.x).all():
                return None
            if result.info.status_val == _STATUS.OSQP_SOLVED:
                break
        self.rho = self.first_rho * result.info.rho_estimate / 0.1
        dual, size = self.dual, len(self.dual.beta)
        force = result.y[:size]
        beta = np.clip(dual.beta + self.unit * result.x[:size], dual.low, dual.high)
        beta = np.where(force > _CLIPPED, dual.high, np.where(force < -_CLIPPED, dual.low, beta))
        return beta, np.abs(force)
