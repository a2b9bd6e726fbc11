"""An SVC with any kernel. The in-memory solver fits a working set, the partitions send the rows
that this fit leaves in or near its margin, and so on until the certificate holds for every row."""

import functools
from typing import NamedTuple

import numpy as np

from polysep._checks import is_sparse
from polysep._core.bindings.svm import Fitted, certify_dual
from polysep._dask.partitions import Partitions
from polysep._dask.rows import Rows, join, rows_to_send
from polysep._dask.survey import Survey
from polysep._svm.model import predictor_of
from polysep._svm.problem import WITH_MODEL, Problem

FIRST_ROWS = 4000
_ROW_OVERHEAD = 100  # bytes that the solver keeps for each row
_MOST_STRETCH = 30  # of C, for a sample that stands for more rows than it has
_NEAR = 0.2  # rows this far outside the margin are likely to be needed
_NO_IDS = np.empty(0, np.int64)


def _support_limit(sample: Rows, cache_size: float) -> int:
    table = sample.table
    size = 12 * table.nnz / table.shape[0] if is_sparse(table) else 8 * table.shape[1]
    return int(cache_size * 2**20 / (size + _ROW_OVERHEAD))


def posed_on(rows: Rows, problem: Problem) -> Problem:
    return Problem(rows.table, rows.y.astype(np.float64), rows.weight, problem.settings)


def fit_working_set(parts: Partitions, survey: Survey, problem: Problem) -> tuple[Rows, Fitted]:
    settings = problem.settings
    limit = _support_limit(survey.sample, settings["cache_size"])
    least = rows_to_send(survey.rows, min(parts.columns, 50))

    rows, first, fitted = _fit_sample(survey, problem)
    if fitted.status not in WITH_MODEL:
        return rows, fitted
    scorer = _Scorer(fitted, first)
    shortfalls = scorer.shortfalls(rows)
    # Every row on the wrong side is a support vector, and the sample's own fit flatters it.
    _refuse_past(limit, (survey.counts - 1) @ (shortfalls > 1), settings["cache_size"])
    room = max(least, int(min(2 * survey.counts @ (shortfalls > 0), limit)))
    # The sample comes back as newcomers, with the rows' own weights.
    rows = _recruit(parts, scorer, room, known=_NO_IDS, wanted=rows.ids).rows
    start, iterations = None, fitted.iterations

    while True:
        current = posed_on(rows, problem)
        fitted = current.attempt(start)
        if fitted.status not in WITH_MODEL:
            return rows, fitted
        _refuse_past(limit, len(fitted.support), settings["cache_size"])
        iterations = iterations + fitted.iterations
        scorer, room = _Scorer(fitted, current), max(least, len(fitted.support))
        found = _recruit(parts, scorer, room, known=rows.ids, wanted=_NO_IDS)
        joined = join([rows, found.rows])
        inside = scorer.shortfalls(rows, settings["threads"])
        shortfalls = np.concatenate([inside, found.shortfalls])
        certified = _certified(fitted, joined, shortfalls, settings["C"], found.left_loss)
        if certified.violation <= _certified(fitted, rows, inside, settings["C"], 0).violation:
            # No row outside is to blame, and the solver's own figure has less rounding in it.
            return rows, certified._replace(iterations=iterations, violation=fitted.violation)
        if certified.violation <= settings["tol"] or fitted.status == "iteration_limit":
            return rows, certified._replace(iterations=iterations)
        support = rows.ids[fitted.support]
        if len(rows.ids) > limit:
            joined = join([rows.take(fitted.support), found.rows])
        rows = joined.take(np.argsort(joined.ids))
        start = np.searchsorted(rows.ids, support), fitted.dual_coef


def _fit_sample(survey: Survey, problem: Problem) -> tuple[Rows, Problem, Fitted]:
    """A rough first fit, which only has to point at the rows near the margin."""
    stretch = min(1, _MOST_STRETCH * len(survey.counts) / survey.rows)
    rows = survey.sample._replace(weight=survey.sample.weight * stretch)
    rough = posed_on(rows, problem)
    rough.settings = rough.settings | {"tol": max(rough.settings["tol"], 0.05), "on_progress": None}
    return rows, rough, rough.attempt()


