"""A linear SVC on dense columns. A cell of hinge_sum.py is one weighted row at its mean, so the
in-memory solver fits the bound as it is, and a cell's rows share its multiplier."""

import functools
from typing import NamedTuple

import numpy as np

from polysep._core.bindings.svm import Fitted
from polysep._dask.hinge_sum import HingeSum
from polysep._dask.partitions import Partitions
from polysep._dask.rows import Rows, join
from polysep._dask.sieve import Hinges, Sieve, Summary, join_hinges, look_up
from polysep._dask.survey import Survey
from polysep._dask.working_set import posed_on
from polysep._svm.problem import WITH_MODEL, Problem

MOST_LISTED = 50_000  # support vectors; past that, those at their bound are listed as two means
_TOLERANCE = 1e-9
_CLEAR = 0.1  # a row this far from its hinge, on the side that its multiplier says, needs no audit


def fit_linear(parts: Partitions, survey: Survey, problem: Problem) -> tuple[Rows, Fitted]:
    C, tol, threads = (problem.settings[name] for name in ("C", "tol", "threads"))
    centre = np.median(survey.sample.table.astype(np.float64), axis=0)
    curvature = np.append(0.0, np.ones(parts.columns))
    form = functools.partial(_form, centre, C)
    hinge_sum = HingeSum(parts, survey, form, curvature, 0 * curvature, _TOLERANCE, threads)
    for _, sieve, summary, is_last in hinge_sum.candidates():
        hinges = join_hinges([summary.sample, summary.cells.means()])
        rows = _centred_rows(hinges, C)
        fitted = posed_on(rows, problem).attempt()
        if fitted.status not in WITH_MODEL:
            return rows, fitted
        assert fitted.coef is not None
        shares = np.zeros(len(rows.ids))
        shares[fitted.support] = abs(fitted.dual_coef[0]) / hinges.cost[fitted.support]
        shares[shares > 1 - 1e-12] = 1
        w = np.append(fitted.intercept, fitted.coef)
        audit, listed, unlisted = _check_every_row(parts, sieve, summary, w, shares)
        violation = max(audit.highest - audit.lowest, 0)
        if violation <= tol or fitted.status != "ok" or is_last:
            break
    listed = join([listed, *_means(rows, centre, shares, unlisted)])
    listed = listed.take(np.lexsort((listed.ids, listed.y)))
    return listed, fitted._replace(
        status="stalled" if fitted.status == "ok" and not violation <= tol else fitted.status,
        support=np.arange(len(listed.ids)),
        n_support=np.bincount(listed.y, minlength=2),
        dual_coef=(C * listed.weight * listed.signs)[None],
        intercept=fitted.intercept - fitted.coef @ centre,
        gap=np.array([audit.gap]),
        violation=np.array([violation]),
        iterations=fitted.iterations + hinge_sum.iterations,
    )


def _check_every_row(
    parts: Partitions, sieve: Sieve, summary: Summary, w: np.ndarray, shares: np.ndarray
) -> tuple[_Audit, Rows, np.ndarray]:
    """One pass. ``shares`` are of the sample, then of the cells; so is the mask that is returned,
    which marks those that are support vectors but not among the listed rows."""
    sample, cells, size = summary.sample, summary.cells, len(summary.sample.ids)
    is_support = shares > 0
    lists_all = is_support[:size].sum() + cells.counts @ is_support[size:] <= MOST_LISTED
    is_listed = is_support & (lists_all | (shares < 1))
    is_listed[size:] &= lists_all
    named = np.flatnonzero(is_listed[:size])
    check = _Check(sieve, w, cells.keys, shares[size:], lists_all, sample.ids[named], shares[named])
    audit, listed = parts.reduce(check.run, _merge)
    return _merge_audits([audit, _audit(sample, w, shares[:size])]), listed, is_support & ~is_listed


