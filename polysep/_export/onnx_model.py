"""``to_onnx``: the outputs of each kind of model.

The graphs use plain float64 operators. ONNX's own SVM operators hold float32, which loses the
answer on columns with an offset and on long sums.
"""

import json
from typing import Any

import numpy as np

import polysep
from polysep._export.onnx_graph import INT64, Graph, Value
from polysep._export.onnx_kernels import pair_values
from polysep._export.portable import Curve, portable, portable_labels
from polysep._formats.machine import (
    COUPLING_TOLERANCE,
    LEAST_CHANCE,
    LEAST_SHARE,
    Machine,
    pair_signs,
)
from polysep._svm.predictors import pair_numbers

# Each output in float64, and its shape after the rows. A label is given by its place in classes_.
type Outputs = dict[str, tuple[Value, list[int]]]

_BLOCK_CELLS = 2**19  # in the largest tensor that a block of rows needs
_NOT_FINITE = "X must not hold NaN or infinity"  # a runtime's error shows the name of the node


def to_onnx(model: Any) -> Any:
    """A fitted estimator as an ``onnx.ModelProto``, whose input ``X`` is a float64 table.

    The outputs are ``predictions`` and then, where the model has them, ``probabilities`` and
    ``scores``, which is ``decision_function``.
    """
    fitted, graph = portable(model), Graph()
    outputs: dict[str, tuple[Value, Any, list[int]]] = {
        name: (value, np.float64, shape)
        for name, (value, shape) in _by_blocks(fitted, Value(graph, "X")).items()
    }
    if (labels := _labels(fitted)) is not None:
        places = outputs["predictions"][0].op("Cast", to=INT64)
        outputs["predictions"] = _labels_at(labels, places, Value(graph, "X")), labels.dtype, []
    proto = graph.model(fitted.columns, outputs)
    proto.producer_name, proto.producer_version = "polysep", polysep.__version__
    if hasattr(model, "feature_names_in_"):
        names = json.dumps(list(model.feature_names_in_))
        proto.metadata_props.add(key="feature_names", value=names)
    if labels is not None:
        proto.metadata_props.add(key="classes", value=json.dumps(labels.tolist()))
    return proto


def _labels(fitted: Curve | Machine) -> np.ndarray | None:
    if isinstance(fitted, Machine) and fitted.formulation == "one_class":
        return np.array([-1, 1], np.int64)
    return None if fitted.classes is None else portable_labels(fitted.classes)


def _labels_at(labels: np.ndarray, places: Value, X: Value) -> Value:
    """No label means NaN, so such a row gets a place past the end, and the runtime stops there."""
    is_invalid = (X - X).sum(1).op("IsNaN").op("Cast", to=INT64)
    return X.graph.op("Gather", labels, places + is_invalid * len(labels), name=_NOT_FINITE)


def _cells_per_row(fitted: Curve | Machine) -> int:
    if isinstance(fitted, Curve):
        return len(fitted.coef)
    kernel_values = getattr(fitted.vectors, "nnz", len(fitted.support)) * (fitted.coef is None)
    return max(kernel_values, len(fitted.n_support) ** 2)


