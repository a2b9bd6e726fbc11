"""Solves a dual one working set at a time, until the KKT violation of the whole meets tol."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from polysep._osqp.dual import Dual
from polysep._osqp.kernels import KernelRows
from polysep._osqp.selection import Selection


class Pace:
    """Demands that the violation or the gap halves each time the work doubles."""

    def __init__(self, first_check: int) -> None:
        self.work, self.due = 0, first_check
        self.best = self.before = np.full(2, math.inf)

    def has_stalled(self, certificate: dict[str, Any]) -> bool:
        self.best = np.fmin(self.best, (certificate["violation"], certificate["gap"]))
        if self.work < self.due:
            return False
        halved = (self.best < self.before / 2).any()
        self.before, self.due = self.best, 2 * self.due
        return not halved


class Rounds(ABC):
    name: str

    def __init__(self, kernel: KernelRows, dual: Dual, max_iter: int) -> None:
        self.kernel, self.dual = kernel, dual
        self.max_iter = max_iter if max_iter >= 0 else math.inf
        self.iterations = 0
        self.selection = Selection(kernel, dual)
        self._refresh()

    def solve(self, tol: float, report: Callable[[str, int, float], object] | None) -> str:
        dual, block = self.dual, self.kernel.largest_block
        pace = Pace(first_check=4 * len(dual.beta) + 20 * min(len(dual.beta), block))
        while True:
            certificate = dual.certify(dual.beta, self.residual)
            if not math.isfinite(certificate["violation"]):
                raise OverflowError
            if report:
                report(self.name, self.iterations, certificate["violation"])
            # The slack covers the rounding of whoever computes the residuals next.
            if certificate["violation"] <= 0.9 * tol:
                if self.is_fresh:
                    return "ok"
                self._refresh()
                continue
            if self.iterations >= self.max_iter:
                return "iteration_limit"
            if pace.has_stalled(certificate) and not self.selection.widen():
                return "stalled"
            slope = self.residual - np.where(dual.bound > 0, *certificate["bias"])
            members = self.selection.choose(slope, tol)
            pace.work += min(len(members), block)
            has_moved = self._improve(members, slope, tol)
            if dual.may_be_unbounded and self._refutes(members, is_stuck=not has_moved):
                return "not_separable"
            if not has_moved and self.iterations < self.max_iter:
                if not self.selection.widen() and self.is_fresh:
                    return "stalled"
                self._refresh()

    def _refresh(self) -> None:
        support = np.flatnonzero(self.dual.beta)
        self.residual = self.dual.target - self.kernel.times(support, self.dual.beta[support])
        self.is_fresh = True

    def _improve(self, members: np.ndarray, slope: np.ndarray, tol: float) -> bool:
        whole = self.dual
        part = Dual(slope[members], whole.bound[members], whole.split, whole.beta[members])
        beta = self._solve_part(members, part, tol)
        changed = beta != part.beta
        if not changed.any():
            return False
        self.residual -= self.kernel.times(members[changed], (beta - part.beta)[changed])
        whole.beta[members] = beta
        self.is_fresh = False
        return True

    @abstractmethod
    def _solve_part(self, members: np.ndarray, part: Dual, tol: float) -> np.ndarray:
        """Better multipliers for a working set. Adds the steps taken to `iterations`."""

    @abstractmethod
    def _refutes(self, members: np.ndarray, is_stuck: bool) -> bool:
        """Whether a hard margin is proved impossible. The proof is then in `dual.beta`."""
