"""Kernel values among the variables of one dual: in blocks, and as products with multipliers."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import sparse

from polysep._checks import dense
from polysep._core.bindings.gram import gram

# OSQP and SciPy keep several copies of each entry of a program, each with its index.
_BYTES_PER_ENTRY = 100
# OSQP's factorisation cannot be interrupted, so these keep it to a fraction of a second.
_LARGEST_BLOCK = 640
_LIFTED_PRODUCTS = 1e8
_LIFTED_ENTRIES = 5e5
_SMALLEST_BLOCK = 32
_TILE_ENTRIES = 2**19


# Neither product uses BLAS, whose threads spin against ours and could change the last bit.
def times(matrix: Any, vector: np.ndarray) -> np.ndarray:
    return matrix @ vector if sparse.issparse(matrix) else np.einsum("ij,j->i", matrix, vector)


def inner_products(table: Any) -> np.ndarray:
    products = np.empty((table.shape[0], table.shape[0]))
    gram(table, table, ("linear", 0, 0.0, 0.0), products, 1)
    return products


class KernelRows(ABC):
    lifted = False

    def __init__(self, memory: float) -> None:
        fitting = math.sqrt(memory / _BYTES_PER_ENTRY)
        self.largest_block = int(min(max(fitting, _SMALLEST_BLOCK), _LARGEST_BLOCK))
        self.largest_set = self.largest_block
        self.tile_entries = int(min(_TILE_ENTRIES, memory / 16))

    @abstractmethod
    def block(self, members: np.ndarray) -> np.ndarray:
        """K among `members`."""

    @abstractmethod
    def times(self, members: np.ndarray, beta: np.ndarray) -> np.ndarray:
        """Σ_j beta_j K(i, members_j) for every variable i, up to a constant."""


class TiledRows(KernelRows):
    """Any kernel, computed or looked up one tile at a time."""

    def __init__(self, X: Any, rows: np.ndarray, memory: float, settings: dict[str, Any]):
        super().__init__(memory)
        self.X, self.rows = X, rows
        self.kernel, self.threads = settings["kernel"], settings["threads"]
        self.distinct, self.place = np.unique(rows, return_inverse=True)

    def _tile(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if self.kernel[0] == "precomputed":
            return np.asarray(dense(self.X[np.ix_(left, right)]), np.float64)
        tile, table = np.empty((len(left), len(right))), self.X[left]
        gram(table, table if right is left else self.X[right], self.kernel, tile, self.threads)
        return tile

    def block(self, members: np.ndarray) -> np.ndarray:
        rows = self.rows[members]
        return self._tile(rows, rows)

    def times(self, members: np.ndarray, beta: np.ndarray) -> np.ndarray:
        product = np.zeros(len(self.distinct))
        width = max(1, min(len(members), self.largest_block))
        height = max(_SMALLEST_BLOCK, self.tile_entries // width)
        for left in range(0, len(members), width):
            across = slice(left, left + width)
            for top in range(0, len(product), height):
                down = slice(top, top + height)
                tile = self._tile(self.distinct[down], self.rows[members[across]])
                product[down] += times(tile, beta[across])
        return product[self.place]


class LinearRows(KernelRows):
    """The linear kernel, through w. Dense rows are centred, which a fixed sum allows."""

    def __init__(self, X: Any, rows: np.ndarray, memory: float):
        super().__init__(memory)
        table = X[rows].astype(np.float64, copy=False)
        if sparse.issparse(table):
            used, indices = np.unique(table.indices, return_inverse=True)
            shape = len(rows), max(len(used), 1)
            table = sparse.csr_matrix((table.data, indices, table.indptr), shape=shape)
            lengths = np.diff(table.indptr) + 4.0
            self.centre = np.zeros(shape[1])
        else:
            lengths = np.array([table.shape[1] + 4.0])
            self.centre = table.mean(axis=0)
            table -= self.centre
        self.table = table
        entries = min(memory / _BYTES_PER_ENTRY, _LIFTED_ENTRIES)
        fitting = int(min(entries / lengths.mean(), _LIFTED_PRODUCTS / np.mean(lengths**2)))
        self.lifted = table.shape[1] <= min(fitting / 2, self.largest_block)
        if self.lifted:
            self.largest_set = fitting

    def block(self, members: np.ndarray) -> np.ndarray:
        return inner_products(self.table[members])

    def times(self, members: np.ndarray, beta: np.ndarray) -> np.ndarray:
        return times(self.table, times(self.table[members].T, beta) + beta.sum() * self.centre)