def _by_blocks(fitted: Curve | Machine, X: Value) -> Outputs:
    """Pad the rows to equal blocks and take one at a time, which bounds the working memory."""
    outputs: Outputs = {}

    def of_block(block: Value) -> list[Value]:
        outputs.update(
            _curve(fitted, block) if isinstance(fitted, Curve) else _machine(fitted, block)
        )
        return [value for value, _ in outputs.values()]

    graph, rows = X.graph, X.rows()
    blocks = rows / [max(1, _BLOCK_CELLS // _cells_per_row(fitted))] + [1]
    size = ((rows + blocks - [1]) / blocks).op("Max", [1])
    padded = X.op("Pad", graph.op("Concat", [0, 0], blocks * size - rows, [0], axis=0))
    stacked = padded.op("Reshape", graph.op("Concat", blocks, size, [fitted.columns], axis=0))
    results = graph.scan(of_block, stacked)
    return {
        name: (result.op("Reshape", [-1, *shape]).op("Slice", [0], rows, [0]), shape)
        for result, (name, (_, shape)) in zip(results, outputs.items(), strict=True)
    }


def _curve(curve: Curve, X: Value) -> Outputs:
    terms = X.filled(curve.coef)
    for column, (nodes, scales) in enumerate(zip(curve.nodes, curve.scales, strict=True)):
        x, factors = X.take([column]), [X.filled([1.0])]
        for node, scale in zip(nodes, scales, strict=True):
            factors.append(factors[-1] * ((x - node) * scale))
        terms = terms * X.graph.op("Concat", *factors, axis=1).take(curve.powers[:, column])
    if curve.classes is None:
        return {"predictions": (terms.sum(1), [])}
    height = X.take(curve.columns - 1) - terms.sum(1)
    above = (height > 0.0).as_double()
    places, scores = (above, height) if curve.upper else (1.0 - above, height.op("Neg"))
    return {"predictions": (places, []), "scores": (scores, [])}


def _machine(machine: Machine, X: Value) -> Outputs:
    values = pair_values(machine, X)
    if machine.classes is not None:
        return _classifier(machine, values)
    value = values.take(0)
    if machine.formulation != "one_class":
        return {"predictions": (value, [])}
    return {"predictions": ((value >= 0.0).as_double(), []), "scores": (value, [])}


def _leads(values: Value, count: int) -> Value:
    """Rows × classes × classes: each pair's value, signed for the first class."""
    return values.take(pair_numbers(count)) * pair_signs(count)


def _votes(leads: Value, rank: np.ndarray) -> Value:
    """A pair whose value is zero votes for its class of higher rank."""
    level = leads.op("Equal", 0.0).op("And", rank[:, None] > rank)
    return (leads > 0.0).op("Or", level).as_double().sum(2)


def _rest_scores(leads: Value, count: int) -> Value:
    total = leads.sum(2)
    return _votes(leads, -np.arange(count)) + total / ((total.op("Abs") + 1.0) * 3.0)


def _classifier(machine: Machine, values: Value) -> Outputs:
    assert machine.classes is not None and machine.rank is not None
    count, order = len(machine.classes), np.argsort(machine.rank)
    outputs: Outputs = {}
    if machine.platt is not None:
        merit = _probabilities(machine, values * machine.platt[:, 0] + machine.platt[:, 1], order)
        outputs["probabilities"] = merit, [count]
    elif machine.break_ties:
        merit = _rest_scores(_leads(values, count), count)
    else:
        merit = _votes(_leads(values, count), machine.rank)
    if count == 2:
        outputs["scores"] = values.take(0).op("Neg"), []
    elif machine.one_against_rest:
        outputs["scores"] = _rest_scores(_leads(values, count), count), [count]
    else:
        outputs["scores"] = values, [len(machine.intercept)]
    best = merit.take(order).op("ArgMax", axis=1, keepdims=0)
    return {"predictions": (best.graph.op("Gather", order.astype(np.float64), best), [])} | outputs


def _probabilities(machine: Machine, odds: Value, order: np.ndarray) -> Value:
    """The p that minimises pᵀQp over Σp = 1, where Q measures the misfit to the pairs' chances."""
    count, unit = len(order), np.eye(len(order))
    chances = 1.0 / (_leads(odds, count).op("Clip", -700.0, 700.0).op("Exp") + 1.0)
    wins = chances.op("Clip", LEAST_CHANCE, 1 - LEAST_CHANCE) * (1 - unit)
    if count == 2 and not machine.coupling_steps:
        return wins.sum(2)
    losses = wins.op("Transpose", perm=[0, 2, 1])
    Q = (losses * losses).sum(2, keep=True) * unit - wins * losses
    if machine.coupling_steps:
        return _iterated(Q, order, machine.coupling_steps)
    # Gauss-Jordan elimination of (Q + 11ᵀ) p = 1, which is positive definite.
    system = Q.op("Pad", [0, 0, 0, 0, 0, 1]) + 1.0
    for i in range(count):
        row = system.take([i])
        system = system - (system.take([i], 2) - unit[:, [i]]) * (row / row.take([i], 2))
    shares = system.take(count, 2).op("Max", LEAST_SHARE)
    return shares / shares.sum(1, keep=True)


def _iterated(Q: Value, order: np.ndarray, sweeps: int) -> Value:
    """LIBSVM's coordinate steps. A row that meets its tolerance takes steps of zero."""
    count = len(order)

    def sweep(p: Value, _: Value) -> list[Value]:
        matrix = p.graph.adopt(Q)
        slope = (matrix * p.expand(1)).sum(2)
        level = (slope * p).sum(1, keep=True)
        error = (slope - level).op("Abs").op("ReduceMax", axes=[1])
        moving = (error >= COUPLING_TOLERANCE / count).as_double()
        for i in order.tolist():
            row = matrix.take(i)
            curvature, own = row.take([i]), slope.take([i])
            step = moving * (level - own) / curvature
            total = step + 1.0
            level = (level + step * (step * curvature + own * 2.0)) / (total * total)
            slope = (slope + step * row) / total
            p = (p + step * np.eye(1, count, i)) / total
        return [p]

    return Q.graph.scan(sweep, np.zeros(sweeps), start=Q.filled(np.full(count, 1 / count)))[0]
