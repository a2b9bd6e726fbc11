"""Inputs whose full kernel matrix, or whose full width, must never be held."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from polysep import SVC, SVCCV, SVR, NotSeparableError, NuSVC, NuSVR, OneClassSVM

ENTRIES = 2**13
MEGABYTES = 8 * ENTRIES / 2**20


def bounded_rbf(A, B):
    assert len(A) * len(B) <= ENTRIES
    return np.exp(-0.5 * cdist(A, B, "sqeuclidean"))


def output(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.fixture
def rows(rng):
    X = rng.normal(size=(150, 3))
    return X, np.digitize(X[:, 0] + 0.5 * rng.normal(size=150), [-0.5, 0.5])


@pytest.mark.parametrize("solver", ["auto", "osqp"])
@pytest.mark.parametrize("estimator", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
def test_a_callable_kernel_stays_within_the_cache(estimator, solver, rows, rng):
    weight = rng.integers(0, 3, 150)
    model = estimator(kernel=bounded_rbf, cache_size=MEGABYTES, tol=1e-5, solver=solver)
    built_in = estimator(gamma=0.5, tol=1e-7).fit(*rows, weight)
    model.fit(*rows, weight)
    assert_allclose(output(model, rows[0]), output(built_in, rows[0]), atol=2e-4)
    assert_allclose(model.dual_objective_, built_in.dual_objective_, rtol=1e-4)
    assert np.max(model.kkt_violation_) <= 1e-5
    assert model.solver_ == solver.replace("auto", "smo")


def test_blocks_of_a_callable_kernel_serve_probabilities_and_searches(rows):
    X, y = rows[0].tolist(), rows[1]
    called = {"kernel": bounded_rbf, "cache_size": MEGABYTES, "tol": 1e-5}
    ours = SVC(probability=True, **called).fit(X, y)
    theirs = SVC(probability=True, gamma=0.5, tol=1e-5).fit(X, y)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-3)
    for scoring in ("accuracy", "f1_macro"):
        ours = SVCCV([1], cv=3, scoring=scoring, **called).fit(X, y)
        theirs = SVCCV([1], [0.5], cv=3, scoring=scoring, tol=1e-5).fit(X, y)
        assert ours.best_score_ == theirs.best_score_


def test_blocks_of_a_callable_kernel_decide_a_hard_margin(rows):
    X, y = rows[0], rows[1] > 0
    model = SVC(C=np.inf, kernel=lambda A, B: A @ B.T, cache_size=MEGABYTES)
    assert model.fit(X, X[:, 0] > 0).score(X, X[:, 0] > 0) == 1
    with pytest.raises(NotSeparableError) as caught:
        model.fit(X, y)
    with pytest.raises(NotSeparableError):
        SVC(C=np.inf, kernel="linear").fit(X[caught.value.rows], y[caught.value.rows])


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("estimator", [SVC, SVR])
def test_empty_columns_cost_nothing(estimator, kernel, rng):
    compact = sparse.random_array((120, 400), density=0.02, format="csr", rng=rng)
    # One float for each of these columns would be 8 TB.
    places = np.sort(rng.choice(2**40, 400, replace=False))
    wide = sparse.csr_array((compact.data, places[compact.indices], compact.indptr), (120, 2**40))
    y, settings = rng.integers(3, size=60), {"kernel": kernel, "gamma": 0.3, "tol": 1e-8}
    model = pickle.loads(pickle.dumps(estimator(**settings).fit(wide[:60], y)))
    expected = estimator(**settings).fit(compact[:60].toarray(), y)
    assert_allclose(output(model, wide[60:]), output(expected, compact[60:]), atol=1e-6)
    assert_array_equal(model.support_vectors_.indices, wide[model.support_].indices)