def _refuse_past(limit: int, needed: float, cache_size: float) -> None:
    if needed > limit:
        raise ValueError(
            f"This SVC needs about {needed:,.0f} support vectors or more, and they must fit on one "
            f"machine: cache_size={cache_size:g} MB holds {limit:,}. Raise cache_size, or use "
            "kernel='linear' on dense columns, which has no such limit."
        )


def _certified(
    fitted: Fitted, rows: Rows, shortfalls: np.ndarray, C: float, left_loss: float
) -> Fitted:
    """The certificate of all rows. Those not given have no multiplier, and are not the worst."""
    targets, beta = rows.signs, np.zeros(len(shortfalls))
    beta[fitted.support] = fitted.dual_coef[0]
    residuals = targets * shortfalls + fitted.intercept[0]
    certificate = certify_dual(targets, C * rows.weight * targets, False, beta, residuals)
    return fitted._replace(
        intercept=np.array(certificate["bias"][:1]),
        violation=np.array([certificate["violation"]]),
        gap=np.array([certificate["gap"] + (C * left_loss if left_loss else 0)]),
    )


class _Scorer:
    """A fit that can travel to the workers, which a packed predictor cannot."""

    def __init__(self, fitted: Fitted, problem: Problem) -> None:
        settings = problem.settings | {"threads": 1, "on_progress": None}
        vectors = Problem(problem.X[fitted.support], None, None, settings)
        self.model = fitted._replace(support=np.arange(len(fitted.support))), vectors

    def shortfalls(self, rows: Rows, threads: int = 1) -> np.ndarray:
        """How far inside the margin each row lies."""
        predictor = predictor_of(*self.model)
        return 1 - rows.signs * predictor.decide(rows.table, threads).ravel()


class _Found(NamedTuple):
    rows: Rows
    shortfalls: np.ndarray
    priority: np.ndarray
    left_loss: float  # the weighted shortfall of the rows that there was no room for

    def best(self, room: int) -> _Found:
        """Always with the worst row of each class, on which the KKT violation depends."""
        priority = self.priority.copy()
        for code in (0, 1):
            members = np.flatnonzero(self.rows.y == code)
            if members.size:
                priority[members[self.shortfalls[members].argmax()]] = np.inf
        is_kept = priority > -_NEAR
        if np.count_nonzero(is_kept) > room:
            is_kept &= priority >= np.partition(priority, -room)[-room]
        left = self.left_loss + (self.rows.weight * ~is_kept) @ self.shortfalls.clip(0)
        kept = np.flatnonzero(is_kept)
        return _Found(self.rows.take(kept), self.shortfalls[kept], self.priority[kept], left)


def _recruit(
    parts: Partitions, scorer: _Scorer, room: int, known: np.ndarray, wanted: np.ndarray
) -> _Found:
    """One pass, for the ``wanted`` ids and at most ``room`` more rows that are not ``known``."""
    room += len(wanted)
    task = functools.partial(_find, scorer, known, wanted, room, parts.passes)
    return parts.reduce(task, functools.partial(_merge, room))


def _find(
    scorer: _Scorer, known: np.ndarray, wanted: np.ndarray, room: int, seed: int, rows: Rows
) -> _Found:
    shortfalls = scorer.shortfalls(rows)
    # The very worst rows are mostly noise, and would pull the next fit too far, so draw lots.
    luck = rows.random(seed).random(len(shortfalls))
    priority = np.where(shortfalls > 0, luck, shortfalls * (1 + 1e-9 * luck))
    priority[np.isin(rows.ids, wanted)] = np.inf
    new = np.flatnonzero(~np.isin(rows.ids, known))
    return _Found(rows.take(new), shortfalls[new], priority[new], 0.0).best(room)


def _merge(room: int, parts: list[_Found]) -> _Found:
    rows, shortfalls, priority, left = zip(*parts, strict=True)
    found = _Found(join(rows), np.concatenate(shortfalls), np.concatenate(priority), sum(left))
    return found.best(room)
