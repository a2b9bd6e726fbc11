"""A fitted support vector machine: its attributes, and the decision values they give."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from polysep._checks import as_floats, check_table, dense, is_sparse
from polysep._core.bindings.scan import all_finite, pick_rows
from polysep._core.bindings.svm import Fitted
from polysep._estimator import Estimator
from polysep._svm.called import CalledMatrix, kernel_matrix
from polysep._svm.predictors import AnyPredictor, make_predictor, pair_weights
from polysep._svm.problem import Kernel, Problem
from polysep._svm.watch import Snapshot, Watched

_VALUES_AT_ONCE = 1 << 21  # decision values of class pairs held at one time


class SupportVectorModel(Estimator):
    """The public attributes are the model. The compiled predictor is a cache of them."""

    # Slots keep the caches out of __dict__, and so out of pickles and comparisons.
    __slots__ = ("_packed", "_snapshots")
    _packed: AnyPredictor | None
    _snapshots: dict[str, Snapshot]

    _accepts_sparse = True
    support_ = Watched()
    support_vectors_ = Watched()
    n_support_ = Watched()
    dual_coef_ = Watched()
    intercept_ = Watched()
    cache_size: float
    shape_fit_: tuple[int, ...]
    _kernel: Kernel  # as fitted, with gamma as a number
    _coef: np.ndarray | None  # the solver's own w, which beats a sum over the multipliers
    _callable: tuple[Callable[[Any, Any], Any], Any] | None = None  # a kernel and its training rows

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        model = super().__new__(cls)
        model._packed, model._snapshots = None, {}
        return model

    def __getstate__(self) -> dict[str, Any]:
        self._notice_changes()
        return self.__dict__.copy()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._packed, self._snapshots = None, {}
        self.__dict__.update(state)

    def __sklearn_is_fitted__(self) -> bool:
        return "_kernel" in self.__dict__

    def _adopt(self, fitted: Fitted, X: Any, kernel: Kernel, classes: int, threads: int) -> None:
        """Store a solution with scikit-learn's shapes and signs."""
        dual_coef, intercept, coef = fitted.dual_coef, fitted.intercept, fitted.coef
        if classes == 2:
            dual_coef, intercept = -dual_coef, -intercept
            coef = None if coef is None else -coef
        if type(X) is not np.ndarray and is_sparse(X):
            dual_coef = _stored_in_full(dual_coef, type(X))
        single = classes <= 2
        self.__setstate__(
            {
                "support_": fitted.support.astype(np.int32 if X.shape[0] < 2**31 else np.intp),
                "support_vectors_": _vectors(X, fitted.support, kernel, threads),
                "n_support_": fitted.n_support.astype(np.int32),
                "dual_coef_": dual_coef,
                "intercept_": intercept,
                "shape_fit_": X.shape,
                "fit_status_": int(fitted.status != "ok"),
                "n_iter_": fitted.iterations if classes else fitted.iterations.item(),
                "margin_": fitted.margin.item() if single else fitted.margin,
                "dual_objective_": fitted.objective.item() if single else fitted.objective,
                "duality_gap_": fitted.gap.item() if single else fitted.gap,
                "kkt_violation_": fitted.violation.item() if single else fitted.violation,
                "solver_": "+".join(sorted(set(fitted.solvers))),
                "_kernel": kernel,
                "_coef": coef,
            }
        )

    @property
    def _gamma(self) -> float:
        return self._kernel[2]

    @property
    def coef_(self) -> Any:
        """w of each pair of classes, for the linear kernel. Sparse after a sparse fit."""
        self._check_fitted()
        if self._kernel[0] != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        self._predictor()
        vectors, dual_coef, counts = map(
            self.__dict__.__getitem__, ("support_vectors_", "dual_coef_", "n_support_")
        )
        coef = pair_weights(dual_coef, counts, vectors) if self._coef is None else self._coef
        if is_sparse(vectors):
            return type(vectors)(coef)
        coef = coef.view()
        coef.flags.writeable = False
        return coef

    def _check_state(self) -> None:
        """Raise ValueError unless the fitted attributes make a model."""
        self._check_fitted()
        self._predictor()

    def _notice_changes(self) -> None:
        for name, snapshot in list(self._snapshots.items()):
            value = self.__dict__[name]
            if not snapshot.matches(value):
                self._packed = None
                if name != "intercept_":
                    self._coef = None
                self._snapshots[name] = Snapshot(value)

    def _predictor(self) -> AnyPredictor:
        """The compiled model. Raises ValueError if the attributes do not fit together."""
        if self._snapshots:
            self._notice_changes()
        packed = self._packed
        if packed is None:
            packed = self._packed = self._pack()
        return packed

    def _pack(self) -> AnyPredictor:
        state = self.__dict__
        counts, support = _indices(state, "n_support_"), _indices(state, "support_")
        dual_coef, intercept = (
            finite_attribute(state, "dual_coef_"),
            finite_attribute(state, "intercept_"),
        )
        vectors = state["support_vectors_"]
        coef = None if self._coef is None else self._coef.copy()  # unpickled, it can be unaligned
        if self._kernel[0] == "precomputed":
            fits = not support.size or support.max() < self.shape_fit_[0]
        else:
            vectors = check_table(vectors, sparse=True, name="support_vectors_", min_rows=0)
            fits = vectors.shape == (len(support), self.n_features_in_)
        groups = len(counts)
        if not (
            fits
            and sum(counts.tolist()) == len(support)
            and dual_coef.shape == (max(groups - 1, 1), len(support))
            and intercept.shape == (max(groups * (groups - 1) // 2, 1),)
        ):
            raise ValueError(
                f"The internal representation of {type(self).__name__} was altered: support_, "
                "support_vectors_, n_support_, dual_coef_ and intercept_ do not fit together"
            )
        if groups == 2:
            dual_coef, intercept = -dual_coef, -intercept
            coef = None if coef is None else -coef
        layout = support, counts, dual_coef, intercept, coef
        return make_predictor(vectors, layout, self._kernel, self._callable is not None)

    def _rows_to_predict(self, X: Any) -> Any:
        if self._callable is None:
            table = self._check_input(X)
            return dense(table) if self._kernel[0] == "precomputed" else table
        kernel, training = self._callable
        return kernel_matrix(kernel, X, training, self.cache_size)


def predictor_of(fitted: Fitted, problem: Problem) -> AnyPredictor:
    kernel = problem.settings["kernel"]
    vectors = _vectors(problem.X, fitted.support, kernel, problem.settings["threads"])
    layout = fitted.support, fitted.n_support, fitted.dual_coef, fitted.intercept, fitted.coef
    return make_predictor(vectors, layout, kernel, isinstance(problem.X, CalledMatrix))


def _vectors(X: Any, support: np.ndarray, kernel: Kernel, threads: int) -> Any:
    if kernel[0] == "precomputed":
        return np.empty((0, 0))
    return pick_rows(X, support, threads) if type(X) is np.ndarray else X[support]


def take_rows(X: Any, rows: np.ndarray) -> Any:
    # take() is the quicker, but it first copies a whole array that is not in C order.
    return X.take(rows, 0) if type(X) is np.ndarray and X.flags.c_contiguous else X[rows]


def map_decisions(
    predictor: AnyPredictor, X: Any, classes: int, threads: int, reduce: Callable[..., np.ndarray]
) -> np.ndarray:
    """``reduce(decision values, slice of rows)`` by blocks, since pairs grow as classes squared."""
    step = max(_VALUES_AT_ONCE // classes**2 * 2, 64)
    if X.shape[0] <= step:
        return reduce(predictor.decide(X, threads), slice(None))
    blocks = (slice(first, first + step) for first in range(0, X.shape[0], step))
    return np.concatenate([reduce(predictor.decide(X[rows], threads), rows) for rows in blocks])


def _stored_in_full(values: np.ndarray, csr: type) -> Any:
    """A CSR matrix that stores its zeros too, so that ``.data`` lines up with the vectors."""
    rows, columns = values.shape
    indices, starts = np.tile(np.arange(columns), rows), np.arange(rows + 1) * columns
    return csr((values.ravel(), indices, starts), shape=values.shape)


def _indices(state: dict[str, Any], name: str) -> np.ndarray:
    values = np.asarray(state[name])
    if values.ndim != 1 or (values.size and (values.dtype.kind not in "iu" or values.min() < 0)):
        raise ValueError(f"{name} must be one row of integers, none of them negative")
    return values.astype(np.intp)


def finite_attribute(state: dict[str, Any], name: str) -> np.ndarray:
    values = state[name]
    if is_sparse(values) and values.nnz:
        values = check_table(values, sparse=True, name=name)
    values = np.array(as_floats(dense(values), name), np.float64, order="C")
    if not all_finite(values.reshape(-1)):
        raise ValueError(f"{name} contains NaN or infinity")
    return values
