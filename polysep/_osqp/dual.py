"""A dual, whole or on a working set."""

from functools import cached_property
from typing import Any

import numpy as np

from polysep._core.bindings.svm import certify_dual


class Dual:
    """On a working set, `target` is the residual at `beta`, less the bias."""

    def __init__(self, target: np.ndarray, bound: np.ndarray, split: bool, beta: np.ndarray):
        self.target, self.bound, self.split, self.beta = target, bound, split, beta
        self.low, self.high = np.minimum(bound, 0), np.maximum(bound, 0)
        self.may_be_unbounded = not split and bool(np.isinf(bound).any())

    @cached_property
    def groups(self) -> list[np.ndarray]:
        """A mask for each set of multipliers that keeps its sum."""
        return [self.bound > 0, self.bound < 0] if self.split else [self.bound != 0]

    def is_free(self, beta: np.ndarray) -> np.ndarray:
        return (self.low < beta) & (beta < self.high)

    def certify(self, beta: np.ndarray, residual: np.ndarray) -> dict[str, Any]:
        return certify_dual(self.target, self.bound, self.split, beta, residual)
