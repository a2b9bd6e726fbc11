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

Train = Callable[[Table], Any]
_FOLDS = 5


def assess(model: Any, kind: str, table: Table, train: Any, folds: int | None) -> dict[str, Any]:
    predicted = model.predict(table.X)
    if kind == "oneclass":
        return {"outliers": int((predicted < 0).sum())}
    if kind in REGRESSORS:
        codes = np.zeros(len(table.y), np.intp)
        error, baseline = rmse(table.y, predicted), rmse(table.y, table.y.mean())
        r2 = 1 - (error / baseline) ** 2 if baseline else float(not error)
        facts: dict[str, Any] = {"rmse": error, "r2": r2, "baseline_rmse": baseline}
    else:
        classes, codes = encode_labels(table.y, len(table.y))
        counts = np.bincount(codes)
        facts = {"classes": classes, "class_counts": counts}
        facts["accuracy"] = np.mean(predicted == table.y)
        facts |= {"baseline_accuracy": counts.max() / len(codes)}

    if folds is None and _is_cheap(model, kind, table):
        try:
            held_out = _cross_predict(table, codes, train, folds := min(_FOLDS, len(codes)))
        except ValueError as error:
            tell("note", f"no cross-validation, as a fold could not be fitted: {error}")
            folds = None
    elif folds:
        held_out = _cross_predict(table, codes, train, folds)
    if folds:
        facts["cv_folds"], predicted = folds, held_out
        if kind in REGRESSORS:
            facts["cv_rmse"] = rmse(table.y, predicted)
        else:
            facts["cv_accuracy"] = np.mean(predicted == table.y)
    if kind not in REGRESSORS:
        facts["confusion"] = confusion(classes, table.y, predicted)
    return facts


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
