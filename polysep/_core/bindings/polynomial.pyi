from typing import Any

from numpy import ndarray

from polysep._core.bindings.source import RowSource

type _Curve = tuple[ndarray, ndarray, ndarray]
type _Plan = tuple[float, int, ndarray | None] | None

MAX_DEGREE: int
MAX_TERMS: int

class Lender: ...

def fit_boundary(
    table: ndarray,
    classes: ndarray,
    weights: ndarray | None,
    margin: float | None,
    above: int | None,
    plan: _Plan,
    curve: _Curve,
    limits: ndarray,
    threads: int,
    source: RowSource | None = None,
) -> dict[str, Any]: ...
def fit_regression(
    table: ndarray,
    targets: ndarray,
    weights: ndarray | None,
    plan: _Plan,
    curve: _Curve,
    limits: ndarray,
    threads: int,
    source: RowSource | None = None,
) -> dict[str, Any]: ...
def evaluate(curve: _Curve, table: ndarray, out: ndarray, threads: int) -> str: ...
def expand(curve: _Curve, origin: ndarray | None, out: ndarray) -> str: ...
def expands_to(curve: _Curve, coef: ndarray) -> bool: ...
