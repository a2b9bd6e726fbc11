"""Fits large enough to use working sets, levels, kept rows and the float32 search."""

import numpy as np
import pytest
import scipy.sparse
import sklearn.svm
from hypothesis import given, settings
from hypothesis import strategies as st
from optimality import assert_agrees_with_libsvm, assert_optimal, dense
from sklearn.metrics.pairwise import rbf_kernel

import polysep
from polysep import SVC

pytestmark = pytest.mark.kernels


def noisy(rng, rows, columns, density=1.0, noise=0.3, classes=2):
    X = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < density)
    score = X @ rng.normal(size=columns)
    score = np.sin(1.5 * score / score.std()) + noise * rng.normal(size=rows)
    y = np.digitize(score, np.quantile(score, np.arange(1, classes) / classes))
    return scipy.sparse.csr_array(X) if density < 1 else X, y


SHAPES = {
    "narrow": (2500, 4, 1.0),
    "kept rows": (1700, 60, 1.0),
    "batched blocks": (900, 150, 1.0),
    "sparse panels": (1700, 120, 0.1),
    "inverted": (1000, 3000, 0.015),
    "slabs of columns": (70, 2500, 1.0),
}


@pytest.mark.parametrize("cache_size", [200, 8, 1, 0.01])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_way_of_reaching_the_kernel(rng, shape, cache_size):
    X, y = noisy(rng, *SHAPES[shape])
    gamma = 1 / (SHAPES[shape][1] * SHAPES[shape][2])
    model = SVC(C=3, gamma=gamma, cache_size=cache_size).fit(X, y)
    assert model.solver_ == "smo"
    assert_optimal(model, X, y)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 1000),
    kernel=st.sampled_from(["rbf", "poly", "linear", "sigmoid"]),
    C=st.sampled_from([1e-3, 1.0, 30.0]),
    gamma=st.sampled_from([1e-5, 0.05, 0.3]),
    tol=st.sampled_from([1e-3, 1e-8]),
    shrinking=st.booleans(),
)
def test_every_fit_meets_tol(seed, kernel, C, gamma, tol, shrinking):
    rng = np.random.default_rng(seed)
    X, y = noisy(rng, 1600, 3)
    weight = rng.choice([0.5, 1, 2], len(y))
    model = SVC(C=C, kernel=kernel, gamma=gamma, degree=2, coef0=0.5, tol=tol, shrinking=shrinking)
    model.set_params(solver="auto" if C > 1 else "smo").fit(X, y, sample_weight=weight)
    assert_optimal(model, X, y, weight)


@pytest.mark.parametrize("gamma", [0.3, 30.0])
def test_outliers_and_far_clusters(rng, gamma):
    X, y = noisy(rng, 1700, 3)
    X[::3, 0] += 300
    X[:5] *= 1e3
    model = SVC(C=10, gamma=gamma).fit(X, y)
    K = np.exp(-gamma * ((X[:, None] - model.support_vectors_) ** 2).sum(axis=2))
    margins = (2 * y - 1) * (K @ model.dual_coef_[0] + model.intercept_)
    assert np.delete(margins, model.support_).min() >= 1 - model.tol
    assert margins[model.support_].max() <= 1 + model.tol


@pytest.mark.parametrize("name", ["NuSVC", "SVR", "NuSVR", "OneClassSVM"])
@pytest.mark.parametrize("columns", [3, 60])
def test_the_other_formulations(rng, name, columns):
    X, y = noisy(rng, 1700 if name in ("NuSVC", "OneClassSVM") else 900, columns)
    y = y + 0.1 * X[:, 0] if name.endswith("R") else y
    ours, theirs = (getattr(module, name)(tol=1e-5) for module in (polysep, sklearn.svm))
    assert_agrees_with_libsvm(ours, theirs, X, y)


@pytest.mark.parametrize(
    ("rows", "columns", "classes"), [(600, 40, 20), (2400, 5, 3), (900, 9, 11)]
)
def test_many_classes(rng, rows, columns, classes):
    X, y = noisy(rng, rows, columns, classes=classes)
    ours, theirs = (
        kind(tol=1e-5, decision_function_shape="ovo") for kind in (SVC, sklearn.svm.SVC)
    )
    assert_agrees_with_libsvm(ours, theirs, X, y)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("classes", [2, 4])
def test_threads_change_no_bit(rng, shape, classes):
    X, y = noisy(rng, *SHAPES[shape], classes=classes)
    alone, shared = (SVC(n_jobs=threads, cache_size=5).fit(X, y) for threads in (1, 3))
    np.testing.assert_array_equal(alone.decision_function(X), shared.decision_function(X))


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("shape", [(400, 5, 1.0), (300, 120, 0.1), (200, 3000, 0.015)])
def test_a_row_scores_alike_alone_and_in_a_batch(rng, shape, classes):
    X, y = noisy(rng, *shape, classes=classes)
    model = SVC(decision_function_shape="ovo").fit(X, y)
    rows = [model.decision_function(X[[i]])[0] for i in range(13)]
    np.testing.assert_array_equal(rows, model.decision_function(X)[:13])


