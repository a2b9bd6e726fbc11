"""A boundary's checked data and settings, ready to be fitted at any degree or weighting."""

from typing import Any, NamedTuple

import numpy as np

from polysep._core.bindings import polynomial
from polysep._polynomial.base import Plan
from polysep._polynomial.curve import Curve, empty_curve, threads_for


class Problem(NamedTuple):
    table: np.ndarray
    codes: np.ndarray  # 0 or 1
    weight: np.ndarray | None
    margin: float | None  # None, here and for `above`, leaves it to the fit
    above: int | None
    plan: Plan
    n_jobs: int | None

    def solve(self, degree: int) -> tuple[Curve, np.ndarray, dict[str, Any]]:
        """The curve, the least and greatest value of each column, and the solver's report."""
        table, codes, weight, margin, above, plan, n_jobs = self
        curve, limits = empty_curve(table.shape[1] - 1, degree), np.empty((2, table.shape[1]))
        threads = threads_for(table, curve, n_jobs)
        outcome = polynomial.fit_boundary(
            table, codes, weight, margin, above, plan, curve, limits, threads
        )
        return curve, limits, outcome
