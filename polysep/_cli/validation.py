"""Scores a model on its training rows, on held-out folds, and against guessing."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from polysep._cli.models import REGRESSORS
from polysep._cli.output import tell
from polysep._folds import stratified_folds
from polysep._labels import encode_labels
from polysep._summaries import confusion, rmse
from polysep._tables.table import Table

type Train = Callable[[Table], Any]
_FOLDS = 5


def assess(model: Any, kind: str, table: Table, train: Any, folds: int | None) -> dict[str, Any]:
    """``train`` fits a fold. With ``folds=None``, a few are tried if that is cheap."""
    predicted = model.predict(table.X)
    if kind == "oneclass":
        return {"outliers": int((predicted < 0).sum())}
    is_cheap = _is_cheap(model, kind, table)
    if kind in REGRESSORS:
        error, baseline = rmse(table.y, predicted), rmse(table.y, table.y.mean())
        r2 = 1 - (error / baseline) ** 2 if baseline else float(not error)
        facts: dict[str, Any] = {"rmse": error, "r2": r2, "baseline_rmse": baseline}
        folds, held_out = _held_out(table, np.zeros(len(table.y), np.intp), train, folds, is_cheap)
        return facts | ({"cv_folds": folds, "cv_rmse": rmse(table.y, held_out)} if folds else {})

    classes, codes = encode_labels(table.y, len(table.y))
    counts = np.bincount(codes)
    facts = {"classes": classes, "class_counts": counts, "accuracy": np.mean(predicted == table.y)}
    facts["baseline_accuracy"] = counts.max() / len(codes)
    folds, held_out = _held_out(table, codes, train, folds, is_cheap)
    if folds:
        facts |= {"cv_folds": folds, "cv_accuracy": np.mean(held_out == table.y)}
    return facts | {"confusion": confusion(classes, table.y, held_out if folds else predicted)}


def _held_out(
    table: Table, codes: np.ndarray, train: Train, folds: int | None, is_cheap: bool
) -> tuple[int, Any]:
    """The number of folds and their predictions. Folds that nobody asked for may fail."""
    if folds:
        return folds, _cross_predict(table, codes, train, folds)
    if folds is None and is_cheap:
        try:
            count = min(_FOLDS, len(codes))
            return count, _cross_predict(table, codes, train, count)
        except ValueError as error:
            tell("note", f"no cross-validation, as a fold could not be fitted: {error}")
    return 0, None


def _is_cheap(model: Any, kind: str, table: Table) -> bool:
    """Judged by size and not by the clock, so that a report is the same on every machine."""
    rows = table.X.shape[0]
    if hasattr(model, "equation"):
        passes = model.max_iter if model.solver == "gd" else 20 * np.size(model.coef_)
        return bool(rows * passes * (50 if model.degree == "auto" else 1) <= 5e7)
    return bool(rows <= (500 if kind == "svccv" else 10_000) and rows * table.X.size <= 2e9)


def _cross_predict(table: Table, codes: np.ndarray, train: Train, count: int) -> np.ndarray:
    """Each row's prediction by a model, scaling included, that has not seen the row."""
    if count > len(codes):
        raise ValueError(f"--cv {count} asks for more folds than there are rows, {len(codes)}")
    folds = stratified_folds(codes, count)
    predicted = np.empty(len(codes), table.y.dtype if codes.any() else np.float64)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the fit to all rows has said the same
        for fold in range(count):
            held = folds == fold
            model = train(Table(table.X[~held], table.y[~held], table.feature_names))
            predicted[held] = model.predict(table.X[held])
    return predicted