def test_one_hot_rows_are_the_same_dense_or_sparse(rng):
    X, y = noisy(rng, 700, 120, density=0.1)
    dense, sparse = SVC(gamma=0.1).fit(X.toarray(), y), SVC(gamma=0.1).fit(X, y)
    np.testing.assert_array_equal(dense.dual_coef_, sparse.dual_coef_.toarray())
    np.testing.assert_array_equal(dense.decision_function(X.toarray()), sparse.decision_function(X))


def test_repeated_rows_share_a_multiplier_within_their_bounds(rng):
    X, y = noisy(rng, 3000, 2)
    X = X.round(1)
    model = SVC(C=2, gamma=1.0).fit(X, y)
    assert_optimal(model, X, y)


def test_a_stalled_search_is_taken_over(rng):
    X, y = noisy(rng, 400, 1, noise=1.0)
    model = SVC(C=1e6, gamma=0.1).fit(X, y)
    assert model.solver_ == "interior"
    assert model.kkt_violation_ <= model.tol


def test_a_row_with_both_labels_is_found_among_many(rng):
    X, y = noisy(rng, 20_000, 30)
    X[777], y[777] = X[5], 1 - y[5]
    with pytest.raises(polysep.NotSeparableError) as caught:
        SVC(C=np.inf).fit(X, y)
    assert caught.value.rows == [5, 777]


@pytest.mark.parametrize("shape", [(600, 3, 1.0), (300, 200, 1.0), (300, 120, 0.1)])
def test_labels_are_the_signs_of_float64_values_even_on_the_boundary(rng, shape):
    X, y = noisy(rng, *shape)
    model = SVC().fit(X, y)
    values, X = model.decision_function(X), dense(X)
    below, above = X[values < 0][:80], X[values > 0][:80]
    for _ in range(33):  # bisect to far below float32's resolution
        middle = (below + above) / 2
        is_above = model.decision_function(middle)[:, None] > 0
        below, above = np.where(is_above, below, middle), np.where(is_above, middle, above)
    np.testing.assert_array_equal(model.predict(below), 0)
    np.testing.assert_array_equal(model.predict(above), 1)
    np.testing.assert_array_equal(model.predict(X), values > 0)


@pytest.mark.parametrize("shape", SHAPES)
def test_rows_left_out_of_the_float64_check_change_no_figure(rng, shape):
    X, y = noisy(rng, *SHAPES[shape], noise=0.05)
    model = SVC(C=2, gamma=0.5 / (SHAPES[shape][1] * SHAPES[shape][2])).fit(X, y)
    sign, alpha = 2 * y - 1, np.zeros(len(y))
    alpha[model.support_] = np.abs(dense(model.dual_coef_)[0])
    values = rbf_kernel(X, gamma=model.gamma) @ (sign * alpha)
    residual = sign - values
    highest = residual[np.where(sign > 0, alpha < 2, alpha > 0)].max()
    lowest = residual[np.where(sign > 0, alpha > 0, alpha < 2)].min()
    assert model.kkt_violation_ == pytest.approx(highest - lowest, abs=1e-11)
    hinges = np.maximum(0, 1 - sign * (values + model.intercept_))
    gap = (sign * alpha) @ values + 2 * hinges.sum() - alpha.sum()
    assert model.duality_gap_ == pytest.approx(gap, abs=1e-8)


@pytest.mark.parametrize("name", ["SVC", "NuSVC"])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_fit_cut_short_warns_and_is_finite(rng, name, kernel):
    X, y = noisy(rng, 200, 3)
    with pytest.warns(polysep.ConvergenceWarning, match="max_iter=1"):
        model = getattr(polysep, name)(kernel=kernel, max_iter=1).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("solver", ["auto", "smo"])
@pytest.mark.parametrize("shape", [(30, 100, 1.0), (150, 200, 1.0), (300, 8, 1.0), (40, 90, 0.1)])
def test_a_timestamp_column_changes_no_linear_model(rng, shape, solver, form):
    X, y = noisy(rng, *shape, classes=3)
    X = dense(X)
    shifted = X + 1e9 * np.eye(1, X.shape[1])
    model = SVC(kernel="linear", solver=solver, tol=1e-5, decision_function_shape="ovo")
    expected = model.fit(X, y).decision_function(X)
    found = model.fit(form(shifted), y).decision_function(form(shifted))
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.filterwarnings("ignore::polysep.ConvergenceWarning")
def test_a_small_nu_is_solved_again_after_a_takeover(rng):
    X, y = noisy(rng, 150, 2, noise=1.0)
    X[0] *= 30
    model = polysep.NuSVC(nu=0.05).fit(X, y)
    assert model.score(X, y) > 0.6


@pytest.mark.parametrize("shape", [(500, 5, 1.0), (300, 120, 0.1), (200, 3000, 0.015)])
def test_a_lone_row_among_many_classes(rng, shape):
    X, y = noisy(rng, *shape, classes=12)
    model = SVC(decision_function_shape="ovo").fit(X, y)
    rows = [model.decision_function(X[[i]])[0] for i in range(5)]
    np.testing.assert_allclose(rows, model.decision_function(X)[:5], atol=1e-12)
