"""The matrix of a callable kernel: whole if it fits in the cache, and otherwise block by block."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from polysep._checks import check_table, dense, is_sparse

type Function = Callable[[Any, Any], Any]
_BLOCK_ENTRIES = 2**20


def _row_count(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def _pick(X: Any, rows: np.ndarray) -> Any:
    """Some rows, in the kind of container that the user's kernel expects."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    return X[rows] if hasattr(X, "shape") else [X[row] for row in rows.tolist()]


def _call(kernel: Function, X: Any, training: Any) -> np.ndarray:
    matrix = check_table(dense(kernel(X, training)), name="kernel(X, Y)")
    expected = (_row_count(X), _row_count(training))
    if matrix.shape != expected:
        raise ValueError(f"the kernel returned shape {matrix.shape}, where {expected} was expected")
    return matrix


def kernel_matrix(kernel: Function, X: Any, training: Any, megabytes: float) -> Any:
    """An array or a ``CalledMatrix``. The rows can be anything that the kernel understands."""
    entries = int(min(megabytes * 2**17, 2**62))
    if _row_count(X) * _row_count(training) <= entries:
        return _call(kernel, X, training)
    X, training = (rows.tocsr() if is_sparse(rows) else rows for rows in (X, training))
    return CalledMatrix(kernel, X, training, min(entries, _BLOCK_ENTRIES))


class CalledMatrix:
    """Stands for ``kernel(X, training)``, of which it computes only what is asked for."""

    def __init__(self, kernel: Function, X: Any, training: Any, entries: int) -> None:
        self.kernel, self.X, self.training, self.entries = kernel, X, training, entries
        self.shape = _row_count(X), _row_count(training)
        self.size = self.shape[0] * self.shape[1]

    def __getitem__(self, index: Any) -> Any:
        """Values for a pair from ``np.ix_``; for rows alone, a shorter ``CalledMatrix``."""
        if isinstance(index, tuple):
            rows, columns = map(np.ravel, index)
            return _call(self.kernel, _pick(self.X, rows), _pick(self.training, columns))
        rows = np.arange(self.shape[0])[index]
        return CalledMatrix(self.kernel, _pick(self.X, rows), self.training, self.entries)

    def strips(self, columns: np.ndarray) -> Iterator[np.ndarray]:
        """The given columns, a few rows at a time."""
        if not len(columns):
            yield np.empty((self.shape[0], 0))
            return
        training, height = _pick(self.training, columns), max(self.entries // len(columns), 1)
        for top in range(0, self.shape[0], height):
            rows = np.arange(top, min(top + height, self.shape[0]))
            yield _call(self.kernel, _pick(self.X, rows), training)
