"""Class labels as numbers, and the weight that each row ends up with."""

import math
import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from polysep._checks import check_column, is_missing
from polysep._core.bindings.scan import number_labels
from polysep._parameters import check_number


class Labels(NamedTuple):
    classes: np.ndarray  # sorted; only those with some weight
    codes: np.ndarray  # each row's index in `classes`; meaningless where the weight is zero
    weight: np.ndarray | None  # sample weight times class weight; None if all are 1
    class_weight: np.ndarray  # the factor of each class


def encode_labels(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct labels, and each row's index among them."""
    column = check_column(y, rows)
    if column.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must hold class labels")
    try:
        codes, firsts = number_labels(column)
        distinct = column[firsts]
        values = distinct.tolist()
        _check_labels(values, firsts)
        order = sorted(range(len(values)), key=values.__getitem__)
    except TypeError as error:
        raise ValueError(f"Unknown label type: use all numbers or all text ({error})") from None
    # Equal labels can differ in their bytes, as 0.0 and -0.0 do.
    kept: list[int] = []
    ranks = [0] * len(order)
    for code in order:
        if not kept or values[code] != values[kept[-1]]:
            kept.append(code)
        ranks[code] = len(kept) - 1
    if ranks != list(range(len(ranks))):
        codes = np.array(ranks, np.intp).take(codes)
    return distinct.take(kept), codes


def _check_labels(values: list[Any], rows: list[int]) -> None:
    for value, row in zip(values, rows, strict=True):
        if isinstance(value, str | int):
            continue
        if is_missing(value):
            raise ValueError(f"Input y contains NaN or a missing label at row {row}")
        if isinstance(value, float | numbers.Real):
            if math.isinf(value):
                raise ValueError(f"Input y contains infinity at row {row}")
            if len(values) > 2 and value != math.floor(value):
                raise ValueError(
                    f"Unknown label type: continuous. y holds {value} at row {row}, but a "
                    "classifier needs class labels; did you mean a regression?"
                )


def check_classes(
    y: Any, rows: int, sample_weight: np.ndarray | None = None, class_weight: Any = None
) -> Labels:
    """Encode ``y`` and weigh its rows. A class with no weight is absent, and two must remain.

    ``sample_weight`` comes from ``check_weights``.
    """
    return weigh_classes(*encode_labels(y, rows), sample_weight, class_weight)


def weigh_classes(
    classes: np.ndarray, codes: np.ndarray, weight: np.ndarray | None, class_weight: Any
) -> Labels:
    """``check_classes`` for labels that are already encoded."""
    factors = np.ones(len(classes))
    found = len(classes)
    if weight is not None or class_weight is not None:
        totals = np.bincount(codes, weight, len(classes))
        if class_weight is not None:
            factors = _class_factors(class_weight, classes, totals)
            weight = factors[codes] if weight is None else factors[codes] * weight
        present = (totals > 0) & (factors > 0)
        if not present.all():
            codes = np.maximum(np.cumsum(present) - 1, 0)[codes]
            classes, factors = classes[present], factors[present]
    if len(classes) < 2:
        raise ValueError(
            f"The number of classes has to be greater than one; got {len(classes)} class"
            f"{'' if found == 1 else ' with a weight above zero'}: {classes.tolist()}"
        )
    return Labels(classes, codes, weight, factors)


def _class_factors(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    if isinstance(class_weight, str) and class_weight == "balanced":
        share = totals.sum() / np.count_nonzero(totals)
        return np.divide(share, totals, out=np.zeros(len(totals)), where=totals > 0)
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict; got {class_weight!r}")
    labels = classes.tolist()
    unknown = [key for key in class_weight if key not in labels]
    # A fold may lack a class, so an unknown key is a slip only if some class has no entry.
    if unknown and any(label not in class_weight for label in labels):
        raise ValueError(f"class_weight names {unknown}, but the classes are {labels}")
    return np.array(
        [
            check_number(f"class_weight[{label!r}]", class_weight.get(label, 1.0), 0, ends="[)")
            for label in labels
        ]
    )
