"""A polynomial curve between two classes."""

import copy
from typing import Any, Self

import numpy as np

from polysep._checks import as_floats, check_table, check_weights, is_dask
from polysep._estimator import Classifier, lazy_for_dask
from polysep._labels import Labels, check_classes
from polysep._parameters import check_integer, check_number, check_seed
from polysep._polynomial.base import Plan, PolynomialModel, check_outcome
from polysep._polynomial.curve import Curve, check_degree, evaluate
from polysep._polynomial.problem import Problem
from polysep._threads import thread_count


class PolynomialBoundary(PolynomialModel, Classifier):
    """The curve y = f(x) that separates two classes, where y is the last column of X.

    A row over the curve is of the upper class, and a row on or under it is of the other.

    Parameters
    ----------
    degree : the total degree of f, or "auto" for the lowest whose cross-validated accuracy is
        within a standard error of the best.
    margin : how far from the curve, in the units of y, a row must be to cost nothing. "auto" learns
        it, or means 0 in a descent.
    above : the label of the upper class, or "auto".
    solver : "exact", or "gd" for gradient descent from zero.
    learning_rate, max_iter : the descent's rate, and its greatest number of steps.
    keep_history : whether the descent leaves its losses in ``loss_history_``.
    class_weight : None, "balanced", or a dict of labels and their weights.
    n_jobs : the number of threads; None uses every core allowed.

    Attributes
    ----------
    coef_ : in the data's units, lowest power first; ``powers_`` says which term each belongs to.
    degree_, margin_, above_ : the settings that the fit used or found.
    margin_is_capped_ : whether the learned margin would have passed four standard deviations of y.
    loss_ : the mean hinge loss on the training rows, in the units of y.
    degree_scores_ : with ``degree="auto"``, each degree's accuracy and its standard error.
    classes_, n_iter_ : the sorted labels, and the steps taken.
    """

    _y_columns = 1

    def __init__(
        self,
        degree: int | str = 2,
        *,
        margin: float | str = "auto",
        above: Any = "auto",
        solver: str = "exact",
        learning_rate: float = 0.1,
        max_iter: int = 50_000,
        keep_history: bool = False,
        class_weight: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.degree = degree
        self.margin = margin
        self.above = above
        self.solver = solver
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.keep_history = keep_history
        self.class_weight = class_weight
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the rows of X and their labels. A weight counts as that many copies of its row."""
        if is_dask(X):
            from polysep._dask.polynomial import fit_boundary

            fit_boundary(self, X, y, sample_weight)
            return self
        classes, problem = self._pose(check_table(X), y, sample_weight, self.above)
        columns = problem.table.shape[1]
        scores = None
        if _is_auto(self.degree):
            from polysep._polynomial.resampling import choose_degree

            degree, scores = choose_degree(problem)
        else:
            degree = check_degree(self.degree, columns - 1)
        self._finish(X, classes, *problem.solve(degree), problem.plan)
        if scores is not None:
            self.degree_scores_ = scores
        return self

    def _finish(
        self,
        X: Any,
        classes: np.ndarray,
        curve: Curve,
        limits: np.ndarray,
        outcome: dict[str, Any],
        plan: Plan,
    ) -> None:
        self._adopt(curve, limits, outcome, plan)
        self.classes_, self.above_ = classes, classes[outcome["above"]]
        self.margin_, self.margin_is_capped_ = outcome["margin"], outcome["capped"]
        self.resolution_ = min(10 * self.resolution_, outcome["clearance"] / 2)
        self.__dict__.pop("degree_scores_", None)
        self._record_columns(X, limits.shape[1])

    def boundary(self, x: Any) -> Any:
        """f(x). With several x columns, the last axis of ``x`` runs over them."""
        curve = self._curve()
        table, shape = self._points(x)
        return evaluate(curve, table, self.n_jobs).reshape(shape)[()]

    @lazy_for_dask
    def decision_function(self, X: Any) -> np.ndarray:
        """The vertical distance from the curve, positive on the side of ``classes_[1]``."""
        heights = self._heights(X)
        if self._upper_code():
            return heights
        # A row on the curve is of the lower class, so here it must count as positive.
        return np.subtract(np.finfo(float).tiny, heights, out=heights)

    @lazy_for_dask
    def predict(self, X: Any) -> np.ndarray:
        """The label of each row."""
        is_over = self._heights(X) > 0
        return (self.classes_ if self._upper_code() else self.classes_[::-1]).take(is_over)

    def confidence_band(
        self,
        X: Any,
        y: Any,
        x: Any,
        level: float = 0.95,
        n_resamples: int = 200,
        random_state: Any = 0,
        sample_weight: Any = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper bootstrap percentiles of the curve at each ``x``.

        X, y and ``sample_weight`` are the training data. Each resample is fitted with this
        model's settings, degree and upper class. The band of a shifted curve is shifted with it.
        """
        from polysep._polynomial.resampling import bootstrap_curves

        curve = self._check_state()
        tail = (1 - check_number("level", level, 0, 1)) / 2
        count = check_integer("n_resamples", n_resamples, 2, 10**6)
        points, shape = self._points(x)
        problem = self._pose_again(X, y, sample_weight)
        curves = bootstrap_curves(problem, self.degree_, points, count, check_seed(random_state))
        refitted, _, outcome = problem.solve(self.degree_)
        check_outcome(outcome, problem.plan)
        shift = evaluate(curve, points, self.n_jobs) - evaluate(refitted, points, self.n_jobs)
        lower, upper = np.quantile(curves, [tail, 1 - tail], axis=0) + shift
        return lower.reshape(shape), upper.reshape(shape)

    def shift_to_recall(
        self, X: Any, y: Any, recall: float, label: Any = None, sample_weight: Any = None
    ) -> Self:
        """A copy whose curve is moved up or down until it finds that share of one class.

        ``label`` is the class, by default ``classes_[1]``. Of the curves that reach the recall on
        these rows, the result takes in the fewest other rows, and ``loss_`` is its loss on them.
        """
        from polysep._polynomial.recall import lift_for_recall

        nodes, scales, coefficients = self._check_state()
        recall = check_number("recall", recall, 0, 1, "(]")
        code = 1 if label is None else _code_of("label", label, self.classes_)
        problem = self._pose_again(X, y, sample_weight)
        heights = evaluate((nodes, scales, coefficients), problem.table, self.n_jobs)
        weight = check_weights(sample_weight, len(heights))
        side = 1 if code == problem.above else -1
        lift = side * lift_for_recall(side * heights, problem.codes == code, weight, recall)

        coefficients = coefficients.copy()
        coefficients[0, 0] += lift
        heights -= lift
        shortfalls = self.margin_ - np.where(problem.codes == problem.above, heights, -heights)
        shifted = copy.deepcopy(self)
        shifted._set_curve((shifted.nodes_, shifted.scales_, coefficients))
        shifted.loss_ = float(np.average(shortfalls.clip(0), weights=problem.weight))
        shifted.resolution_ = min(self.resolution_, float(abs(heights).min()) / 2)
        return shifted

    def _pose(
        self, table: np.ndarray, y: Any, sample_weight: Any, above: Any
    ) -> tuple[np.ndarray, Problem]:
        rows = len(table)
        labels = check_classes(y, rows, check_weights(sample_weight, rows), self.class_weight)
        return labels.classes, self._class_problem(table, labels, above)

    def _class_problem(self, table: np.ndarray, labels: Labels, above: Any) -> Problem:
        if len(labels.classes) > 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(labels.classes)} classes, "
                "and a boundary separates two"
            )
        if table.shape[1] < 2:
            raise ValueError("X has 1 feature(s), but a boundary needs two columns: x and then y")
        margin = (
            None if _is_auto(self.margin) else check_number("margin", self.margin, 0, ends="[)")
        )
        code = None if _is_auto(above) else _code_of("above", above, labels.classes)
        threads = None if self.n_jobs is None else thread_count(self.n_jobs)
        return Problem(table, labels.codes, labels.weight, margin, code, self._plan(), threads)

    def _pose_again(self, X: Any, y: Any, sample_weight: Any) -> Problem:
        classes, problem = self._pose(self._check_input(X), y, sample_weight, "auto")
        if classes.tolist() != self.classes_.tolist():
            raise ValueError(
                f"y holds {classes.tolist()}, not the model's {self.classes_.tolist()}"
            )
        return problem._replace(above=self._upper_code())

    def _points(self, x: Any) -> tuple[np.ndarray, tuple[int, ...]]:
        """``x`` as a table, and the shape of the curve's values there."""
        values, columns = as_floats(x, "x"), len(self.nodes_)
        shape = values.shape
        if columns > 1 or shape[1:] == (1,):
            if shape[-1:] != (columns,):
                raise ValueError(f"x must have {columns} columns; got shape {shape}")
            shape = shape[:-1]
        return check_table(values.reshape(-1, columns), name="x", min_rows=0), shape

    def _heights(self, X: Any) -> np.ndarray:
        curve = self._curve()
        self._check_sides()
        return evaluate(curve, self._check_input(X), self.n_jobs)

    def _upper_code(self) -> int:
        return _code_of("above_", getattr(self, "above_", None), self.classes_)

    def _check_state(self) -> Curve:
        curve = super()._check_state()
        self._check_sides()
        return curve

    def _check_sides(self) -> None:
        classes = getattr(self, "classes_", None)
        if not isinstance(classes, np.ndarray) or classes.shape != (2,) or classes[0] == classes[1]:
            raise ValueError(f"classes_ must be an array of two labels; got {classes!r}")
        self._upper_code()
        check_number("margin_", getattr(self, "margin_", None), 0, ends="[)")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _is_auto(setting: Any) -> bool:
    return isinstance(setting, str) and setting == "auto"


def _code_of(name: str, label: Any, classes: np.ndarray) -> int:
    labels = classes.tolist()
    value = label.item() if isinstance(label, np.generic) else label
    if isinstance(value, np.ndarray) or value not in labels:
        raise ValueError(f"{name} must be one of the classes, {labels}; got {value!r}")
    return labels.index(value)
