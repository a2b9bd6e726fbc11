"""SVCCV: the estimator that searches for C and gamma, then refits."""

import numbers
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from polysep._checks import check_column, check_weights, is_dask
from polysep._errors import warn
from polysep._estimator import UNCHANGED, Classifier, available_if
from polysep._folds import check_splits
from polysep._labels import check_classes
from polysep._parameters import check_flag, check_integer, check_number, check_seed
from polysep._svm.base import KernelChoice, check_gamma
from polysep._svm.classifiers import SVC
from polysep._svm.grid import Grid
from polysep._svm.scoring import Scorer

# The default grids, as the first and last power of two and the number of points.
_C_POWERS = (-2, 10, 7)
_GAMMA_POWERS = (-6, 4, 6)  # times gamma="scale"
_SEARCH_PARAMETERS = ("Cs", "gammas", "cv", "scoring", "shuffle")

_with_probability = available_if(
    lambda search: hasattr(search._machine(), "predict_proba"), "it needs probability=True"
)


class SVCCV(Classifier):
    """An ``SVC`` whose C and gamma are chosen by cross-validation.

    ``Cs`` and ``gammas`` are lists of values, or how many to spread over the default range. ``cv``
    is a number of stratified folds (mixed first if ``shuffle``), a splitter, or pairs of training
    and test rows. ``scoring`` is a name or ``scorer(estimator, X, y)``. The rest go to ``SVC``.

    A fit sets ``best_params_``, ``best_score_``, ``best_index_``, ``best_estimator_`` and
    ``cv_results_`` as ``GridSearchCV`` does, and ``Cs_``, ``gammas_`` and ``on_edge_``.
    """

    _accepts_sparse = True
    Cs: Any
    gammas: Any
    cv: Any
    scoring: Any
    shuffle: bool
    kernel: KernelChoice
    class_weight: Any
    random_state: Any
    verbose: bool | int
    n_jobs: int | None

    def __init__(
        self,
        Cs: Any = None,
        gammas: Any = None,
        cv: Any = 5,
        *,
        scoring: str | Callable[..., float] | None = None,
        shuffle: bool = False,
        kernel: KernelChoice = "rbf",
        class_weight: Any = None,
        probability: bool = False,
        random_state: Any = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        solver: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def _machine(self, **chosen: Any) -> SVC:
        shared = self.get_params(deep=False).items()
        return SVC(**{k: v for k, v in shared if k not in _SEARCH_PARAMETERS} | chosen)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        progress: Callable[[int, int], object] | None = None,
        client: Any = None,
    ) -> Self:
        """Search and refit. ``groups`` go to the splitter; ``progress`` gets fits done and due.

        A ``distributed.Client`` as ``client`` spreads the grid for an X in memory over its workers.
        """
        grid = self._grid(X, y, sample_weight, client)
        y, weight = grid.y, grid.weight
        labels = check_classes(y, len(y), weight, self.class_weight)
        seed = check_seed(self.random_state) if check_flag("shuffle", self.shuffle) else None
        splits = check_splits(self.cv, X, y, groups, labels.codes, labels.weight, seed)
        Cs = _axis("Cs", self.Cs, _C_POWERS, 1.0, lambda C: check_number("C", C, 0, ends="(]"))
        gammas = self._gamma_axis(grid)
        measured = grid.measure(Cs, gammas or ["auto"], splits, progress or self._printer())
        results = _tabulate(Cs, gammas, *measured)
        best = int(results["rank_test_score"].argmin())
        chosen = results["params"][best]
        self.best_estimator_ = self._machine(**chosen).fit(X, y, weight)
        self.cv_results_, self.best_index_, self.best_params_ = results, best, chosen
        self.best_score_ = float(results["mean_test_score"][best])
        self.Cs_, self.gammas_, self.n_splits_ = _array(Cs), _array(gammas), len(splits)
        self.on_edge_ = _report_edges(chosen, {"C": Cs, "gamma": gammas})
        return self

    def _grid(self, X: Any, y: Any, sample_weight: Any, client: Any) -> Any:
        machine, scorer = self._machine(gamma="auto", verbose=False), Scorer(self.scoring)
        if is_dask(X):
            from polysep._dask.search import PartitionedGrid

            if client is not None:
                raise ValueError("client is for an X in memory; a Dask X uses the current one")
            return PartitionedGrid(machine, X, y, sample_weight, scorer)
        table = machine._check_training_table(X)
        weight = check_weights(sample_weight, table.shape[0])
        arguments = machine, table, check_column(y, table.shape[0]), weight, scorer
        if client is None:
            return Grid(*arguments)
        from polysep._dask.search import SpreadGrid

        return SpreadGrid(client, *arguments)

    def _gamma_axis(self, grid: Grid) -> list[Any]:
        if self.kernel not in ("rbf", "poly", "sigmoid"):
            return []
        return _axis("gammas", self.gammas, _GAMMA_POWERS, grid.scale_gamma(), check_gamma)

    def _printer(self) -> Callable[[int, int], object] | None:
        return (lambda done, due: print(f"[polysep] fit {done} of {due}")) if self.verbose else None

    def __sklearn_is_fitted__(self) -> bool:
        return "best_estimator_" in self.__dict__

    def _best(self) -> SVC:
        self._check_fitted()
        return self.best_estimator_

    def __getattr__(self, name: str) -> Any:
        """The refitted machine's attributes, such as ``classes_`` and ``support_``."""
        if name.endswith("_") and not name.startswith("_") and self.__sklearn_is_fitted__():
            return getattr(self.best_estimator_, name)
        return object.__getattribute__(self, name)

    def predict(self, X: Any) -> np.ndarray:
        """``best_estimator_.predict``."""
        return self._best().predict(X)

    def decision_function(self, X: Any) -> np.ndarray:
        """``best_estimator_.decision_function``."""
        return self._best().decision_function(X)

    @_with_probability
    def predict_proba(self, X: Any) -> np.ndarray:
        """``best_estimator_.predict_proba``."""
        return self._best().predict_proba(X)

    @_with_probability
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """``best_estimator_.predict_log_proba``."""
        return self._best().predict_log_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The refitted machine's score under ``scoring``."""
        return Scorer(self.scoring).of_model(self._best(), X, y, sample_weight)

    def set_fit_request(
        self,
        *,
        sample_weight: bool | str | None = UNCHANGED,
        groups: bool | str | None = UNCHANGED,
    ) -> Self:
        """Ask meta-estimators to pass weights or groups to ``fit``."""
        return self._set_request("fit", sample_weight=sample_weight, groups=groups)

    def __sklearn_tags__(self) -> Any:
        return self._machine().__sklearn_tags__()


