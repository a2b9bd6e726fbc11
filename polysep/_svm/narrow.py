"""Sparse rows without their empty columns, so that the width alone costs no time or memory."""

from typing import Any

import numpy as np

from polysep._checks import is_sparse

_CHEAP_WIDTH = 2**22  # compiled code needs little more for each column than its place in w


def used_columns(X: Any) -> np.ndarray | None:
    """The columns that hold something, if leaving out the others is worth a sort."""
    if X.shape[1] <= _CHEAP_WIDTH or not is_sparse(X) or X.shape[1] <= _CHEAP_WIDTH + 4 * X.nnz:
        return None
    return np.unique(X.indices[: X.nnz])


def narrowed(X: Any, used: np.ndarray) -> Any:
    """The used columns, and one more that keeps each row's length: kernels need nothing else."""
    from scipy.sparse import csr_array

    X = X if is_sparse(X) else csr_array(X, dtype=np.float64)
    places = np.searchsorted(used, X.indices)
    known = np.append(used, [-1])[places] == X.indices
    if known.all():
        return csr_array((X.data, places, X.indptr), shape=(X.shape[0], len(used) + 1))
    each = np.arange(X.shape[0])
    rows = np.repeat(each, np.diff(X.indptr))
    rest = np.zeros(len(each))
    np.hypot.at(rest, rows[~known], X.data[~known])
    cells = np.append(rows[known], each), np.append(places[known], np.full(len(each), len(used)))
    return csr_array((np.append(X.data[known], rest), cells), shape=(len(each), len(used) + 1))
