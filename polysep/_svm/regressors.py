"""SVR and NuSVR."""

from typing import Any, Self

import numpy as np

from polysep._checks import check_targets, check_weights
from polysep._estimator import Regressor, lazy_for_dask
from polysep._parameters import check_number
from polysep._svm.base import BaseSVM, KernelChoice


class BaseSVR(BaseSVM, Regressor):
    C: float

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the rows of ``X``. A weight counts as that many copies of its row."""
        table = self._check_training_table(X)
        weight = check_weights(sample_weight, table.shape[0])
        problem = self._problem(table, check_targets(y, table.shape[0]), weight, weight)
        self._finish(X, problem, problem.solve(self._start(problem)))
        return self

    @lazy_for_dask
    def predict(self, X: Any) -> np.ndarray:
        """The fitted function at each row."""
        return self._decide(X).ravel()


class SVR(BaseSVR):
    """Support vector regression: an error costs ``C`` for each unit beyond ``epsilon``.

    It has the parameters and attributes of ``sklearn.svm.SVR``, and the additions of ``SVC``.
    """

    _formulation = "svr"
    epsilon: float

    def __init__(
        self,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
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
        return {
            "C": check_number("C", self.C, 0, ends="(]"),
            "epsilon": check_number("epsilon", self.epsilon, 0, ends="[)"),
        }


class NuSVR(BaseSVR):
    """``SVR`` that finds its own epsilon, leaving at most a share ``nu`` of the rows outside it."""

    _formulation = "nu_svr"
    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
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
        return {"C": check_number("C", self.C, 0), "nu": check_number("nu", self.nu, 0, 1, "(]")}
