"""Polynomial least squares."""

from typing import Any, Self

import numpy as np

from polysep._checks import check_table, check_targets, check_weights, is_dask
from polysep._core.bindings import polynomial
from polysep._estimator import Regressor, lazy_for_dask
from polysep._polynomial.base import PolynomialModel
from polysep._polynomial.curve import check_degree, empty_curve, evaluate, threads_for


class PolynomialRegression(PolynomialModel, Regressor):
    """The polynomial in the columns of X with the least mean squared error.

    Parameters
    ----------
    degree : the total degree.
    solver : "exact", or "gd" for gradient descent from zero.
    learning_rate, max_iter : the descent's rate, and its greatest number of steps.
    keep_history : whether the descent leaves its losses in ``loss_history_``.
    n_jobs : the number of threads; None uses every core allowed.

    Attributes
    ----------
    coef_ : in the data's units, lowest power first; ``powers_`` says which term each belongs to.
    loss_ : the mean squared error on the training rows.
    n_iter_ : the steps taken.
    """

    def __init__(
        self,
        degree: int = 1,
        *,
        solver: str = "exact",
        learning_rate: float = 0.1,
        max_iter: int = 50_000,
        keep_history: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.degree = degree
        self.solver = solver
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.keep_history = keep_history
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the rows of X. A weight counts as that many copies of its row."""
        if is_dask(X):
            from polysep._dask.polynomial import fit_regression

            fit_regression(self, X, y, sample_weight)
            return self
        plan = self._plan()
        table = check_table(X)
        rows, columns = table.shape
        curve = empty_curve(columns, check_degree(self.degree, columns))
        targets, weight = check_targets(y, rows), check_weights(sample_weight, rows)
        limits = np.empty((2, columns + 1))
        threads = threads_for(table, curve, self.n_jobs)
        outcome = polynomial.fit_regression(table, targets, weight, plan, curve, limits, threads)
        self._adopt(curve, limits, outcome, plan)
        self._record_columns(X, columns)
        return self

    @lazy_for_dask
    def predict(self, X: Any) -> np.ndarray:
        """The polynomial's value for each row."""
        return evaluate(self._curve(), self._check_input(X), self.n_jobs)
