"""An SVM together with the standardisation of its columns."""

from typing import Any, Self

import numpy as np

from polysep._checks import check_table, check_weights, dense, is_dask, is_sparse
from polysep._estimator import Estimator, clone

_METHODS = {"decision_function", "predict_proba", "predict_log_proba", "score_samples"}
_BLOCK_CELLS = 2**22


class Standardized(Estimator):
    """Fits a copy of ``estimator`` to ``(X - mean_) / scale_``, and predicts from unscaled rows.

    The fitted copy is ``estimator_``, and its attributes can be read here too: ``coef_``,
    ``intercept_`` and ``support_vectors_`` are then in the units of ``X``. A sparse table stays
    sparse, because only its mostly filled columns are centred.
    """

    _accepts_sparse = True
    estimator_: Any
    mean_: np.ndarray
    scale_: np.ndarray

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, **options: Any) -> Self:
        """Learn each column's weighted mean and standard deviation, then fit the SVM."""
        if not isinstance(self.estimator, Estimator) or not hasattr(self.estimator, "kernel"):
            raise ValueError(f"Standardized takes one of polysep's SVMs; got {self.estimator!r}")
        if self.estimator.kernel == "precomputed":
            raise ValueError("a precomputed kernel has no columns to standardise")
        table = check_table(X, sparse=True)
        weight = check_weights(sample_weight, table.shape[0])
        mean, scale = _moments(table, weight)
        fitted: Any = clone(self.estimator)
        fitted.fit(_standardize(table, mean, scale), y, sample_weight=weight, **options)
        self.estimator_, self.mean_, self.scale_ = fitted, mean, scale
        self._record_columns(X, table.shape[1])
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The SVM's predictions."""
        return self._apply("predict", X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The SVM's score."""
        if is_dask(X):
            return type(self.estimator).score(self, X, y, sample_weight)
        table = self._standardized(self._check_input(X))
        return self.estimator_.score(table, y, sample_weight)

    def __getattr__(self, name: str) -> Any:
        inner = self.__dict__.get("estimator_", self.__dict__.get("estimator"))
        if name in _METHODS and hasattr(inner, name):
            return lambda X: self._apply(name, X)
        if name.startswith("_") or not name.endswith("_"):
            raise AttributeError(f"'Standardized' object has no attribute {name!r}")
        self._check_fitted()
        value = getattr(inner, name)
        if name == "support_vectors_":
            return _restore(value, self.mean_, self.scale_)
        if name == "coef_":
            return _standardize(value, np.zeros_like(self.mean_), self.scale_)
        if name == "intercept_" and hasattr(inner, "coef_"):
            return value - self.coef_ @ self.mean_
        return value

    def _check_state(self) -> None:
        self._check_fitted()
        for name in ("mean_", "scale_"):
            value = self.__dict__.get(name)
            if not (
                isinstance(value, np.ndarray)
                and (value.dtype, value.shape) == (np.float64, (self.n_features_in_,))
                and np.isfinite(value).all()
            ):
                raise ValueError(f"{name} must hold {self.n_features_in_} finite float64 numbers")
        if not (self.scale_ > 0).all():
            raise ValueError("scale_ must be positive")
        if getattr(self.__dict__.get("estimator_"), "n_features_in_", None) != self.n_features_in_:
            raise ValueError(f"estimator_ must be fitted to {self.n_features_in_} columns")

    def _standardized(self, table: Any) -> Any:
        self._check_state()
        return _standardize(table, self.mean_, self.scale_)

    def _apply(self, method: str, X: Any) -> np.ndarray:
        if is_dask(X):
            from polysep._dask.predictions import predict_lazily

            return predict_lazily(self, method, X)
        table = self._check_input(X)
        self._check_state()
        call = getattr(self.estimator_, method)
        rows = max(1, _BLOCK_CELLS // max(1, int(np.count_nonzero(self.mean_))))
        blocks = (table[start : start + rows] for start in range(0, table.shape[0], rows))
        return np.concatenate([call(_standardize(b, self.mean_, self.scale_)) for b in blocks])

    def __sklearn_tags__(self) -> Any:
        return self.estimator.__sklearn_tags__()


def _moments(table: Any, weight: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """What to subtract from each column, and what to divide it by."""
    if weight is None:
        weight = np.ones(table.shape[0])
    elif not weight.all():
        table, weight = table[weight > 0], weight[weight > 0]
    share = weight / weight.sum()
    low, high = (
        np.ravel(dense(end)).astype(np.float64) for end in (table.min(axis=0), table.max(axis=0))
    )
    varies = low < high
    unit = np.where(varies, np.maximum(-low, high), 1)  # keeps the squares within range
    mean = np.where(varies, table.T @ share, low)
    if is_sparse(table):
        shares, columns = np.repeat(share, np.diff(table.indptr)), table.indices
        filled = np.bincount(columns, shares, len(mean))
        squares = ((table.data - mean[columns]) / unit[columns]) ** 2
        variance = np.bincount(columns, shares * squares, len(mean)).astype(np.float64)
        has_gaps = np.bincount(columns, minlength=len(mean)) < len(share)
        variance += has_gaps * np.maximum(1 - filled, 0) * (mean / unit) ** 2
        # In an emptier column the mean is under one standard deviation, and does little harm.
        mean[filled <= 0.5] = 0
    else:
        variance = share @ _standardize(table, mean, unit) ** 2
    scale = np.sqrt(variance) * unit
    return mean, np.where(varies & (scale > 0), scale, 1)


def _standardize(table: Any, mean: np.ndarray, scale: np.ndarray) -> Any:
    if is_sparse(table):
        moved = _shifted(table, -mean)
        moved.data /= scale[moved.indices]
    else:
        moved = table - mean
        moved /= scale
    return moved


def _restore(table: Any, mean: np.ndarray, scale: np.ndarray) -> Any:
    if not is_sparse(table):
        return table * scale + mean
    stretched = table.copy()
    stretched.data *= scale[table.indices]
    return _shifted(stretched, mean)


def _shifted(table: Any, shift: np.ndarray) -> Any:
    """A new CSR matrix with ``shift`` added to every row."""
    rows, columns = table.shape[0], np.flatnonzero(shift)
    parts = (
        np.tile(shift[columns], rows),
        np.tile(columns, rows),
        np.arange(rows + 1) * len(columns),
    )
    return table + type(table)(parts, shape=table.shape)
