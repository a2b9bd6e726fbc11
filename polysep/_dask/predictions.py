"""Lazy predictions, and scores that are summed over the partitions."""

import copy
import functools
from typing import Any

import dask
import dask.array as da
import numpy as np

from polysep._checks import check_table, column_names
from polysep._dask.inputs import Reader, is_frame, whole_rows
from polysep._dask.parcel import Parcel
from polysep._dask.partitions import Partitions, naming_partition
from polysep._dask.rows import Rows


class _Method:
    """A method of a copy of the model, so that a later fit cannot change a lazy result."""

    def __init__(self, model: Any, name: str, X: Any) -> None:
        model._check_fitted()
        if getattr(model, "_callable", None) is None or "n_features_in_" in model.__dict__:
            model._check_names(column_names(X))
        self.model, self.name = copy.deepcopy(model), name
        self.model.__dict__.pop("feature_names_in_", None)
        inner = getattr(self.model, "estimator_", self.model)
        inner.n_jobs = inner.n_jobs or 1  # Dask has a thread for each core
        # One row gives the result's type and shape, and raises now what would be raised later.
        origin = getattr(model, "range_", [[0.0]])[0]
        self.empty = getattr(self.model, name)(np.resize(origin, (1, X.shape[1])))[:0]

    def __call__(self, number: int, X: Any) -> np.ndarray:
        if not X.shape[0]:
            return self.empty
        with naming_partition(number):
            return getattr(self.model, self.name)(check_table(X, sparse=True))


def predict_lazily(model: Any, name: str, X: Any) -> Any:
    X = whole_rows(X)
    method = _Method(model, name, X)
    shared = dask.delayed(Parcel(method))
    if is_frame(X):
        return X.map_partitions(_on_frame, shared, meta=method.empty)
    rest = method.empty.shape[1:]
    return da.map_blocks(
        _on_block,
        X,
        shared,
        chunks=(X.chunks[0], *rest),
        drop_axis=None if rest else 1,
        meta=method.empty,
        dtype=method.empty.dtype,
    )


def _on_frame(X: Any, method: Parcel, partition_info: Any = None) -> np.ndarray:
    return method.content(partition_info["number"], X)


def _on_block(X: Any, method: Parcel, block_id: Any = None) -> np.ndarray:
    return method.content(block_id[0], X)


def accuracy(model: Any, X: Any, y: Any, sample_weight: Any) -> float:
    parts = Partitions(X, y, sample_weight, Reader(sparse=True))
    task = functools.partial(_hits, _Method(model, "predict", X).model)
    right, total = parts.reduce(task, np.hstack).sum(axis=1)
    return float(right / total)


def _hits(model: Any, rows: Rows) -> np.ndarray:
    return np.array([[model.score(rows.table, rows.y, rows.weight)], [1]]) * rows.weight.sum()


def explained_share(model: Any, X: Any, y: Any, sample_weight: Any) -> float:
    parts = Partitions(X, y, sample_weight, Reader(targets=True, sparse=True))
    task = functools.partial(_squares, _Method(model, "predict", X).model)
    weight, mean, spread, error = parts.reduce(task, np.hstack)
    spread = spread.sum() + weight @ (mean - np.average(mean, weights=weight)) ** 2
    return float(1 - error.sum() / spread) if spread else float(not error.any())


def _squares(model: Any, rows: Rows) -> np.ndarray:
    _, table, y, weight = rows
    mean = np.average(y, weights=weight)
    errors = y - model.predict(table)
    return np.array([[weight.sum()], [mean], [weight @ (y - mean) ** 2], [weight @ errors**2]])
