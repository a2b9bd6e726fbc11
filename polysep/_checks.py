"""Turns a user's tables, targets and weights into arrays that compiled code can trust."""

import sys
from typing import Any

import numpy as np

from polysep._core.bindings.scan import all_finite, is_canonical
from polysep._errors import DataConversionWarning, warn
from polysep._threads import thread_count

_FLOAT64 = np.dtype(np.float64)
_FLOATS = (_FLOAT64, np.dtype(np.float32))
_MANY_CELLS = 200_000  # from here on, threads repay their waking
_FEW_CELLS = 2000  # below this, asking a frame for its types costs more than converting it


def is_sparse(X: object) -> bool:
    module = sys.modules.get("scipy.sparse")
    return module is not None and module.issparse(X)


def dense(table: Any) -> np.ndarray:
    return table.toarray() if is_sparse(table) else table


def is_dask(X: object) -> bool:
    return type(X) is not np.ndarray and type(X).__module__.startswith("dask")


def column_names(X: Any) -> list[str] | None:
    """A data frame's column names, if all of them are text."""
    columns = getattr(X, "column_names" if hasattr(type(X), "column_names") else "columns", None)
    if columns is None:
        return None
    names = columns.tolist() if hasattr(columns, "tolist") else list(columns)
    return names if all(isinstance(name, str) for name in names) else None


def check_table(
    X: Any, *, sparse: bool = False, name: str = "X", min_rows: int = 1, n_jobs: int | None = 1
) -> Any:
    """A finite float32 or float64 array in any layout or, if allowed, a canonical float64 CSR.

    Input that already has such a form is returned as it is, and no input is ever changed.
    """
    table = X
    if type(X) is not np.ndarray or X.dtype not in _FLOATS or not X.flags.aligned:
        if is_sparse(X):
            if not sparse:
                raise TypeError(f"Sparse data was passed for {name}; convert it with .toarray()")
            _check_shape(X.shape, name, min_rows)
            return _check_sparse(X, name)
        table = as_floats(X, name)
    _check_shape(table.shape, name, min_rows)
    if not all_finite(table, 1 if table.size < _MANY_CELLS else thread_count(n_jobs)):
        row, column = np.argwhere(~np.isfinite(table))[0].tolist()
        raise _not_finite(name, table[row, column], _place(X, row, column))
    return table


def as_floats(values: Any, name: str) -> np.ndarray:
    """An aligned float32 or float64 array of any shape, with NaN for what is missing."""
    array = _as_array(values, name)
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers")
    if array.dtype.kind in "mMV":
        raise ValueError(f"{name} must hold numbers, not {array.dtype}")
    if array.dtype not in _FLOATS or not array.flags.aligned:
        try:
            array = array.astype(_FLOAT64)
        except TypeError, ValueError, OverflowError:
            _refuse_first_bad_cell(values, array, name)
            raise
    if hasattr(type(values), "filled"):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    return array


def _as_array(values: Any, name: str) -> np.ndarray:
    if is_dask(values):
        raise TypeError(
            f"{name} is a Dask collection, and this call needs it in memory: pass {name}.compute() "
            "if it fits. PolynomialBoundary, PolynomialRegression and two-class SVC can be fitted "
            "to a Dask X."
        )
    if hasattr(type(values), "iloc"):
        if values.ndim == 2 and values.size > _FEW_CELLS:
            types = set(values.dtypes)
            # Mixed columns would otherwise pass through one Python object a cell.
            if types - set(_FLOATS) and all(kind.kind in "biuf" for kind in types):
                return values.to_numpy(_FLOAT64, na_value=np.nan)
        return values.to_numpy()
    try:
        return np.asarray(values)
    except ValueError as error:
        raise ValueError(f"the rows of {name} must all have the same length: {error}") from None


def _refuse_first_bad_cell(source: Any, array: np.ndarray, name: str) -> None:
    for at, cell in np.ndenumerate(array):
        cell = cell.item() if isinstance(cell, np.generic) else cell
        try:
            float(cell)
        except (TypeError, ValueError, OverflowError) as error:
            if is_missing(cell):
                raise _not_finite(name, np.nan, _place(source, *at)) from None
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{name} must hold numbers, but at {_place(source, *at)}: {error}") from None


def is_missing(value: Any) -> bool:
    """True for None, NaN, NaT and the NA of pandas."""
    equal = value == value
    return value is None or equal is False or equal is np.False_ or type(value).__name__ == "NAType"


def _place(source: Any, row: int = 0, column: int | None = None, *_: int) -> str:
    if column is None:
        return f"row {row}"
    names = column_names(source)
    return f"row {row}, column {column}" + (f" ({names[column]!r})" if names else "")


def _not_finite(name: str, value: float, place: str) -> ValueError:
    what = "NaN" if np.isnan(value) else "infinity"
    return ValueError(f"Input {name} contains {what} at {place}")


