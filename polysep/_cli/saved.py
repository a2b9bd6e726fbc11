"""Saves and opens a model together with what `predict` must know about its training data."""

import json
import os
from dataclasses import dataclass
from typing import Any

import numpy as np

import polysep
from polysep._cli.data import COMPRESSED, column_ranges
from polysep._tables.columns import COMPARISONS, Label
from polysep._tables.table import Table

_WIDEST_REMEMBERED = 1_000_000


@dataclass
class Saved:
    model: Any
    names: list[str]  # of the features; empty if they had none
    columns: list[int]  # where the features stood in the training table, from 0
    width: int | None  # of that table
    label: Label | None
    first_index: int | None  # of a LIBSVM training file
    range: np.ndarray | None  # the features' least values, then their greatest
    percentages: list[bool]  # whether each feature was written with %; empty if that is unknown


def save_model(model: Any, table: Table, memo: dict[str, Any], path: str) -> None:
    if memo.get("named") and len(set(table.feature_names)) == len(table.feature_names):
        model.feature_names_in_ = np.array(table.feature_names, dtype=object)
    model.metadata_ = dict(memo)
    if table.X.shape[1] <= _WIDEST_REMEMBERED:
        model.metadata_["range"] = column_ranges(table.X)
    polysep.save(model, path)


def is_libsvm_model(path: str) -> bool:
    from polysep._formats.archive import MAGIC  # which a fit that saves nothing need not load

    if not os.path.isfile(path):  # a look into a pipe would use it up
        return False
    with open(path, "rb") as file:
        head = file.read(256)
    return not head.startswith(MAGIC) and (b"svm_type" in head or head.startswith(COMPRESSED))


def _load_model(path: str) -> Any:
    """A model saved by polysep or by LIBSVM."""
    if not is_libsvm_model(path):
        return polysep.load(path)
    if os.path.exists(f"{path}.range"):
        raise ValueError(
            f"{path} takes rows that svm-scale has scaled with {path}.range. Use the polysep model "
            "that it came from, or move that file away if your rows are already scaled"
        )
    model = polysep.read_libsvm_model(path)
    if hasattr(model, "classes_") and os.path.exists(f"{path}.labels"):
        model.classes_ = _read_labels(f"{path}.labels", model.classes_.tolist())
    return model


def _read_labels(path: str, numbers: list[int]) -> np.ndarray:
    try:
        with open(path, "rb") as file:
            labels = json.load(file)
        classes = np.array([labels[str(number)] for number in numbers])
        if classes.ndim != 1 or len(set(classes.tolist())) != len(labels):
            raise ValueError
    except LookupError, TypeError, ValueError:
        raise ValueError(f"{path} does not give a label to each of the classes {numbers}") from None
    return classes


def open_saved(path: str) -> Saved:
    model = _load_model(path)
    try:
        return _unpack(model, getattr(model, "metadata_", {}))
    except KeyError, TypeError, ValueError:
        raise ValueError(f"{path}: its record of the training columns is damaged") from None


def _unpack(model: Any, memo: dict[str, Any]) -> Saved:
    count = model.n_features_in_
    columns = [int(number) - 1 for number in memo.get("columns", ())]
    width = int(memo["width"]) if columns else None
    if width is not None and not (
        len(columns) == count and 0 <= min(columns) <= max(columns) < width
    ):
        raise ValueError
    label = None
    if rule := memo.get("label"):
        texts = (str(rule[key]) for key in ("name", "comparison", "value"))
        label = Label(int(rule["column"]) - 1, *texts)
        if label.comparison not in ("", *COMPARISONS) or not 0 <= label.column < (width or 0):
            raise ValueError
    ends = memo.get("range", getattr(model, "range_", None))
    if ends is not None:
        ends = np.array(ends, dtype=np.float64).reshape(2, -1)[:, :count].reshape(2, count)
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    percentages = list(map(bool, memo.get("percentages", ())))[:count]
    return Saved(model, names, columns, width, label, memo.get("first_index"), ends, percentages)
