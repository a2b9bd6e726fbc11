"""Rounds in which OSQP solves each working set."""

import numpy as np

from polysep._osqp.curvature import Curvature, curvature_of
from polysep._osqp.dual import Dual
from polysep._osqp.polish import polish, restore_sums
from polysep._osqp.program import Program
from polysep._osqp.proof import refute
from polysep._osqp.rounds import Rounds

# OSQP's accuracy and further iterations, tried in turn until the step is good enough.
_EFFORTS = ((1e-2, 100), (1e-3, 200), (1e-5, 500), (1e-8, 2000))


class OsqpRounds(Rounds):
    name = "osqp"
    rho: float | None = None

    def _solve_part(self, members: np.ndarray, part: Dual, tol: float) -> np.ndarray:
        """The best multipliers that OSQP leads to, judged by the objective and not its status."""
        curvature, best, best_gain = curvature_of(self.kernel, members), part.beta, 0.0
        violation = part.certify(part.beta, part.target)["violation"]
        if violation <= curvature.noise / 8 * np.abs(part.beta).max():  # rounding alone
            return best
        program = Program(curvature, part, violation, self._next_rho(curvature, part, violation))
        for accuracy, iterations in _EFFORTS:
            allowed = min(iterations, self.max_iter - self.iterations - program.iterations)
            answer = program.advance(accuracy, int(allowed)) if allowed > 0 else None
            if answer is None:
                break
            beta, force = answer
            restore_sums(part, beta, force)
            polish(curvature, part, beta, self.kernel.largest_block)
            residual = part.target - curvature.times(beta - part.beta)
            gain = np.sum((beta - part.beta) * (part.target + residual)) / 2
            if gain > best_gain:
                best, best_gain = beta, gain
                if part.certify(beta, residual)["violation"] <= max(violation / 3, tol / 2):
                    break
        self.iterations += program.iterations
        self.rho = program.rho
        return best

    def _next_rho(self, curvature: Curvature, part: Dual, violation: float) -> float:
        """OSQP's last estimate, within what the bounds and float64 make sensible."""
        rho = self.rho or curvature.diagonal.mean() / 3
        across_bounds = violation / np.median(np.abs(part.bound))
        return float(max(rho, across_bounds / 3, curvature.noise)) or 1.0

    def _refutes(self, members: np.ndarray, is_stuck: bool) -> bool:
        return refute(self.kernel, self.dual, members, is_stuck)
