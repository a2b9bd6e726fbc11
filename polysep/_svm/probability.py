"""Platt's sigmoids, fitted to decision values of rows that the machines have not seen."""

import numpy as np

from polysep._core.bindings.pairwise import sigmoids
from polysep._core.bindings.svm import Fitted
from polysep._folds import stratified_folds
from polysep._svm.model import map_decisions, predictor_of, take_rows
from polysep._svm.parallel import Share, run_all
from polysep._svm.predictors import pair_numbers
from polysep._svm.problem import WITH_MODEL, Problem
from polysep._svm.shared import with_matrix, worth_sharing

FOLDS = 5


def calibrate(problem: Problem, whole: Fitted, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The slope and offset of each pair's sigmoid. ``whole`` is the fit to every row."""
    settings = problem.settings
    if settings["formulation"] == "c_svc" and worth_sharing(problem, settings["C"]):
        problem = with_matrix(problem)
    assert problem.y is not None
    codes, classes = problem.y.astype(np.intp), settings["classes"]
    weight = np.ones(len(codes)) if problem.weight is None else problem.weight
    rows = np.flatnonzero(weight)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    counts = np.bincount(codes[rows])
    folds = stratified_folds(codes, FOLDS, seed, weight)
    folds[counts[codes] == 1] = FOLDS  # a class's only row cannot be held out
    pairs, values = pair_numbers(classes), np.empty((classes, len(rows)))

    def hold_out(fold: int, share: Share) -> None:
        places = np.flatnonzero(folds[rows] == fold)
        if not places.size:
            return
        rest = problem.changed(weight * (folds != fold), **share)
        fitted = whole if fold == FOLDS else _fit_fold(rest, whole)
        held = rows[places]
        values[:, places] = map_decisions(
            predictor_of(fitted, problem),
            take_rows(problem.X, held),
            classes,
            share["threads"],
            lambda block, part: np.take_along_axis(block, pairs[codes[held[part]]], axis=1),
        ).T

    run_all(hold_out, range(folds.max() + 1), problem, FOLDS)
    return sigmoids(values, counts, weight[rows], settings["threads"])


def _fit_fold(rest: Problem, whole: Fitted) -> Fitted:
    if rest.settings["formulation"] == "nu_svc":
        # Rounding the folds' sizes can take a nu near its limit past it.
        rest.settings["nu"] = min(rest.settings["nu"], rest.largest_nu() * (1 - 1e-9))
    fitted = rest.attempt((whole.support, whole.dual_coef))
    if fitted.status not in WITH_MODEL:  # a nu that leaves these rows no margin
        return whole
    if fitted.status != "ok" and whole.status == "ok":
        rest.complain(fitted)
    return fitted
