"""An SVM's decision values as ONNX nodes."""

from itertools import pairwise
from typing import Any

import numpy as np

from polysep._export.onnx_graph import Value
from polysep._export.portable import split_columns
from polysep._formats.machine import Machine

# Up to this gamma ‖v - centre‖², expanding ‖x - v‖² into products keeps ten digits of the kernel.
_MAX_SPREAD = 1e5


def pair_values(machine: Machine, X: Value) -> Value:
    """Rows × pairs."""
    if machine.mean is not None:
        X = (X - machine.mean) / machine.scale
    if machine.coef is not None:
        return X @ machine.coef.T + machine.intercept
    if not len(machine.support):
        return X.filled(machine.intercept)
    if machine.vectors is None:
        return _weighted(machine, X.take(machine.support))
    return _weighted(machine, _kernel(machine, X, *split_columns(machine.vectors)))


def _weighted(machine: Machine, kernel: Value) -> Value:
    """Each class's vectors are summed for every pair it is in; a pair adds its two sums."""
    if len(machine.intercept) == 1:
        return kernel @ machine.dual_coef.T + machine.intercept
    starts = machine.starts.tolist()
    sums = [
        kernel.op("Slice", [first], [end], [1]) @ machine.dual_coef[:, first:end].T
        if first < end
        else kernel.filled(np.zeros(len(machine.dual_coef)))
        for first, end in pairwise(starts)
    ]
    halves = np.argsort(machine.slot_pairs.ravel(), kind="stable").reshape(-1, 2)
    return kernel.graph.op("Concat", *sums, axis=1).take(halves).sum(2) + machine.intercept


def _kernel(
    machine: Machine, X: Value, filled: np.ndarray, vectors: np.ndarray, rest: Any
) -> Value:
    # Constants are folded into the vectors: onnxruntime would merge a scalar factor into the
    # matrix product as a float32.
    gamma, parts = 1.0 if machine.kernel == "linear" else float(machine.gamma), []
    radial = machine.kernel == "rbf"
    if len(filled):
        head = X if rest is None else X.take(filled)
        parts.append(_exponents(head, vectors, gamma) if radial else head @ (gamma * vectors.T))
    if rest is not None and radial:
        outside = np.full((machine.columns, 1), gamma)
        outside[filled] = 0
        lengths = gamma * np.asarray(rest.power(2).sum(axis=1)).ravel()
        parts.append(_sparse_products(X, 2 * gamma * rest) - lengths - (X * X) @ outside)
    elif rest is not None:
        parts.append(_sparse_products(X, gamma * rest))
    total = sum(parts[1:], parts[0])
    if radial:
        return total.op("Min", 0.0).op("Exp")
    if machine.kernel == "linear":
        return total
    total = total + float(machine.coef0)
    return total.op("Tanh") if machine.kernel == "sigmoid" else _power(total, machine.degree)


def _power(base: Value, degree: int) -> Value:
    """By squaring, which is many times quicker than Pow."""
    if degree <= 1:
        return base if degree else base * 0.0 + 1.0
    square = _power(base * base, degree // 2)
    return square * base if degree % 2 else square


def _exponents(X: Value, vectors: np.ndarray, gamma: float) -> Value:
    """-gamma ‖x - v‖² for each row and vector."""
    centre = np.median(vectors, axis=0)
    centred = vectors - centre
    lengths = gamma * (centred**2).sum(axis=1)
    if lengths.max() <= _MAX_SPREAD:
        X = X - centre
        own = (X * X) @ np.full((len(centre), 1), gamma)
        return X @ (2 * gamma * centred.T) - lengths - own

    def add_column(total: Value, x: Value, v: Value) -> list[Value]:
        gap = x.expand(1) - v
        return [total + gap * gap]

    start = X.filled(np.zeros(len(vectors)))
    return X.graph.scan(add_column, X.op("Transpose"), vectors.T, start=start)[0] * -gamma


def _sparse_products(X: Value, vectors: Any) -> Value:
    """X times the transpose of a CSR matrix."""
    zeros = X.filled(np.zeros(vectors.shape[0]))
    if not vectors.nnz:
        return zeros
    owners = np.repeat(np.arange(vectors.shape[0]), np.diff(vectors.indptr))
    terms = X.take(vectors.indices) * vectors.data
    return zeros.op("ScatterElements", X.filled(owners), terms, axis=1, reduction="add")