def _form(centre: np.ndarray, C: float, rows: Rows) -> Hinges:
    lines = np.empty((len(centre) + 2, len(rows.ids)))
    lines[0], lines[1:-1], lines[-1] = rows.signs, rows.table.T, 1
    lines[1:-1] -= centre[:, None]
    lines[1:-1] *= lines[0]
    return Hinges(lines, C * rows.weight, rows.ids)


def _centred_rows(hinges: Hinges, C: float) -> Rows:
    sign = np.sign(hinges.lines[0])
    table = np.ascontiguousarray((hinges.lines[1:-1] * sign).T)
    return Rows(hinges.ids, table, (sign < 0).astype(np.intp), hinges.cost / C)


def _means(rows: Rows, centre: np.ndarray, shares: np.ndarray, chosen: np.ndarray) -> list[Rows]:
    """For each class, one row with the sum of the chosen rows' multipliers, at their mean."""
    means = []
    for code in (0, 1):
        members = np.flatnonzero(chosen & (rows.y == code))
        if members.size:
            weight = (rows.weight * shares)[members]
            mean = np.average(rows.table[members], 0, weight) + centre
            first = rows.ids[members].min(keepdims=True)
            means.append(Rows(first, mean[None], np.array([code]), weight.sum(keepdims=True)))
    return means


class _Audit(NamedTuple):
    """The parts of a certificate that add up over partitions. See src/solvers/dual.pxd."""

    gap: float
    highest: float  # residual, less the bias, of a variable that can rise
    lowest: float  # of one that can fall


def _audit(hinges: Hinges, w: np.ndarray, shares: np.ndarray) -> _Audit:
    """A share is a multiplier over its bound. One that is NaN counts as the worst it could be."""
    shortfalls, is_positive = hinges.shortfalls(w), hinges.lines[0] > 0
    shares = np.where(np.isnan(shares), shortfalls <= 0, shares)
    unsettled = np.flatnonzero((shares != (shortfalls > 0)) | (abs(shortfalls) < _CLEAR))
    shortfalls, is_positive, shares = (x[unsettled] for x in (shortfalls, is_positive, shares))
    residuals = np.where(is_positive, shortfalls, -shortfalls)
    can_rise = np.where(is_positive, shares < 1, shares > 0)
    can_fall = np.where(is_positive, shares > 0, shares < 1)
    return _Audit(
        hinges.cost[unsettled] @ (shortfalls.clip(0) - shares * shortfalls),
        residuals[can_rise].max(initial=-_CLEAR),
        residuals[can_fall].min(initial=_CLEAR),
    )


def _merge_audits(audits: list[_Audit]) -> _Audit:
    gaps, highest, lowest = zip(*audits, strict=True)
    return _Audit(sum(gaps), max(highest), min(lowest))


class _Check(NamedTuple):
    sieve: Sieve
    w: np.ndarray
    keys: np.ndarray
    shares: np.ndarray  # of the cells
    lists_cells: bool
    named: np.ndarray  # the ids of the sampled rows to list
    named_shares: np.ndarray

    def run(self, rows: Rows) -> tuple[_Audit, Rows]:
        """The audit of the cells' rows, and the support vectors, weighted by multiplier over C."""
        results = []
        for block, hinges, _, sampled, keys in self.sieve.sort(rows):
            shares = look_up(self.keys, self.shares, keys)
            alone = np.flatnonzero(sampled)
            shares[alone] = look_up(self.named, self.named_shares, block.ids[alone])
            chosen = np.flatnonzero((shares > 0) & (sampled | self.lists_cells))
            listed = block.take(chosen)._replace(weight=block.weight[chosen] * shares[chosen])
            audit = _audit(hinges.take(~sampled), self.w, shares[~sampled])
            results.append((audit, listed))
        return _merge(results)


def _merge(results: list[tuple[_Audit, Rows]]) -> tuple[_Audit, Rows]:
    audits, listed = map(list, zip(*results, strict=True))
    return _merge_audits(audits), join(listed)