def _check_shape(shape: tuple[int, ...], name: str, min_rows: int) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"Expected 2D array for {name}, got {len(shape)}D array of shape {shape}. Reshape your "
            "data with reshape(-1, 1) if it is one column, or reshape(1, -1) if it is one row."
        )
    if shape[0] < min_rows or not shape[1]:
        found, least = (
            ("0 feature", 1) if shape[0] >= min_rows else (f"{shape[0]} sample", min_rows)
        )
        raise ValueError(
            f"{name} has {found}(s) (shape={shape}) while a minimum of {least} is required."
        )


def _check_sparse(X: Any, name: str) -> Any:
    if X.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers")
    if not _is_canonical_csr(X):
        try:
            X = _canonical_copy(X)
        except ValueError as error:
            raise ValueError(f"{name} is a malformed sparse matrix: {error}") from None
    if not all_finite(X.data):
        at = np.flatnonzero(~np.isfinite(X.data))[0]
        row = int(np.searchsorted(X.indptr, at, side="right")) - 1
        raise _not_finite(name, X.data[at], _place(None, row, X.indices[at]))
    return X


def _is_canonical_csr(X: Any) -> bool:
    # SciPy's own flag is a cache, which goes stale when the arrays are edited.
    return (
        X.format == "csr"
        and X.data.dtype == _FLOAT64
        and all(
            part.ndim == 1 and part.flags.c_contiguous and part.flags.aligned
            for part in (X.data, X.indices, X.indptr)
        )
        and (len(X.data), len(X.indptr)) == (len(X.indices), X.shape[0] + 1)
        and is_canonical(X.indptr, X.indices, X.shape[1])
    )


def _canonical_copy(X: Any) -> Any:
    # SciPy converts without checking indices, so each form is checked before it is converted.
    if X.format == "coo":
        X = type(X)((X.data.astype(_FLOAT64), (X.row, X.col)), shape=X.shape).tocsr()
    elif X.format not in ("csr", "csc", "bsr"):
        X = X.tocsr()
    X = type(X)((X.data.astype(_FLOAT64), X.indices.copy(), X.indptr.copy()), shape=X.shape)
    if (np.diff(X.indptr) < 0).any():
        raise ValueError("indptr must not decrease")
    X.check_format(full_check=True)
    X = X.tocsr()
    X.sum_duplicates()
    return X


def check_column(y: Any, rows: int) -> np.ndarray:
    """``y`` as a one-dimensional array of any type, with one entry a row."""
    if type(y) is np.ndarray and y.shape == (rows,):
        return y
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None")
    if is_sparse(y):
        raise ValueError("y must be dense, not a sparse matrix")
    column = _as_array(y, "y")
    if column.dtype.kind == "U" and isinstance(y, list) and set(map(type, y)) - {str, np.str_}:
        column = np.array(y, object)  # NumPy has turned NaN and numbers into text
    if column.ndim == 2 and column.shape[1] == 1:
        warn(
            "A column-vector y was passed when a 1d array was expected; it is read as y.ravel()",
            DataConversionWarning,
        )
        column = column[:, 0]
    if column.ndim != 1:
        raise ValueError(f"y should be a 1d array, got an array of shape {column.shape} instead")
    if len(column) != rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {rows} rows but {len(column)} values"
        )
    if hasattr(type(y), "filled") and np.ma.is_masked(y):
        raise _not_finite("y", np.nan, _place(y, int(np.argmax(y.mask))))
    return column


def _finite_vector(values: np.ndarray, name: str) -> np.ndarray:
    vector = np.ascontiguousarray(values, _FLOAT64)
    if not all_finite(vector):
        row = int(np.argmin(np.isfinite(vector)))
        raise _not_finite(name, vector[row], _place(None, row))
    return vector


def check_targets(y: Any, rows: int) -> np.ndarray:
    """A regressor's targets, as finite contiguous float64."""
    return _finite_vector(as_floats(check_column(y, rows), "y"), "y")


def check_weights(sample_weight: Any, rows: int) -> np.ndarray | None:
    """None, or contiguous float64 weights: finite, none negative, and not all zero."""
    if sample_weight is None:
        return None
    weight = as_floats(sample_weight, "sample_weight")
    if weight.ndim == 0:
        weight = np.full(rows, weight)
    if weight.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weight.shape}, but X has {rows} rows")
    weight = _finite_vector(weight, "sample_weight")
    if weight.min() < 0:
        row = int(np.argmax(weight < 0))
        raise ValueError(f"Negative values in sample_weight: {weight[row]} at row {row}")
    heaviest = float(weight.max())
    if heaviest * rows == np.inf:
        raise ValueError(f"sample_weight is too large to add up in float64: it reaches {heaviest}")
    if not heaviest:
        raise ValueError("every sample_weight is zero, so no row is left")
    return weight
