"""What the polynomial estimators share: their settings, and the fitted polynomial."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from polysep._core.bindings.polynomial import expands_to
from polysep._errors import warn
from polysep._estimator import Estimator
from polysep._parameters import check_choice, check_flag, check_integer, check_number
from polysep._polynomial.curve import (
    Curve,
    check_degree,
    count_terms,
    expand,
    is_near_expansion,
    list_powers,
)

type Plan = tuple[float, int, np.ndarray | None] | None  # a descent's rate, steps and history

MAX_HISTORY = 10**8


def check_outcome(outcome: dict[str, Any], plan: Plan) -> None:
    status = outcome["status"]
    if plan is not None:
        diverged = f"the descent diverged at learning_rate={plan[0]:g}"
        advice = "lower learning_rate, or use solver='exact'"
        if status == "diverged":
            raise ValueError(f"{diverged}: {advice}")
        if status == "ok" and outcome["loss"] > 1.1 * outcome["first_loss"] > 0:
            rise = f"from {outcome['first_loss']:.3g} to {outcome['loss']:.3g}"
            warn(f"{diverged}, taking the loss {rise}: {advice}")
    if status in ("stalled", "iteration_limit"):
        warn("rounding stopped the solver short of the optimum: try a lower degree")
    elif status != "ok":
        raise ValueError("the fit overflows float64: rescale the columns, the weights or margin")


class PolynomialModel(Estimator):
    """Predictions come from the curve in Newton's form, of which ``coef_`` is the expansion."""

    _y_columns = 0  # how many of the input's columns are not x

    solver: str
    learning_rate: float
    max_iter: int
    keep_history: bool

    coef_: np.ndarray
    degree_: int
    nodes_: np.ndarray
    scales_: np.ndarray
    basis_coef_: np.ndarray
    range_: np.ndarray
    resolution_: float  # how far the printed curve may stray from the fitted one

    @property
    def powers_(self) -> np.ndarray:
        """For each item of ``coef_``, the power of each column."""
        return list_powers(*self._check_state()[0].shape)

    def equation(self, latex: bool = False, names: Sequence[str] | None = None) -> str:
        """The curve in the data's units. ``names`` are those of the x columns and then of y."""
        from polysep._polynomial.equation import write_equation

        curve = self._check_state()
        columns = len(self.nodes_)
        if names is None:
            names = ["x"] if columns == 1 else [f"x{column + 1}" for column in range(columns)]
            names = [*getattr(self, "feature_names_in_", names), "y"][: columns + 1]
        if isinstance(names, str) or len(names) != columns + 1:
            raise ValueError(f"names must list {columns} x column(s) and then y; got {names!r}")
        return write_equation(
            curve, self.powers_, self.range_, self.resolution_, list(map(str, names)), latex
        )

    def _plan(self) -> Plan:
        """The descent's settings, or None for the exact solver."""
        solver = check_choice("solver", self.solver, ("exact", "gd"))
        rate = check_number("learning_rate", self.learning_rate, 0)
        keeps = check_flag("keep_history", self.keep_history) and solver == "gd"
        steps = check_integer("max_iter", self.max_iter, 1, MAX_HISTORY if keeps else 2**63 - 1)
        return (rate, steps, np.empty(steps + 1) if keeps else None) if solver == "gd" else None

    def _adopt(self, curve: Curve, limits: np.ndarray, outcome: dict[str, Any], plan: Plan) -> None:
        check_outcome(outcome, plan)
        self._set_curve(curve)
        self.range_, self.loss_, self.n_iter_ = limits, outcome["loss"], outcome["iterations"]
        self.resolution_ = 1e-6 * (limits.item(1, -1) - limits.item(0, -1))
        self.__dict__.pop("loss_history_", None)
        if plan is not None and plan[2] is not None:
            self.loss_history_ = plan[2][: self.n_iter_ + 1].copy()

    def _set_curve(self, curve: Curve) -> None:
        coef = expand(curve)
        if coef is None:
            raise ValueError("the coefficients overflow float64 in these units: rescale x or y")
        self.nodes_, self.scales_, self.basis_coef_ = curve
        self.coef_, self.degree_ = coef, self.nodes_.shape[1]

    def _curve(self) -> Curve:
        """``_check_state``, but quick if the curve is just as a fit leaves it."""
        try:
            curve = self.nodes_, self.scales_, self.basis_coef_
            shape = self.n_features_in_ - self._y_columns, self.degree_
            if self.nodes_.shape == self.scales_.shape == shape and expands_to(curve, self.coef_):
                return curve
        except AttributeError, BufferError, TypeError, ValueError:
            pass
        return self._check_state()

    def _check_state(self) -> Curve:
        """The curve, once the fitted attributes are known to agree with each other."""
        self._check_fitted()
        columns = check_integer("n_features_in_", self.n_features_in_, 1 + self._y_columns)
        columns -= self._y_columns
        degree = check_degree(getattr(self, "degree_", None), columns)
        terms = count_terms(columns, degree)
        curve = (
            self._array("nodes_", (columns, degree)),
            self._array("scales_", (columns, degree)),
            self._array("basis_coef_", (2, terms)),
        )
        self._array("range_", (2, columns + 1))
        if not is_near_expansion(self._array("coef_", (terms,)), curve):
            raise ValueError("coef_ does not match the fitted curve; it cannot be set by hand")
        return curve

    def _array(self, name: str, shape: tuple[int, ...]) -> np.ndarray:
        array = getattr(self, name, None)
        if not isinstance(array, np.ndarray) or array.shape != shape or array.dtype != np.float64:
            raise ValueError(f"{name} must be a float64 array of shape {shape}, as fit leaves it")
        return array if array.flags.carray else array.copy()
