"""K on a working set, in the two forms that OSQP is given.

A step keeps the sum of the multipliers, so K may be centred, and need be semidefinite only on steps
that add up to zero.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import eigh

from polysep._checks import dense
from polysep._core.bindings.block import solve_definite
from polysep._osqp.kernels import KernelRows, LinearRows, inner_products, times

EPSILON = float(np.finfo(np.float64).eps)
# Negative eigenvalues up to this share of the largest entry pass for rounding, as in a kernel
# matrix that was computed in float32.
_NEGLIGIBLE = 1e-5


def _columns_of(matrix: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, ...]:
    """The arrays of a CSC matrix whose columns are the kept items in each row of `matrix`."""
    starts = np.concatenate([[0], np.cumsum(kept.sum(axis=1))])
    return matrix[kept], np.nonzero(kept)[1].astype(np.int32), starts.astype(np.int32)


class Block:
    """K as a dense matrix."""

    def __init__(self, K: np.ndarray) -> None:
        largest = np.abs(K).max()
        if not np.isfinite(largest):
            raise OverflowError
        self.noise = 8 * EPSILON * largest
        means = K.mean(axis=0)
        self.K = (K + K.T) / 2 - means - means[:, None] + means.mean()
        self.diagonal = self.K.diagonal()
        self.shift = self._shift_to_definite(largest)

    def _shift_to_definite(self, largest: float) -> float:
        size = len(self.K)
        shift = size * self.noise
        shifted = np.add(self.K, shift * np.eye(size), order="C")
        if largest == 0 or solve_definite(shifted, np.zeros(size)):
            return shift
        lowest = eigh(self.K, eigvals_only=True, subset_by_index=(0, 0))[0]
        if lowest < -_NEGLIGIBLE * largest:
            raise ValueError(
                "solver='osqp' needs a positive semidefinite kernel, but this kernel matrix is "
                f"indefinite: a block of it has the eigenvalue {lowest:.3g}. Use solver='smo'."
            )
        return shift + 2 * abs(lowest)

    def among(self, chosen: np.ndarray) -> np.ndarray:
        return self.K[np.ix_(chosen, chosen)]

    def times(self, step: np.ndarray) -> np.ndarray:
        return times(self.K, step)

    def features(self) -> np.ndarray:
        """F with K = FFᵀ, in units of the largest kernel value."""
        values, vectors = eigh(self.K)
        kept = values > self.noise * np.sqrt(len(values))
        return vectors[:, kept] * np.sqrt(values[kept] * 8 * EPSILON / self.noise)

    def annuls(self, ray: np.ndarray) -> bool:
        """Whether K·ray is zero to rounding, for a ray whose absolute values add up to 1."""
        return bool(ray @ self.times(ray) <= self.noise / 4)

    def program(self, rho: float) -> tuple[Any, Any]:
        """P for the objective divided by rho, and no further constraints."""
        size = len(self.K)
        P = (self.K + self.shift * np.eye(size)) / rho
        upper = sparse.csc_matrix(_columns_of(P, np.tri(size, dtype=bool)), shape=P.shape)
        return upper, None


class Lifted:
    """K = XXᵀ with few columns, which is never formed: v = Xᵀβ becomes a variable of its own."""

    def __init__(self, table: Any) -> None:
        self.table = table
        squares = table.multiply(table) if sparse.issparse(table) else table**2
        self.diagonal = np.asarray(squares.sum(axis=1)).ravel()
        norms = np.sqrt(np.asarray(squares.sum(axis=0)).ravel())
        if not np.isfinite(norms).all():
            raise OverflowError
        self.norms = np.where(norms > 0, norms, np.sqrt(self.diagonal.max()) or 1)
        self.noise = 8 * EPSILON * self.diagonal.max()

    def among(self, chosen: np.ndarray) -> np.ndarray:
        return inner_products(self.table[chosen])

    def times(self, step: np.ndarray) -> np.ndarray:
        return times(self.table, times(self.table.T, step))

    def features(self) -> np.ndarray:
        """X, with each column in its own units."""
        table = dense(self.table)
        largest = np.abs(table).max(axis=0)
        return table / np.where(largest > 0, largest, 1)

    def annuls(self, ray: np.ndarray) -> bool:
        """Whether K·ray is zero to rounding, for a ray whose absolute values add up to 1."""
        return bool(np.abs(ray @ self.features()).max() <= 1e-13)

    def program(self, rho: float) -> tuple[Any, Any]:
        """P over (β, v) for the objective divided by rho, and the rows that tie v to β."""
        weights = np.concatenate([np.zeros(self.table.shape[0]), self.norms**2 / rho])
        ties = sparse.diags(1 / self.norms) @ sparse.csr_matrix(self.table).T
        return sparse.diags(weights, format="csc"), ties


type Curvature = Block | Lifted


def curvature_of(kernel: KernelRows, members: np.ndarray) -> Curvature:
    if isinstance(kernel, LinearRows) and kernel.lifted:
        return Lifted(kernel.table[members])
    return Block(kernel.block(members))
