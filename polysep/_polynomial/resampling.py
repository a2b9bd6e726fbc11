"""Refits a boundary on folds, to choose its degree, or on resamples, to show its uncertainty."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from polysep._folds import stratified_folds
from polysep._polynomial.base import check_outcome
from polysep._polynomial.curve import count_terms, evaluate
from polysep._polynomial.problem import Problem
from polysep._threads import thread_count

FOLDS = 10
HIGHEST_DEGREE = 6
MOST_TERMS = 200
MOST_BAND_VALUES = 10**8

# Fits this small share the cores best by running side by side, and end soon after Ctrl-C.
_SMALL_FIT = 200_000


def choose_degree(problem: Problem) -> tuple[int, np.ndarray]:
    """The lowest degree within a standard error of the best, and each one's mean and error."""
    problem, weight = _in_canonical_order(problem)
    folds = min(FOLDS, int(np.bincount(problem.codes).min()))
    if folds < 2:
        raise ValueError("degree='auto' needs at least two rows of each class to cross-validate")
    fold_of = stratified_folds(problem.codes, folds)
    columns = problem.table.shape[1] - 1
    degrees = [d for d in range(HIGHEST_DEGREE + 1) if count_terms(columns, d) <= MOST_TERMS]

    def accuracies(problem: Problem, fold: int) -> list[float]:
        held = fold_of == fold
        training, scores = problem._replace(weight=weight * ~held), []
        for degree in degrees:
            curve, _, outcome = training.solve(degree)
            check_outcome(outcome, problem.plan)
            is_over = evaluate(curve, problem.table[held], problem.n_jobs) > 0
            is_right = is_over == (problem.codes[held] == outcome["above"])
            scores.append(weight[held] @ is_right / weight[held].sum())
        return scores

    scores = _for_each(accuracies, problem, degrees[-1], folds)
    mean, error = scores.mean(axis=0), scores.std(axis=0, ddof=1) / math.sqrt(folds)
    best = mean.argmax()
    return int(np.argmax(mean >= mean[best] - error[best] - 1e-12)), np.column_stack([mean, error])


def bootstrap_curves(
    problem: Problem, degree: int, points: np.ndarray, count: int, seed: int
) -> np.ndarray:
    """Each resample's curve at the points. A resample keeps the size of each class."""
    if count * len(points) > MOST_BAND_VALUES:
        raise ValueError(f"n_resamples times the number of x is limited to {MOST_BAND_VALUES:,}")
    problem, weight = _in_canonical_order(problem)
    classes = [np.flatnonzero(problem.codes == code) for code in (0, 1)]

    def values(problem: Problem, resample: int) -> np.ndarray:
        random = np.random.default_rng([seed, resample])
        drawn = np.concatenate([rows[random.integers(0, len(rows), len(rows))] for rows in classes])
        copies = np.bincount(drawn, minlength=len(weight))
        curve, _, outcome = problem._replace(weight=weight * copies).solve(degree)
        check_outcome(outcome, problem.plan)
        return evaluate(curve, points, problem.n_jobs)

    return _for_each(values, problem, degree, count)


def _in_canonical_order(problem: Problem) -> tuple[Problem, np.ndarray]:
    """Sorts the rows that have weight, so that their order and labels do not affect a draw."""
    table, codes = problem.table, problem.codes
    weight = np.ones(len(codes)) if problem.weight is None else problem.weight
    order = np.flatnonzero(weight)
    order = order[np.lexsort(table[order].T)]
    # Class 0 becomes the one whose rows come first, as far as the rows tell the classes apart.
    first, second = (table[order[codes[order] == code]].ravel() for code in (0, 1))
    size = min(len(first), len(second))
    at = np.argmax(first[:size] != second[:size])
    swap = int((first[at], len(first)) > (second[at], len(second)))
    codes = codes ^ swap
    order = order[np.lexsort((weight[order], codes[order]))]
    above = None if problem.above is None else problem.above ^ swap
    plan = problem.plan and (*problem.plan[:2], None)
    problem = problem._replace(table=table[order], codes=codes[order], above=above, plan=plan)
    return problem, weight[order]


def _for_each(
    job: Callable[[Problem, int], Sequence[float] | np.ndarray],
    problem: Problem,
    degree: int,
    count: int,
) -> np.ndarray:
    rows, columns = problem.table.shape
    work = rows * count_terms(columns - 1, degree)
    if problem.plan is not None or work > _SMALL_FIT or work < _SMALL_FIT / 100:
        return np.array([job(problem, index) for index in range(count)])
    with ThreadPoolExecutor(thread_count(problem.n_jobs)) as pool:
        return np.array(list(pool.map(job, [problem._replace(n_jobs=1)] * count, range(count))))
