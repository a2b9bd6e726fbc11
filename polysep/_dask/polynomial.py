"""PolynomialBoundary and PolynomialRegression. The in-memory fit runs on a sample of the rows, and
asks a `Source` for whatever depends on all of them."""

import copy
import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from polysep._core.bindings import polynomial
from polysep._core.bindings.source import RowSource, empty_block, factor_rows, hinge_rows
from polysep._dask.cut import find_cut
from polysep._dask.hinge_sum import HingeSum
from polysep._dask.inputs import Reader, is_within
from polysep._dask.partitions import Partitions
from polysep._dask.rows import Rows
from polysep._dask.sieve import Hinges
from polysep._dask.survey import Survey, take_survey
from polysep._polynomial.base import check_outcome
from polysep._polynomial.curve import Curve, check_degree, count_terms, empty_curve, evaluate
from polysep._threads import thread_count

if TYPE_CHECKING:
    from polysep._polynomial.boundary import PolynomialBoundary
    from polysep._polynomial.regression import PolynomialRegression


def fit_regression(model: PolynomialRegression, X: Any, y: Any, sample_weight: Any) -> None:
    plan, threads = model._plan(), thread_count(model.n_jobs)
    parts = Partitions(X, y, sample_weight, Reader(targets=True))
    curve = empty_curve(parts.columns, check_degree(model.degree, parts.columns))
    limits = np.empty((2, parts.columns + 1))
    # The sample only places the nodes.
    survey = take_survey(parts, width=parts.columns, extremes=True, most=1000)
    _, table, targets, weight = survey.sample
    source = Source(parts, survey, curve, threads)
    outcome = polynomial.fit_regression(
        table, targets, weight, plan, curve, limits, threads, source
    )
    model._adopt(curve, limits, outcome, plan)
    model._record_columns(X, parts.columns)


def fit_boundary(model: PolynomialBoundary, X: Any, y: Any, sample_weight: Any) -> None:
    if model._plan() is not None:
        raise ValueError(
            "solver='gd' would read a Dask collection once for every step: use solver='exact'"
        )
    if isinstance(model.degree, str) and model.degree == "auto":
        raise ValueError(
            "degree='auto' is not available for a Dask collection: choose the degree on a sample "
            "that fits in memory, and pass its degree_"
        )
    threads, parts = thread_count(model.n_jobs), Partitions(X, y, sample_weight, Reader())
    columns = parts.columns - 1
    degree = check_degree(model.degree, columns)
    width = count_terms(columns, degree) + 1
    survey = take_survey(parts, model.class_weight, width=width, extremes=True)
    survey = _with_mean_weight_of_one_or_more(parts, survey)
    assert survey.labels is not None
    problem = model._class_problem(
        survey.sample.table,
        survey.labels._replace(codes=survey.sample.y, weight=survey.sample.weight),
        model.above,
    )
    curve, limits = empty_curve(columns, degree), np.empty((2, columns + 1))
    source = Source(parts, survey, curve, threads)
    outcome = polynomial.fit_boundary(*problem[:-1], curve, limits, threads, source)
    if outcome["status"] not in ("ok", "stalled", "iteration_limit"):
        check_outcome(outcome, None)
    measure = functools.partial(_measure, curve, outcome["margin"], outcome["above"])
    loss, outcome["clearance"] = parts.reduce(measure, _merge_measures)
    outcome["loss"] = loss / source.total_weight
    model._finish(X, survey.labels.classes, curve, limits, outcome, None)


def _with_mean_weight_of_one_or_more(parts: Partitions, survey: Survey) -> Survey:
    """As the in-memory fit has them, so that small weights do not strengthen its ridge."""
    scale = max(survey.rows / survey.sample.weight.sum(), 1)
    parts.reader = parts.reader._replace(factors=np.multiply(parts.reader.factors, scale))
    return survey._replace(sample=survey.sample._replace(weight=survey.sample.weight * scale))


class Source(RowSource):
    """See src/fit/polynomial/source.pxd. ``curve`` is the one that the fit is writing."""

    def __init__(self, parts: Partitions, survey: Survey, curve: Curve, threads: int) -> None:
        self.parts, self.survey, self.curve, self.threads = parts, survey, curve, threads
        self.total_weight = float(survey.sample.weight.sum())
        self.confined = parts, survey  # the rows that `factor` and `minimise` see

    def confine(self, fence: np.ndarray) -> None:
        parts, survey = copy.copy(self.parts), self.survey
        parts.reader = parts.reader._replace(fence=fence)
        kept = np.flatnonzero(is_within(fence, survey.sample.table))
        sample, counts = survey.sample.take(kept), survey.counts[kept]
        self.confined = parts, survey._replace(sample=sample, counts=counts)

    def factor(self, mapping: tuple[float, float]) -> np.ndarray:
        parts, _ = self.confined
        task = functools.partial(_factor, self.curve, mapping, parts.reader.targets)
        factor = parts.reduce(task, _merge_factors)
        return factor / factor[0, 0]  # the root of the total weight

    def minimise(
        self,
        description: tuple[Any, ...],
        limits: np.ndarray,
        curvature: np.ndarray,
        slope: np.ndarray,
        tolerance: float,
    ) -> tuple[str, np.ndarray, float, int]:
        form = functools.partial(_form, description)
        extra = (Hinges(limits[:-1], limits[-1], np.zeros(limits.shape[1], np.int64)),)
        problem = HingeSum(*self.confined, form, curvature, slope, tolerance, self.threads, extra)
        return (*problem.solve(), problem.iterations)

    def cut(self, side: int, grain: float, overhang: float) -> float:
        return find_cut(self.parts, self.survey, self.curve, side, grain, overhang)


def _block(rows: Rows, has_targets: bool) -> tuple[np.ndarray, int]:
    count, columns = rows.table.shape
    block = empty_block(columns + has_targets, count)
    block[:columns, :count] = rows.table.T
    if has_targets:
        block[columns, :count] = rows.y
    block[-1, :count] = rows.weight if has_targets else rows.weight * (2 * rows.y - 1)
    return block, count


def _form(description: tuple[Any, ...], rows: Rows) -> Hinges:
    written = hinge_rows(description, *_block(rows, False))
    return Hinges(written[:-1], written[-1], rows.ids)


def _factor(
    curve: Curve, mapping: tuple[float, float], has_targets: bool, rows: Rows
) -> np.ndarray:
    return factor_rows(curve, mapping, not has_targets, *_block(rows, has_targets))


def _merge_factors(factors: list[np.ndarray]) -> np.ndarray:
    upper: Any = np.linalg.qr(np.hstack(factors).T, mode="r")
    return np.ascontiguousarray(upper.T * np.where(upper.diagonal() < 0, -1, 1))


def _measure(curve: Curve, margin: float, above: int, rows: Rows) -> tuple[float, float]:
    """The total loss, and the least distance from the curve."""
    heights = evaluate(curve, rows.table, 1)
    shortfalls = margin - np.where(rows.y == above, heights, -heights)
    return float(rows.weight @ shortfalls.clip(0)), float(abs(heights).min())


def _merge_measures(measures: list[tuple[float, float]]) -> tuple[float, float]:
    losses, clearances = zip(*measures, strict=True)
    return math.fsum(losses), min(clearances)
