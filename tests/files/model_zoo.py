"""Small fitted models of every kind, each with rows to predict."""

import functools
import warnings

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

import polysep as ps

METHODS = ("predict", "decision_function", "predict_proba")
AWKWARD = np.array(['say "no" */ ??/', "größe\n\\", "$p_x %s", "=1+1"])

_rng = np.random.default_rng(0)
X, NEW = _rng.normal(size=(2, 90, 4))
TWO = (X[:, 0] ** 2 + X[:, 3] + _rng.normal(size=90) / 2 > 1).astype(int)
FOUR = (X[:, 0] > 0) + 2 * (X[:, 1] + _rng.normal(size=90) > 0)
TARGET = np.sin(X[:, 0]) + X[:, 1]
_kept = _rng.random((2, 90, 30)) < 0.12
_wide = _rng.normal(size=(2, 90, 30)) * _kept
TABLES = {
    "plain": (X, NEW),
    "single": (X.astype(np.float32), NEW),
    "offset": (X + 1e9, NEW + 1e9),
    "units": tuple(rows * [1e-3, 1, 50, 1e4] + [0, 7, 1e6, -3] for rows in (X, NEW)),
    "clusters": tuple(rows + 1e8 * (np.arange(90) % 2)[:, None] for rows in (X, NEW)),
    "pair": (X[:, [0, 3]], NEW[:, [0, 3]]),
    "tiny pair": (X[:, [0, 3]] * 1e-50, NEW[:, [0, 3]] * 1e-50),
    "far pair": (X[:, [0, 3]] + 1e9, NEW[:, [0, 3]] + 1e9),
    "far column": (X[:, :1] + 1e9, NEW[:, :1] + 1e9),
    "frame": tuple(pd.DataFrame(rows, columns=AWKWARD) for rows in (X, NEW)),
    "sparse": tuple(map(csr_matrix, _wide)),
    "mixed": (csr_matrix(np.c_[_wide[0], X + 1e3]), csr_matrix(np.c_[_wide[1], NEW + 1e3])),
    "gram": (X @ X.T, NEW @ X.T),
}

# name: (unfitted model, table, targets)
RECIPES = {
    "rbf": (lambda: ps.SVC(), "plain", TWO),
    "rbf, float32": (lambda: ps.SVC(class_weight={0: 2, 1: 1}), "single", TWO == 1),
    "rbf, offset": (lambda: ps.SVC(gamma=0.5, probability=True), "offset", TWO - 0.5),
    "rbf, far clusters": (lambda: ps.SVC(gamma=0.5), "clusters", TWO),
    "hard margin": (lambda: ps.SVC(C=np.inf, gamma=2), "plain", TWO),
    "votes": (lambda: ps.SVC(kernel="poly", coef0=1, C=30), "plain", FOUR * 3 - 4),
    "ovo": (
        lambda: ps.NuSVC(kernel="sigmoid", gamma=0.05, decision_function_shape="ovo"),
        "plain",
        FOUR,
    ),
    "break ties": (lambda: ps.SVC(kernel="poly", C=30, break_ties=True), "plain", FOUR),
    "text": (lambda: ps.SVC(probability=True), "frame", AWKWARD[FOUR]),
    "linear": (lambda: ps.SVC(kernel="linear"), "plain", AWKWARD[FOUR].astype(object)),
    "linear, offset": (lambda: ps.SVC(kernel="linear"), "offset", FOUR),
    "linear, sparse": (lambda: ps.SVC(kernel="linear"), "sparse", TWO),
    "sparse": (lambda: ps.SVC(), "sparse", FOUR),
    "sparse poly": (lambda: ps.SVR(kernel="poly", degree=2, coef0=1), "sparse", TARGET),
    "mixed": (lambda: ps.NuSVC(gamma=0.1), "mixed", TWO),
    "precomputed": (lambda: ps.SVC(kernel="precomputed"), "gram", FOUR),
    "svr": (lambda: ps.SVR(), "plain", TARGET),
    "svr, no vectors": (lambda: ps.SVR(epsilon=99), "plain", TARGET),
    "nu svr": (lambda: ps.NuSVR(kernel="linear"), "plain", TARGET),
    "one class": (lambda: ps.OneClassSVM(nu=0.3), "plain", None),
    "search": (lambda: ps.SVCCV([1, 4], [0.1, 0.5], cv=3), "frame", TWO),
    "scaled": (lambda: ps.Standardized(ps.SVC(probability=True)), "units", AWKWARD[FOUR]),
    "scaled column": (lambda: ps.Standardized(ps.SVR(gamma=1 + 1e-9)), "far column", TARGET),
    "scaled, sparse": (lambda: ps.Standardized(ps.SVR()), "mixed", TARGET),
    "scaled search": (lambda: ps.Standardized(ps.SVCCV([1, 4], kernel="linear")), "units", TWO),
}
SVMS = list(RECIPES)
RECIPES |= {
    "boundary": (lambda: ps.PolynomialBoundary(), "pair", AWKWARD[TWO]),
    "boundary, offset": (lambda: ps.PolynomialBoundary(4), "far pair", 1 - TWO),
    "boundary, tiny": (lambda: ps.PolynomialBoundary(3), "tiny pair", TWO),
    "boundary, flat": (lambda: ps.PolynomialBoundary(0), "pair", TWO),
    "boundary, descent": (lambda: ps.PolynomialBoundary(solver="gd", max_iter=50), "pair", TWO),
    "surface": (lambda: ps.PolynomialBoundary(), "frame", TWO),
    "regression": (lambda: ps.PolynomialRegression(6), "far column", TARGET),
}


@functools.cache
def fitted(name):
    """A model, which must not be changed, and rows that it has not seen."""
    make, table, y = RECIPES[name]
    train, new = TABLES[table]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The best point lies on the edge")
        return make().fit(train, y), new


def answers(model, rows):
    return {name: getattr(model, name)(rows) for name in METHODS if hasattr(model, name)}


def as_array(rows):
    return np.ascontiguousarray(rows.toarray() if hasattr(rows, "toarray") else rows, np.float64)
