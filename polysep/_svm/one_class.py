"""OneClassSVM."""

from typing import Any, Self

import numpy as np

from polysep._checks import check_weights
from polysep._estimator import lazy_for_dask
from polysep._parameters import check_number
from polysep._svm.base import BaseSVM, KernelChoice


class OneClassSVM(BaseSVM):
    """Finds a region that holds the rows, leaving at most a share ``nu`` of them outside.

    It has the parameters and attributes of ``sklearn.svm.OneClassSVM``, and the additions of
    ``SVC``.
    """

    _estimator_type = "outlier_detector"
    _formulation = "one_class"
    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        solver: str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def _own_settings(self) -> dict[str, float]:
        return {"nu": check_number("nu", self.nu, 0, 1, "(]")}

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit to the rows of ``X``; ``y`` is ignored. A weight counts as that many copies."""
        table = self._check_training_table(X)
        weight = check_weights(sample_weight, table.shape[0])
        problem = self._problem(table, None, weight, weight)
        fitted = problem.solve(self._start(problem))
        self._finish(X, problem, fitted)
        return self

    @property
    def offset_(self) -> np.ndarray:
        """``score_samples`` less ``decision_function``."""
        return -np.asarray(self.intercept_)

    @lazy_for_dask
    def decision_function(self, X: Any) -> np.ndarray:
        """A score that is positive inside the region and negative outside."""
        return self._decide(X).ravel()

    @lazy_for_dask
    def score_samples(self, X: Any) -> np.ndarray:
        """The score before ``offset_`` is taken from it."""
        return self.decision_function(X) + self.offset_

    @lazy_for_dask
    def predict(self, X: Any) -> np.ndarray:
        """1 inside the region and -1 outside."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def fit_predict(self, X: Any, y: Any = None, **fit_params: Any) -> np.ndarray:
        """Fit, then predict the same rows."""
        return self.fit(X, y, **fit_params).predict(X)