def _axis(
    name: str, given: Any, powers: tuple[int, int, int], unit: float, check: Callable[[Any], Any]
) -> list[Any]:
    first, last, count = powers
    if given is None or isinstance(given, numbers.Integral):
        count = count if given is None else check_integer(name, given, 1, 10_000)
        return (unit * 2 ** np.linspace(first, last, count)).tolist() if count > 1 else [unit]
    values = [given] if isinstance(given, str) or not np.iterable(given) else list(given)
    if not values:
        raise ValueError(f"{name} must hold at least one value")
    return [check(value) for value in values]


def _array(values: list[Any]) -> np.ndarray:
    return np.array(values, object if any(isinstance(v, str) for v in values) else np.float64)


def _tabulate(
    Cs: list[float], gammas: list[Any], scores: np.ndarray, seconds: np.ndarray
) -> dict[str, Any]:
    """``cv_results_``, from arrays of Cs × gammas × folds."""
    params = [{"C": C, "gamma": g} for C in Cs for g in gammas] or [{"C": C} for C in Cs]
    scores, seconds = scores.reshape(len(params), -1), seconds.reshape(len(params), -1)
    mean = scores.mean(axis=1)
    if np.isnan(mean).all():
        raise ValueError("every point of the grid has a score of NaN in some fold")
    loss = np.where(np.isnan(mean), np.inf, -mean)
    return {
        "mean_fit_time": seconds.mean(axis=1),
        "std_fit_time": seconds.std(axis=1),
        **{f"param_{name}": _array([point[name] for point in params]) for name in params[0]},
        "params": params,
        **{f"split{fold}_test_score": column for fold, column in enumerate(scores.T.copy())},
        "mean_test_score": mean,
        "std_test_score": scores.std(axis=1),
        "rank_test_score": (np.searchsorted(np.sort(loss), loss) + 1).astype(np.int32),
    }


def _report_edges(chosen: dict[str, Any], axes: dict[str, list[Any]]) -> list[str]:
    ends = {}
    for name, value in chosen.items():
        tried = sorted({point for point in axes[name] if not isinstance(point, str)})
        if len(tried) > 1 and value in (tried[0], tried[-1]):
            ends[name] = f"{name}={value:g} is the {'least' if value == tried[0] else 'greatest'}"
    if ends:
        warn(
            f"The best point lies on the edge of the grid: {' and '.join(ends.values())} value "
            "tried. A wider grid may score better.",
            UserWarning,
        )
    return list(ends)
