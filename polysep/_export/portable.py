"""What the C and ONNX exports both need to know about a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from polysep._checks import is_sparse
from polysep._formats.machine import Machine, machine_of
from polysep._formats.state import check_model, is_polynomial


@dataclass(frozen=True)
class Curve:
    """f(x) = Σ_t coef[t] Π_c Π_{j < powers[t, c]} (x[c] - nodes[c, j]) scales[c, j].

    This is the basis that the model itself predicts in: plain powers of x lose digits far from 0.
    """

    columns: int
    nodes: np.ndarray
    scales: np.ndarray
    powers: np.ndarray
    coef: np.ndarray
    classes: np.ndarray | None  # of a boundary, whose last column is y
    upper: int  # the class of the points above the curve


def portable(model: Any) -> Curve | Machine:
    check_model(model)
    if not is_polynomial(model):
        return machine_of(model)
    classes = np.asarray(model.classes_) if hasattr(model, "classes_") else None
    upper = 0 if classes is None else int(classes[1] == model.above_)
    basis = model.nodes_, model.scales_, model.powers_, model.basis_coef_[0]
    return Curve(model.n_features_in_, *basis, classes, upper)


def portable_labels(classes: np.ndarray) -> np.ndarray:
    """The labels as booleans, int64, float64 or, failing those, text."""
    values = classes.tolist() if classes.dtype.kind not in "mM" else list(classes)
    values = [
        value.item() if isinstance(value, np.number | np.bool_) else value for value in values
    ]
    kinds = set(map(type, values))
    if kinds == {bool}:
        return np.array(values)
    if kinds == {int} and all(abs(value) < 2**63 for value in values):
        return np.array(values, np.int64)
    if kinds <= {int, float} and all(float(value) == value for value in values):
        return np.array(values, np.float64)
    return np.array([v.decode() if isinstance(v, bytes) else str(v) for v in values], object)


def split_columns(vectors: Any) -> tuple[np.ndarray, np.ndarray, Any]:
    """The mostly filled columns' numbers, those columns as an array, and the others as CSR.

    Only a mostly filled column can have a large offset, and distances in it need care. The others
    keep their places, and are None if there are none.
    """
    rows, width = vectors.shape
    if is_sparse(vectors):
        filled = 4 * np.bincount(vectors.indices, minlength=width) > rows
        if not filled.all():
            rest = vectors.copy()
            rest.data[filled[rest.indices]] = 0
            rest.eliminate_zeros()
            return np.flatnonzero(filled), vectors[:, np.flatnonzero(filled)].toarray(), rest
        vectors = vectors.toarray()
    return np.arange(width), vectors.astype(np.float64), None
