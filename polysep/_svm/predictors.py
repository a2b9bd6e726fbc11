"""Compiled predictors, also for rows that must be prepared before compiled code can read them."""

from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

import numpy as np

from polysep._checks import dense
from polysep._core.bindings.svm import Predictor
from polysep._svm.called import CalledMatrix
from polysep._svm.narrow import narrowed, used_columns
from polysep._svm.problem import Kernel

# support, n_support, dual_coef, intercept and coef, with the compiled core's signs
type Layout = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]
_SPARE_WEIGHTS = 4_000_000


class Adapted:
    """Predicts ``X`` through ``parts(X)``: predictors, each with the next rows in its own form."""

    def __init__(self, parts: Callable[[Any], Iterable[tuple[Predictor, Any]]]) -> None:
        self.parts = parts

    def decide(self, X: Any, threads: int) -> np.ndarray:
        return np.concatenate([each.decide(rows, threads) for each, rows in self.parts(X)])

    def vote(self, X: Any, threads: int) -> np.ndarray:
        return np.concatenate([each.vote(rows, threads) for each, rows in self.parts(X)])


type AnyPredictor = Predictor | Adapted


def make_predictor(vectors: Any, layout: Layout, kernel: Kernel, is_called: bool) -> AnyPredictor:
    support, counts, dual_coef, intercept, coef = layout
    if is_called:
        whole = Predictor(vectors, *layout, kernel)
        in_strips = Predictor(vectors, np.arange(len(support)), *layout[1:], kernel)
        return Adapted(
            lambda K: (
                zip(repeat(in_strips), K.strips(support))
                if isinstance(K, CalledMatrix)
                else [(whole, K)]
            )
        )
    used = used_columns(vectors) if coef is None and kernel[0] != "precomputed" else None
    if used is None:
        return Predictor(vectors, *layout, kernel)
    vectors = narrowed(vectors, used)
    if kernel[0] == "linear" and len(intercept) * len(used) <= _SPARE_WEIGHTS + 4 * vectors.nnz:
        coef = dense(pair_weights(dual_coef, counts, vectors))
    predictor = Predictor(vectors, support, counts, dual_coef, intercept, coef, kernel)
    return Adapted(lambda X: [(predictor, narrowed(X, used))])


def pair_numbers(classes: int) -> np.ndarray:
    """The place of each pair of classes among the pairs, as a symmetric table."""
    each = np.arange(classes)
    first, second = np.minimum.outer(each, each), np.maximum.outer(each, each)
    return np.maximum(first * (2 * classes - first - 3) // 2 + second - 1, 0)


def pair_weights(dual_coef: Any, counts: np.ndarray, vectors: Any) -> Any:
    """Σ β x for each pair of classes, from multipliers in LIBSVM's layout."""
    from scipy.sparse import csr_array

    multipliers = np.asarray(dense(dual_coef), np.float64)
    if len(counts) <= 2:
        return csr_array(multipliers) @ vectors
    pair = pair_numbers(len(counts))
    row, vector = np.nonzero(multipliers)
    own = np.repeat(np.arange(len(counts)), counts)[vector]
    entries = multipliers[row, vector], (pair[own, row + (row >= own)], vector)
    return csr_array(entries, shape=(pair.max() + 1, multipliers.shape[1])) @ vectors
