"""A polynomial's values, and the hinge loss of labelled points under it."""

from typing import Any

import numpy as np

from polysep._checks import as_floats
from polysep._core.bindings import formulas
from polysep._core.bindings.scan import all_finite
from polysep._parameters import check_number
from polysep._threads import thread_count

_FLOAT64 = np.dtype(np.float64)
_FEW_POINTS = 20_000  # these take less time than it takes to count the cores and wake them


def horner(coef: Any, x: Any, out: np.ndarray | None = None) -> Any:
    """``coef[0] + coef[1] * x + coef[2] * x**2 + ...`` in float64, for ``x`` of any shape.

    A NaN in ``x`` gives a NaN in its place. ``out``, which may be ``x``, receives the result.
    """
    coef, x = _coefficients(coef), _doubles(x, "x")
    if out is not None:
        _check_out(out, x.shape)
    result = out if out is not None and _can_write_to(out, coef, x) else np.empty(x.shape)
    formulas.horner(coef, x, result, _threads(x.size))
    if out is None:
        return result if x.ndim else result[()]
    if result is not out:
        out[...] = result
    return out


def hinge_loss(coef: Any, x: Any, y: Any, z: Any, margin: float = 0.0) -> float:
    """The mean of ``max(0, margin + z * (f(x) - y))``, or 0 if there are no points.

    ``z`` is +1 for a point that belongs above the polynomial f, and -1 for one that belongs below.
    """
    return float(_mean_hinge(coef, x, y, z, margin)[-1])


def hinge_gradient(coef: Any, x: Any, y: Any, z: Any, margin: float = 0.0) -> np.ndarray:
    """The gradient of ``hinge_loss`` in ``coef``. Points with no loss add nothing to it."""
    return _mean_hinge(coef, x, y, z, margin)[:-1]


def _mean_hinge(coef: Any, x: Any, y: Any, z: Any, margin: float) -> np.ndarray:
    coef, x, y, z = _coefficients(coef), _vector(x, "x"), _vector(y, "y"), _vector(z, "z")
    if not len(x) == len(y) == len(z):
        raise ValueError(f"x, y and z must have the same length; got {len(x)}, {len(y)}, {len(z)}")
    out = np.empty(len(coef) + 1)
    margin = check_number("margin", margin)
    if formulas.mean_hinge(coef, x, y, z, margin, out, _threads(len(x))) != "ok":
        for name, values in (("x", x), ("y", y), ("z", z)):
            _check_finite(values, name)
        for at in np.flatnonzero(abs(z) != 1)[:1]:
            raise ValueError(f"z must hold the labels +1 and -1; got {z[at]:g} at index {at}")
        raise ValueError("the polynomial overflows float64 at these points; rescale x")
    return out


def _threads(points: int) -> int:
    return 1 if points < _FEW_POINTS else thread_count()


def _doubles(values: Any, name: str) -> np.ndarray:
    if type(values) is np.ndarray and values.dtype is _FLOAT64:
        flags = values.flags
        if flags.c_contiguous and flags.aligned:
            return values
    return np.asarray(as_floats(values, name), _FLOAT64, order="C")


def _vector(values: Any, name: str) -> np.ndarray:
    vector = _doubles(values, name)
    if vector.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional; got shape {vector.shape}")
    return vector


def _coefficients(coef: Any) -> np.ndarray:
    return _check_finite(_vector(coef, "coef"), "coef")


def _check_finite(vector: np.ndarray, name: str) -> np.ndarray:
    if not all_finite(vector):
        at = int(np.argmin(np.isfinite(vector)))
        what = "NaN" if np.isnan(vector[at]) else "infinity"
        raise ValueError(f"{name} contains {what} at index {at}")
    return vector


def _check_out(out: Any, shape: tuple[int, ...]) -> None:
    if not isinstance(out, np.ndarray) or out.dtype != _FLOAT64 or out.shape != shape:
        raise ValueError(f"out must be a float64 array of x's shape, {shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")


def _can_write_to(out: np.ndarray, coef: np.ndarray, x: np.ndarray) -> bool:
    overlaps = np.may_share_memory(out, coef) or (out is not x and np.may_share_memory(out, x))
    return out.flags.carray and not overlaps
