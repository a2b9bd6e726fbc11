"""A checked training problem, its solution by the compiled core, and what can go wrong."""

from typing import Any

import numpy as np

from polysep._core.bindings.svm import Fitted, appetite, fit_svm, scale_gamma
from polysep._errors import NotSeparableError, warn
from polysep._svm.called import CalledMatrix
from polysep._svm.narrow import narrowed, used_columns

type Kernel = tuple[str, int, float, float]  # name, degree, gamma, coef0

PRECOMPUTED: Kernel = "precomputed", 0, 0.0, 0.0
WITH_MODEL = ("ok", "iteration_limit", "stalled")
_ROWS_SHOWN = 12
_NO_MARGIN = "nu={:g} leaves no margin, because the classes overlap by more than that share of rows"


class Problem:
    """Rows, targets, weights, and the keyword arguments of ``fit_svm`` as ``settings``."""

    def __init__(
        self, X: Any, y: np.ndarray | None, weight: np.ndarray | None, settings: dict[str, Any]
    ) -> None:
        self.X, self.y, self.weight, self.settings = X, y, weight, settings

    def changed(self, weight: np.ndarray | None, **settings: Any) -> Problem:
        """The same rows under other weights and settings."""
        return Problem(self.X, self.y, weight, self.settings | settings)

    def attempt(self, start: tuple[np.ndarray, np.ndarray] | None = None) -> Fitted:
        """Solve, and leave the status to the caller."""
        X, settings = self.X, self.settings
        used = used_columns(X)
        if used is not None:
            narrow = Problem(narrowed(X, used), self.y, self.weight, settings)
            return narrow.attempt(start)._replace(coef=None)
        is_called = isinstance(X, CalledMatrix)
        by_blocks = is_called and settings["solver"] in ("auto", "smo")
        if by_blocks or settings["solver"] == "osqp":
            from polysep._osqp import dual_solver

            settings = settings | {"solver": dual_solver(X, settings, is_called)}
        if is_called:
            X = np.broadcast_to(0.0, X.shape)  # only its shape is read
        fitted = fit_svm(X, self.y, self.weight, start=start, **settings)
        if by_blocks and fitted.status in WITH_MODEL:
            return fitted._replace(solvers=["smo"] * len(fitted.solvers))
        return fitted

    def solve(self, start: tuple[np.ndarray, np.ndarray] | None = None) -> Fitted:
        """Solve, with an error if there is no model and a warning if it misses ``tol``."""
        fitted = self.attempt(start)
        if fitted.status == "degenerate":
            fitted = self._raise_nu() or fitted
        if fitted.status != "ok":
            self.complain(fitted)
        return fitted

    def _raise_nu(self) -> Fitted | None:
        """Below some nu the optimum is w = 0, which is no classifier; one just above it is."""
        asked, most = self.settings["nu"], self.largest_nu()
        for share in (1 / 32, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1 - 1e-9):
            nu = asked + share * (most - asked)
            fitted = self.changed(self.weight, nu=nu).attempt()
            if fitted.status in WITH_MODEL:
                warn(f"{_NO_MARGIN.format(asked)}, so nu={nu:.4g} was used instead.")
                self.settings["nu"] = nu
                return fitted
        return None

    def complain(self, fitted: Fitted) -> None:
        if fitted.status not in WITH_MODEL:
            raise self._error(fitted)
        cause = (
            f"Solver terminated early (max_iter={self.settings['max_iter']})"
            if fitted.status == "iteration_limit"
            else "Rounding errors stopped the solver"
        )
        warn(
            f"{cause} at a KKT violation of {fitted.violation.max():.3g}, with "
            f"tol={self.settings['tol']:g}. Scaling the columns or lowering C usually helps."
        )

    def appetite(self) -> dict[str, Any]:
        """The useful bytes of cache as "memory", and whether a fit "keeps_values" of the kernel."""
        used = used_columns(self.X)
        return appetite(self.X if used is None else narrowed(self.X, used), self.settings["kernel"])

    def largest_nu(self) -> float:
        """The limit of a classifier's nu: twice the lighter class's share of the worst pair."""
        assert self.y is not None
        totals = np.bincount(self.y.astype(np.intp), self.weight)
        return float(2 * totals.min() / (totals.min() + totals.max()))

    def _error(self, fitted: Fitted) -> ValueError:
        settings, kernel = self.settings, self.settings["kernel"][0]
        if fitted.status == "not_separable":
            return _not_separable(sorted(fitted.support.tolist()), kernel, settings["classes"])
        if fitted.status == "infeasible" and settings["classes"]:
            return ValueError(
                f"specified nu is infeasible: nu={settings['nu']:g}, but the sizes of these "
                f"classes allow at most {self.largest_nu():.6g}"
            )
        may_be_indefinite = kernel in ("sigmoid", "precomputed") or settings["kernel"][3] < 0
        if fitted.status == "overflowed" and settings["C"] == np.inf and may_be_indefinite:
            return ValueError(
                f"C=inf needs a positive semidefinite kernel, but with this {kernel} kernel the "
                "dual grows without end. Use a finite C."
            )
        reasons = {
            "degenerate": f"{_NO_MARGIN.format(settings['nu'])}, and no larger nu does either. "
            "Scale the columns, or try another kernel or gamma",
            "overflowed": "The kernel values or the coefficients are not finite in float64; "
            "scale the columns, or lower gamma, degree or C",
            "unsupported": f"solver={settings['solver']!r} cannot fit this problem with the "
            f"{kernel} kernel; solver='auto' can",
        }
        return ValueError(reasons.get(fitted.status, f"the fit ended as {fitted.status}"))


def _not_separable(rows: list[int], kernel: str, classes: int) -> NotSeparableError:
    shown = ", ".join(map(str, rows[:_ROWS_SHOWN]))
    more = f" and {len(rows) - _ROWS_SHOWN} more" if len(rows) > _ROWS_SHOWN else ""
    goal = "separates the classes" if classes else "stays within epsilon of the targets"
    return NotSeparableError(
        f"With the {kernel} kernel no function {goal} in float64, as C=inf demands: "
        f"rows {shown}{more} prove it. Use a finite C.",
        rows,
    )


def resolve_gamma(gamma: str | float, X: Any, weight: np.ndarray | None, threads: int) -> float:
    if gamma == "scale":
        return scale_gamma(X, weight, threads)
    return 1 / X.shape[1] if isinstance(gamma, str) else gamma


def print_progress(stage: str, iterations: int, error: float) -> None:
    print(f"[polysep] {stage}: iteration {iterations}, error {error:.3g}", flush=True)
