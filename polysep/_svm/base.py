"""What the five estimators share on the way from parameters and data to a solved problem."""

from collections.abc import Callable
from typing import Any

import numpy as np

from polysep._checks import check_table, dense, is_sparse
from polysep._core.bindings.svm import Fitted
from polysep._errors import warn
from polysep._parameters import check_choice, check_flag, check_integer, check_number
from polysep._svm.called import kernel_matrix
from polysep._svm.model import SupportVectorModel
from polysep._svm.problem import Problem, print_progress, resolve_gamma
from polysep._threads import thread_count

KERNELS = ("linear", "poly", "rbf", "sigmoid", "precomputed")
SOLVERS = ("auto", "smo", "interior", "coordinate", "osqp")
_ROWS_COMPARED = 8
type KernelChoice = str | Callable[[Any, Any], Any]


def check_gamma(gamma: Any) -> str | float:
    if isinstance(gamma, str):
        return check_choice("gamma, unless it is a number,", gamma, ("scale", "auto"))
    return check_number("gamma", gamma, 0, ends="[)")


def _symmetric(K: np.ndarray) -> np.ndarray:
    """The dual depends only on this part of a matrix, and the solvers cycle on any other."""
    step = len(K) // _ROWS_COMPARED + 1
    rows, columns = K[step // 2 :: step], K[:, step // 2 :: step].T
    if np.abs(rows / 2 - columns / 2).max() <= 1e-5 * np.abs(rows).max():
        return K
    warn("The kernel matrix is not symmetric; its mean with its transpose is used.", UserWarning)
    return K / 2 + K.T / 2


class BaseSVM(SupportVectorModel):
    _formulation: str
    kernel: KernelChoice
    degree: int
    gamma: str | float
    coef0: float
    tol: float
    shrinking: bool
    verbose: bool | int
    max_iter: int
    solver: str
    warm_start: bool
    n_jobs: int | None

    def _own_settings(self) -> dict[str, float]:
        """Those of C, nu and epsilon that the formulation has, checked."""
        raise NotImplementedError

    def _check_training_table(self, X: Any) -> Any:
        if callable(self.kernel):
            table = kernel_matrix(self.kernel, X, X, check_number("cache_size", self.cache_size, 0))
            return _symmetric(table) if type(table) is np.ndarray else table
        if check_choice("kernel, unless callable,", self.kernel, KERNELS) != "precomputed":
            return check_table(X, sparse=True, n_jobs=self.n_jobs)
        if is_sparse(X):
            raise TypeError("Sparse precomputed kernels are not supported.")
        table = check_table(X, n_jobs=self.n_jobs)
        if table.shape[0] != table.shape[1]:
            raise ValueError(f"Precomputed matrix must be a square matrix; got {table.shape}")
        return _symmetric(table)

    def _problem(
        self,
        table: Any,
        y: np.ndarray | None,
        weight: np.ndarray | None,
        sample_weight: np.ndarray | None,
        classes: int = 0,
    ) -> Problem:
        """``weight`` bounds the multipliers, and ``sample_weight`` counts rows for gamma."""
        threads = thread_count(self.n_jobs)
        name = self.kernel if isinstance(self.kernel, str) else "precomputed"
        gamma = check_gamma(self.gamma)
        if name in ("linear", "precomputed"):
            gamma = 0.0
        verbose = self.verbose
        if not isinstance(verbose, bool | np.bool_):
            check_integer("verbose", verbose)
        settings = {
            "formulation": self._formulation,
            "classes": classes,
            "kernel": (
                name,
                check_integer("degree", self.degree, 0, 2**31 - 1),
                resolve_gamma(gamma, table, sample_weight, threads),
                check_number("coef0", self.coef0),
            ),
            "C": 1.0,
            "nu": 0.5,
            "epsilon": 0.0,
            "tol": check_number("tol", self.tol, 0),
            "max_iter": check_integer("max_iter", self.max_iter, -1),
            "cache_size": check_number("cache_size", self.cache_size, 0),
            "shrinking": check_flag("shrinking", self.shrinking),
            "solver": check_choice("solver", self.solver, SOLVERS),
            "threads": threads,
            "on_progress": print_progress if verbose else None,
            **self._own_settings(),
        }
        return Problem(table, y, weight, settings)

    def _start(self, problem: Problem) -> tuple[np.ndarray, np.ndarray] | None:
        """The last solution, if ``warm_start`` is set and it has as many classes."""
        if not (check_flag("warm_start", self.warm_start) and self.__sklearn_is_fitted__()):
            return None
        self._predictor()
        state, classes = self.__dict__, problem.settings["classes"]
        if len(state["n_support_"]) != max(classes, 1):
            return None
        dual_coef = np.ascontiguousarray(dense(state["dual_coef_"]), np.float64)
        return state["support_"], -dual_coef if classes == 2 else dual_coef

    def _finish(self, X: Any, problem: Problem, fitted: Fitted) -> None:
        settings = problem.settings
        self._adopt(fitted, problem.X, settings["kernel"], settings["classes"], settings["threads"])
        if callable(self.kernel):
            self._callable = self.kernel, X
            for name in ("n_features_in_", "feature_names_in_"):
                self.__dict__.pop(name, None)
            if len(getattr(X, "shape", ())) == 2:
                self._record_columns(X, X.shape[1])
        else:
            self.__dict__.pop("_callable", None)
            self._record_columns(X, problem.X.shape[1])
        if settings["on_progress"]:
            print(
                f"[polysep] {self.__dict__['solver_']} ended after {fitted.iterations.sum()} "
                f"iterations with {len(fitted.support)} support vectors, a dual objective of "
                f"{fitted.objective.sum():.7g} and a KKT violation of {fitted.violation.max():.3g}"
            )

    def _decide(self, X: Any) -> np.ndarray:
        table = self._rows_to_predict(X)
        return self._predictor().decide(table, thread_count(self.n_jobs))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags
