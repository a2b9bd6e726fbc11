"""SVC and NuSVC."""

from typing import Any, Self

import numpy as np

from polysep._checks import check_weights, is_dask
from polysep._core.bindings.pairwise import couple, rest_scores
from polysep._core.bindings.svm import Fitted
from polysep._errors import NotFittedError, compatible
from polysep._estimator import Classifier, available_if, lazy_for_dask
from polysep._labels import Labels, check_classes
from polysep._parameters import check_choice, check_flag, check_number, check_seed
from polysep._svm.base import BaseSVM, KernelChoice
from polysep._svm.model import finite_attribute, map_decisions
from polysep._svm.problem import Problem
from polysep._threads import thread_count

MOST_CLASSES = 4096  # eight million pairs


def _wants_probability(model: BaseSVC) -> bool:
    # "deprecated" is scikit-learn's default, which arrives with its get_params().
    return model.probability != "deprecated" and bool(model.probability)


_with_probability = available_if(_wants_probability, "it needs probability=True")


class BaseSVC(BaseSVM, Classifier):
    """One machine for each pair of classes."""

    class_weight: Any
    probability: bool | str
    random_state: Any
    decision_function_shape: str
    break_ties: bool

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the rows of ``X``. A weight counts as that many copies of its row."""
        if is_dask(X):
            from polysep._dask.svc import fit_svc

            fit_svc(self, X, y, sample_weight)
            return self
        table = self._check_training_table(X)
        sample_weight = check_weights(sample_weight, table.shape[0])
        labels = check_classes(y, table.shape[0], sample_weight, self.class_weight)
        problem = self._class_problem(table, labels, sample_weight)
        fitted = problem.solve(self._start(problem))
        self._finish_classes(X, problem, fitted, labels)
        return self

    def _finish_classes(self, X: Any, problem: Problem, fitted: Fitted, labels: Labels) -> None:
        if _wants_probability(self):
            from polysep._svm.probability import calibrate

            self.probA_, self.probB_ = calibrate(problem, fitted, check_seed(self.random_state))
        else:
            self.probA_, self.probB_ = np.empty(0), np.empty(0)
        self.classes_, self.class_weight_ = labels.classes, labels.class_weight
        self._finish(X, problem, fitted)

    def _class_problem(self, table: Any, labels: Labels, weight: np.ndarray | None) -> Problem:
        if len(labels.classes) > MOST_CLASSES:
            raise ValueError(
                f"y has {len(labels.classes)} classes, and a machine for each pair is only built "
                f"for up to {MOST_CLASSES}; did you mean a regression?"
            )
        check_choice("decision_function_shape", self.decision_function_shape, ("ovr", "ovo"))
        check_flag("break_ties", self.break_ties)
        if self.probability != "deprecated":
            check_flag("probability", self.probability)
        if self.class_weight is not None and labels.weight is not None and not labels.weight.all():
            # A class of weight zero is absent from gamma too.
            weight = (labels.weight > 0) * (1.0 if weight is None else weight)
        codes = labels.codes.astype(np.float64)
        return self._problem(table, codes, labels.weight, weight, len(labels.classes))

    def _class_count(self) -> int:
        count = len(self.classes_)
        if count < 2 or count != len(self.__dict__["n_support_"]):
            raise ValueError("classes_ and n_support_ must each have one entry for every class")
        return count

    def _sigmoids(self) -> tuple[np.ndarray, np.ndarray]:
        slopes, offsets = (finite_attribute(self.__dict__, name) for name in ("probA_", "probB_"))
        if slopes.shape != offsets.shape or slopes.shape not in (
            (0,),
            (len(self.__dict__["intercept_"]),),
        ):
            raise ValueError("probA_ and probB_ must each have one entry for every pair of classes")
        return slopes, offsets

    def _check_state(self) -> None:
        super()._check_state()
        self._class_count()
        self._sigmoids()

    def _vote(self, table: Any) -> np.ndarray:
        """The number of the class that wins most pairs; of equals, the first."""
        return self._predictor().vote(table, thread_count(self.n_jobs))

    @lazy_for_dask
    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes, a score that is positive for ``classes_[1]``.

        For more, a column for each class ("ovr") or for each pair of classes ("ovo").
        """
        table, predictor = self._rows_to_predict(X), self._predictor()
        classes, threads = self._class_count(), thread_count(self.n_jobs)
        if classes == 2:
            return -predictor.decide(table, threads).ravel()
        if self.decision_function_shape == "ovo":
            return predictor.decide(table, threads)
        return map_decisions(
            predictor, table, classes, threads, lambda values, _: rest_scores(values, classes)
        )

    @lazy_for_dask
    def predict(self, X: Any) -> np.ndarray:
        """The class with the most votes or, with ``probability=True``, the likeliest."""
        self._check_fitted()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        if _wants_probability(self) and len(self.probA_):
            codes = self.predict_proba(X).argmax(axis=1)
        elif self.break_ties and len(self.classes_) > 2:
            codes = self.decision_function(X).argmax(axis=1)
        else:
            self._class_count()
            codes = self._vote(self._rows_to_predict(X))
        return np.asarray(self.classes_).take(codes)

    @_with_probability
    @lazy_for_dask
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, in the order of ``classes_``."""
        table, predictor = self._rows_to_predict(X), self._predictor()
        classes, threads = self._class_count(), thread_count(self.n_jobs)
        slopes, offsets = self._sigmoids()
        if not slopes.size:
            message = "predict_proba is not available when fitted with probability=False"
            raise compatible(NotFittedError, message)

        def probabilities(values: np.ndarray, _: slice) -> np.ndarray:
            return couple(values, slopes, offsets, classes, threads)

        return map_decisions(predictor, table, classes, threads, probabilities)

    @_with_probability
    @lazy_for_dask
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of ``predict_proba``."""
        return np.log(self.predict_proba(X))


class SVC(BaseSVC):
    """A support vector classifier, with the parameters and attributes of ``sklearn.svm.SVC``.

    ``C`` is the price of a row inside the margin; ``C=inf`` is the hard margin. ``solver`` is
    "auto", "smo", "interior", "coordinate" or "osqp", and all of them solve the same problem.
    ``warm_start`` begins at the last fit, and ``n_jobs`` limits the threads.

    A fit also sets ``margin_`` (the width 2/‖w‖), ``dual_objective_``, ``duality_gap_`` and
    ``kkt_violation_``, with an entry for each pair if there are more than two classes, and
    ``solver_``.
    """

    _formulation = "c_svc"
    C: float

    def __init__(
        self,
        C: float = 1.0,
        kernel: KernelChoice = "rbf",
        *,
        class_weight: Any = None,
        probability: bool = False,
        random_state: Any = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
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
        return {"C": check_number("C", self.C, 0, ends="(]")}


class NuSVC(BaseSVC):
    """``SVC`` with ``nu`` in place of ``C``.

    At most that share of the rows lies inside the margin, and at least that share supports it.
    """

    _formulation = "nu_svc"
    nu: float

    def __init__(
        self,
        nu: float = 0.5,
        kernel: KernelChoice = "rbf",
        *,
        class_weight: Any = None,
        probability: bool = False,
        random_state: Any = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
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
