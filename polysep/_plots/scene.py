"""Checks what is to be drawn, and gathers it with its names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from polysep._checks import check_column, check_table, check_targets, column_names
from polysep._folds import stratified_folds
from polysep._summaries import rmse, short
from polysep._tables.table import Table

MOST_POINTS = 10_000


@dataclass
class Scene:
    model: Any
    X: Any
    y: np.ndarray
    predicted: np.ndarray
    names: list[str]  # of the features; may be empty
    label_name: str
    classes: list[Any]  # empty for a regression
    class_names: list[str]
    shown: np.ndarray  # the rows to draw: an even sample, where there are too many

    def name(self, column: int) -> str:
        return self.names[column] if self.names else f"feature {column + 1}"

    def summary(self) -> str:
        rows = len(self.y)
        sampled = f", {len(self.shown):,} drawn" if len(self.shown) < rows else ""
        if not self.classes:
            return f"RMS error {short(rmse(self.y, self.predicted), 4)}{sampled}"
        if not hasattr(self.model, "classes_"):
            return f"{np.sum(self.predicted < 0):,} of {rows:,} are outliers{sampled}"
        return f"{np.sum(self.y == self.predicted):,} of {rows:,} right{sampled}"


def make_scene(model: Any, X: Any, y: Any, names: Sequence[str] | None) -> Scene:
    if X is None:
        raise ValueError("drawing a fit needs the data: plot(model, X, y)")
    label_name, class_names = str(getattr(y, "name", None) or ""), []
    if isinstance(X, Table):
        names = X.feature_names if names is None else names
        label_name, class_names, X, y = X.label_name, X.class_names, X.X, X.y if y is None else y
    predicted = model.predict(X)
    if names is None:
        names = column_names(X) or getattr(model, "feature_names_in_", ())
    X = check_table(X, sparse=True)
    if len(names) not in (0, X.shape[1]):
        raise ValueError(f"names must name the {X.shape[1]} columns of X; got {len(names)}")
    if not isinstance(X, np.ndarray) and X.shape[1] <= 100:
        X = X.toarray()

    rows = len(predicted)
    if hasattr(model, "decision_function") and not hasattr(model, "classes_"):
        y, classes, class_names = predicted, [-1, 1], ["outlier", "inlier"]
    elif y is None:
        raise ValueError("drawing a fit needs the labels: plot(model, X, y)")
    elif hasattr(model, "classes_"):
        y, classes = check_column(y, rows), model.classes_.tolist()
        if unknown := set(y.tolist()) - set(classes):
            raise ValueError(f"y holds {min(unknown, key=str)!r}, but the classes are {classes}")
    else:
        y, classes = check_targets(y, rows), []
    shown = np.flatnonzero(stratified_folds(np.zeros(rows, np.intp), -(-rows // MOST_POINTS)) == 0)
    class_names = class_names or [str(label) for label in classes]
    return Scene(
        model, X, y, predicted, list(map(str, names)), label_name, classes, class_names, shown
    )
