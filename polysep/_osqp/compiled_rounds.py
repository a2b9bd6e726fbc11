"""Rounds in which the compiled solvers solve each working set, which can then be far larger.

This serves a callable kernel, whose values only Python can compute.
"""

import math

import numpy as np

from polysep._core.bindings.block import solve_block
from polysep._osqp.dual import Dual
from polysep._osqp.kernels import KernelRows, times
from polysep._osqp.rounds import Rounds

_USUAL_SIZE = 512
_SMALLEST_SIZE = 32


class CompiledRounds(Rounds):
    name = "smo"

    def __init__(
        self, kernel: KernelRows, dual: Dual, max_iter: int, memory: float, threads: int
    ) -> None:
        # Half of the memory holds a block, and half is for the solver.
        fitting = int(min(math.sqrt(memory / 16), len(dual.beta)))
        kernel.largest_block = kernel.largest_set = max(fitting, _SMALLEST_SIZE)
        super().__init__(kernel, dual, max_iter)
        self.selection.least_size = min(_USUAL_SIZE, kernel.largest_set)
        self.memory, self.threads, self.is_refuted = memory / 2, threads, False

    def _solve_part(self, members: np.ndarray, part: Dual, tol: float) -> np.ndarray:
        K, beta = self.kernel.block(members), part.beta.copy()
        target = part.target + times(K, beta)
        goal = max(part.certify(beta, part.target)["violation"] / 10, tol / 2)
        steps = -1 if math.isinf(self.max_iter) else int(self.max_iter - self.iterations)
        status, taken = solve_block(
            K, target, part.bound, part.split, beta, goal, steps, self.memory, self.threads
        )
        self.iterations += taken
        if status == "overflowed":
            raise OverflowError
        self.is_refuted = status == "not_separable"
        if self.is_refuted:
            self.dual.beta[:] = 0
        return beta

    def _improve(self, members: np.ndarray, slope: np.ndarray, tol: float) -> bool:
        has_moved = super()._improve(members, slope, tol)
        self.is_fresh = True  # the updates are in float64, and a user's kernel may be costly
        return has_moved

    def _refutes(self, members: np.ndarray, is_stuck: bool) -> bool:
        return self.is_refuted
