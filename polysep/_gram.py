"""The kernel matrix of two tables."""

from typing import Any

import numpy as np

from polysep._checks import check_table
from polysep._core.bindings import gram as compiled
from polysep._parameters import check_choice, check_integer, check_number
from polysep._threads import thread_count


def gram(
    X: Any,
    Y: Any = None,
    *,
    kernel: str = "rbf",
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 0.0,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """K(x, y) for every row x of X and y of Y, which defaults to X. Either may be sparse.

    ``kernel`` is "linear", "poly", "rbf" or "sigmoid", and ``gamma=None`` means 1 / columns. The
    result is float32 if both tables are, and otherwise float64; ``out`` must have that type.
    """
    same = Y is None or Y is X
    single = all(getattr(table, "dtype", None) == np.float32 for table in (X, X if same else Y))
    X = check_table(X, sparse=True, min_rows=0)
    Y = X if same else check_table(Y, sparse=True, name="Y", min_rows=0)
    if X.shape[1] != Y.shape[1]:
        raise ValueError(f"X has {X.shape[1]} columns, but Y has {Y.shape[1]}")
    function = (
        check_choice("kernel", kernel, compiled.KERNEL_NAMES[:4]),
        check_integer("degree", degree, 0, 2**31 - 1),
        1 / X.shape[1] if gamma is None else check_number("gamma", gamma, 0, ends="[)"),
        check_number("coef0", coef0),
    )
    shape = (X.shape[0], Y.shape[0])
    dtype = np.dtype(np.float32 if single or X.dtype == Y.dtype == np.float32 else np.float64)
    if out is not None and not (
        isinstance(out, np.ndarray)
        and (out.shape, out.dtype, out.flags.writeable) == (shape, dtype, True)
    ):
        raise ValueError(f"out must be a writeable {dtype} array of shape {shape}")

    result = out if out is not None and _can_fill(out, X, Y) else np.empty(shape, dtype)
    compiled.gram(X, Y, function, result, thread_count())
    if out is None or out is result:
        return result
    out[...] = result
    return out


def _can_fill(out: np.ndarray, *tables: Any) -> bool:
    cells = (table if isinstance(table, np.ndarray) else table.data for table in tables)
    return out.flags.carray and not any(np.may_share_memory(out, part) for part in cells)
