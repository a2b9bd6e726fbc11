import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from optimality import assert_agrees_with_libsvm, assert_optimal, dense
from scipy import sparse
from sklearn import svm
from sklearn.datasets import load_svmlight_file

import polysep


def documents(rng, rows=200, columns=500, density=0.04):
    X = sparse.csr_matrix(rng.random((rows, columns)) * (rng.random((rows, columns)) < density))
    score = X @ rng.normal(size=columns) + 0.5 * rng.normal(size=rows)
    return X, score, score > np.quantile(score, 0.7)


def fit(X, y, weight=None, **parameters):
    model = polysep.SVC(kernel="linear", solver="coordinate", **parameters)
    model.fit(X, y, sample_weight=weight)
    assert model.solver_ == "coordinate"
    return model


@pytest.mark.kernels
@pytest.mark.parametrize("columns", [1, 2, 7, 15, 16, 17, 33, 100])
@pytest.mark.parametrize(
    "form", [sparse.csr_matrix, np.asfortranarray, lambda X: X.astype(np.float32)]
)
def test_every_width_and_form_is_solved(rng, columns, form):
    X, _, y = documents(rng, 60, columns, density=0.6)
    X = form(X.toarray())
    model = fit(X, y, tol=1e-8)
    assert_optimal(model, X, y)
    w = dense(model.dual_coef_) @ dense(X)[model.support_]
    np.testing.assert_allclose(dense(model.coef_), w, atol=1e-10)


@given(
    seed=st.integers(0, 2**32),
    rows=st.integers(4, 150),
    columns=st.integers(1, 300),
    density=st.sampled_from([0.005, 0.05, 0.5]),
    C=st.sampled_from([1e-7, 1e-3, 0.1, 1, 30]),
)
def test_weighted_problems_meet_the_kkt_conditions(seed, rows, columns, density, C):
    rng = np.random.default_rng(seed)
    X, _, y = documents(rng, rows, columns, density)
    weight = rng.choice([0.25, 1, 4], rows)
    assert_optimal(fit(X, y, weight, C=C), X, y, weight)


@pytest.mark.parametrize("form", [sparse.csr_matrix, dense])
@pytest.mark.parametrize("name", ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"])
def test_every_formulation_agrees_with_libsvm(rng, name, form):
    X, score, y = documents(rng, 120)
    ours = getattr(polysep, name)(kernel="linear", tol=1e-6, solver="coordinate")
    theirs = getattr(svm, name)(kernel="linear", tol=1e-7)
    assert_agrees_with_libsvm(ours, theirs, form(X), score if "SVR" in name else y)
    assert ours.solver_ == "coordinate"


def test_the_bias_is_not_penalised(rng):
    X, _, y = documents(rng, columns=30, density=0.5)
    near, far = fit(X.toarray(), y, tol=1e-8), fit(X.toarray() + 1e4, y, tol=1e-8)
    np.testing.assert_allclose(far.coef_, near.coef_, atol=1e-6)
    np.testing.assert_allclose(far.intercept_, near.intercept_ - 1e4 * far.coef_.sum(), atol=1e-5)


def test_long_rows_under_both_labels_reach_their_bound(rng):
    X, _, y = documents(rng)
    X, y = sparse.vstack([X, 100 * X[:3], 100 * X[:3]], format="csr"), np.r_[y, y[:3], ~y[:3]]
    assert_optimal(fit(X, y), X, y)


def test_hard_margin_on_separable_documents(rng):
    X, _, y = documents(rng)
    assert_optimal(fit(X, y, C=np.inf), X, y)


def test_millions_of_unused_columns_change_nothing(rng):
    X, _, y = documents(rng)
    wide = sparse.csr_matrix((X.data, X.indices * 4000, X.indptr), shape=(len(y), 2_000_000))
    np.testing.assert_array_equal(dense(fit(wide, y).coef_)[:, ::4000], dense(fit(X, y).coef_))


def test_the_thread_count_changes_no_bit(rng):
    X, _, y = documents(rng, 3000, 1000, 0.1)
    one, three = fit(X, y, C=0.05, n_jobs=1), fit(X, y, C=0.05, n_jobs=3)
    np.testing.assert_array_equal(dense(one.dual_coef_), dense(three.dual_coef_))


def test_max_iter_leaves_feasible_multipliers(rng):
    X, _, y = documents(rng)
    with pytest.warns(polysep.ConvergenceWarning, match="max_iter=2"):
        model = fit(X, y, max_iter=2)
    assert model.n_iter_ == 2
    assert abs(model.dual_coef_.sum()) < 1e-11
    assert abs(model.dual_coef_).max() <= 1


def test_unscaled_columns_are_handed_to_another_solver(rng):
    X = rng.normal(size=(300, 3)) * [1, 30, 1e4]
    y = X[:, 0] + rng.normal(size=300) > 0
    model = polysep.SVC(kernel="linear", solver="coordinate").fit(X, y)
    assert model.solver_ != "coordinate"
    assert_optimal(model, X, y)


@pytest.mark.parametrize("scale", [1, 1000])
def test_the_choice_weighs_c_against_the_length_of_the_rows(rng, scale):
    X = scale * rng.normal(size=(800, 80))
    y = X[:, 0] / scale + rng.normal(size=800) > 0
    for C, solver in ((1e-3, "coordinate"), (10, "interior")):
        model = polysep.SVC(kernel="linear", C=C / scale**2).fit(X, y)
        assert model.solver_ == solver
        assert_optimal(model, X, y)


@pytest.mark.parametrize("C", [1e-6, 1e-3, 0.03])
@pytest.mark.parametrize("share", [0.5, 0.3, 0.03])
def test_few_passes_find_the_bias_when_nearly_all_are_at_a_bound(rng, C, share):
    X, score, _ = documents(rng, 1500, 300)
    y = score > np.quantile(score, 1 - share)
    model = fit(X, y, C=C)
    assert_optimal(model, X, y)
    assert model.n_iter_ < 60


def test_an_inseparable_hard_margin_ends(rng):
    X, _, y = documents(rng, columns=10, density=0.5)
    with pytest.raises(polysep.NotSeparableError):
        fit(X, y, C=np.inf)


def test_real_text_is_solved(data_dir):
    X, y = load_svmlight_file(data_dir / "libsvm/cocoa_small_train.dat")
    assert_optimal(fit(X, y), X, y)
