"""A polynomial in Newton's form, as src/fit/polynomial/model.pxd describes it."""

import functools
import itertools
import math
from typing import Any

import numpy as np

from polysep._core.bindings import polynomial
from polysep._core.bindings.polynomial import MAX_DEGREE, MAX_TERMS
from polysep._parameters import check_integer
from polysep._threads import thread_count

# The nodes, the scales, and the coefficients over what rounding took from them.
type Curve = tuple[np.ndarray, np.ndarray, np.ndarray]

# Items in a table of terms that is not worth counting the cores for.
_FEW_TO_FIT, _FEW_TO_EVALUATE = 5000, 50_000


def count_terms(columns: int, degree: int) -> int:
    return math.comb(columns + degree, degree)


def check_degree(degree: Any, columns: int) -> int:
    degree = check_integer("degree", degree, 0, MAX_DEGREE)
    if (terms := count_terms(columns, degree)) > MAX_TERMS:
        raise ValueError(
            f"a polynomial of degree {degree} in {columns} columns has {terms:,} terms, and the "
            f"limit is {MAX_TERMS:,}: lower the degree, or use fewer columns or an SVM"
        )
    return degree


def empty_curve(columns: int, degree: int) -> Curve:
    factors = (columns, degree)
    return np.empty(factors), np.empty(factors), np.empty((2, count_terms(columns, degree)))


def threads_for(table: np.ndarray, curve: Curve, n_jobs: int | None, few: int = _FEW_TO_FIT) -> int:
    if n_jobs is None and len(table) * curve[2].shape[1] < few:
        return 1
    return thread_count(n_jobs)


def evaluate(curve: Curve, table: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
    """f(x) for each row, or y − f(x) if the table has y as one more column."""
    out = np.empty(len(table))
    threads = threads_for(table, curve, n_jobs, _FEW_TO_EVALUATE)
    if polynomial.evaluate(curve, table, out, threads) != "ok":
        row = np.argmin(np.isfinite(out))
        raise ValueError(f"row {row} is so far from the training data that the curve overflows")
    return out


def expand(curve: Curve, origin: np.ndarray | None = None) -> np.ndarray | None:
    """The coefficients of the powers of x − origin, or None if they are not finite."""
    coef = np.empty(curve[2].shape[1])
    return coef if polynomial.expand(curve, origin, coef) == "ok" else None


def is_near_expansion(coef: np.ndarray, curve: Curve) -> bool:
    """A model from another machine may have been rounded differently."""
    nodes, scales, coefficients = curve
    expected, uncancelled = expand(curve), expand((-abs(nodes), abs(scales), abs(coefficients)))
    if expected is None or uncancelled is None:
        return False
    return bool((abs(coef - expected) <= 1e-14 * uncancelled).all())


@functools.lru_cache(maxsize=4)
def list_powers(columns: int, degree: int) -> np.ndarray:
    factors = itertools.chain.from_iterable(
        itertools.combinations_with_replacement(range(columns), total)
        for total in range(degree + 1)
    )
    powers = np.array([np.bincount(np.array(term, int), minlength=columns) for term in factors])
    powers.flags.writeable = False
    return powers
