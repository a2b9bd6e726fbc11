"""Notices when a user changes a fitted array, so that nothing predicts from a stale copy.

Comparing every array at each call would double the cost of predicting one row. An array can only
change once the user has read or assigned it, so only those are compared.
"""

from typing import Any

import numpy as np

from polysep._checks import is_sparse


def _parts(value: Any) -> list[np.ndarray]:
    if not is_sparse(value):
        return [np.asarray(value, order="C")]
    value = value.tocsr()
    stored = value.shape, value.data, value.indices, value.indptr
    return [np.asarray(part, order="C") for part in stored]


class Snapshot:
    """The contents of a dense or sparse array at one moment."""

    def __init__(self, value: Any) -> None:
        self.parts = [(part.shape, part.dtype, bytearray(part.data)) for part in _parts(value)]

    def matches(self, value: Any) -> bool:
        return self.parts == [(part.shape, part.dtype, part.data) for part in _parts(value)]


class Watched:
    """An attribute that leaves a snapshot in its owner's ``_snapshots`` when first touched."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        if model is None:
            return self
        if self.name not in model.__dict__:
            raise AttributeError(f"{type(model).__name__} has no {self.name} until it is fitted")
        value = model.__dict__[self.name]
        if self.name not in model._snapshots:
            model._snapshots[self.name] = Snapshot(value)
        return value

    def __set__(self, model: Any, value: Any) -> None:
        if self.name not in model._snapshots:
            model._snapshots[self.name] = Snapshot(model.__dict__.get(self.name, ()))
        model.__dict__[self.name] = value
