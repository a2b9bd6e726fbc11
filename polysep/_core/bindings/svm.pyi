from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Indices = NDArray[np.intp]
type _Kernel = tuple[str, int, float, float]  # name, degree, gamma, coef0
# rows, target, bound, split, feasible start, tol -> multipliers, iterations, status, residuals.
# Without residuals the answer is certified on X; with them X is not read.
type _DualSolver = Callable[
    [_Indices, _Floats, _Floats, bool, _Floats, float], tuple[_Floats, int, str, _Floats | None]
]

class Fitted(NamedTuple):
    status: str
    support: _Indices
    n_support: _Indices
    dual_coef: _Floats
    intercept: _Floats
    coef: _Floats | None
    objective: _Floats
    gap: _Floats
    violation: _Floats
    margin: _Floats
    iterations: _Indices
    solvers: list[str]

def fit_svm(
    X: Any,
    y: _Floats | None,
    weight: _Floats | None,
    *,
    formulation: str,
    classes: int,
    kernel: _Kernel,
    C: float,
    nu: float,
    epsilon: float,
    tol: float,
    max_iter: int,
    cache_size: float,
    shrinking: bool,
    solver: str | _DualSolver,
    threads: int,
    on_progress: Callable[[str, int, float], object] | None = None,
    start: tuple[_Indices, _Floats] | None = None,
) -> Fitted: ...
def scale_gamma(X: Any, weight: _Floats | None, threads: int) -> float: ...
def appetite(X: Any, kernel: tuple[str, int, float, float]) -> dict[str, Any]: ...
def certify_dual(
    target: _Floats, bound: _Floats, split: bool, beta: _Floats, residual: _Floats
) -> dict[str, Any]: ...

class Predictor:
    def __init__(
        self,
        vectors: Any,
        support: _Indices,
        n_support: _Indices,
        dual_coef: _Floats,
        intercept: _Floats,
        coef: _Floats | None,
        kernel: _Kernel,
    ) -> None: ...
    def decide(self, X: Any, threads: int) -> _Floats: ...
    def vote(self, X: Any, threads: int) -> _Indices: ...
