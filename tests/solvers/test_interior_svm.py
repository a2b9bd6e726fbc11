"""Fits through explicit features and through the kernel's factor, against LIBSVM and NumPy."""

import warnings
from fractions import Fraction

import numpy as np
import pytest
from optimality import assert_agrees_with_libsvm, assert_optimal
from scipy import sparse
from scipy.optimize import linprog
from sklearn import svm
from sklearn.metrics.pairwise import rbf_kernel

import polysep

KERNELS = [
    {"kernel": "linear"},
    {"kernel": "poly", "degree": 2, "gamma": 0.3, "coef0": 0.0},
    {"kernel": "poly", "degree": 4, "gamma": 0.2, "coef0": 1.5},
]


def linear(**options):
    return polysep.SVC(kernel="linear", solver="interior", **options)


def noisy(rng, rows, columns, noise=1.0, shift=0.0):
    X = rng.normal(size=(rows, columns))
    return X, np.where(X[:, :3].sum(axis=1) + noise * rng.normal(size=rows) > shift, 1, -1)


def free_count(model):
    return np.count_nonzero(np.abs(model.dual_coef_) < model.C)


@pytest.mark.kernels
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SVC", {"C": 3}),
        ("NuSVC", {"nu": 0.71}),
        ("SVR", {"epsilon": 0.3}),
        ("SVR", {"epsilon": 0}),
        ("NuSVR", {"nu": 0.4}),
        ("OneClassSVM", {"nu": 0.3}),
    ],
)
def test_every_form_agrees_with_libsvm(rng, name, options, kernel):
    X, y = noisy(rng, 120, 3, noise=0.5)
    X = X / 2 + 1
    if name.endswith("SVR"):
        y = y + X[:, 0]
    ours = getattr(polysep, name)(solver="interior", **options, **kernel)
    assert_agrees_with_libsvm(ours, getattr(svm, name)(tol=1e-7, **options, **kernel), X, y)
    assert ours.solver_ == "interior"


@pytest.mark.parametrize("C", [1e-6, 1, 1e4])
@pytest.mark.parametrize(("noise", "shift"), [(0, 0), (1, 0), (1, 5), (100, 0)])
@pytest.mark.parametrize(("rows", "columns"), [(25, 300), (200, 1), (2500, 8)])
def test_optimal_to_rounding(rng, rows, columns, noise, shift, C):
    X, y = noisy(rng, rows, columns, noise, shift)
    y[:2] = (1, -1) if shift else y[:2]
    model = linear(C=C, tol=1e-7).fit(X, y)
    assert_optimal(model, X, y)
    np.testing.assert_allclose(model.coef_, model.dual_coef_ @ model.support_vectors_, atol=1e-7)


@pytest.mark.parametrize(
    "form", [np.asfortranarray, np.float32, sparse.csr_array, lambda X: X.repeat(2, 1)[:, ::2]]
)
def test_layout_changes_nothing(rng, form):
    X, y = noisy(rng, 500, 6)
    X = np.round(4 * X)
    expected = linear().fit(X, y).decision_function(X)
    np.testing.assert_allclose(linear().fit(form(X), y).decision_function(X), expected, atol=1e-9)


def test_unscaled_columns_are_as_easy_as_scaled_ones(rng):
    X, y = noisy(rng, 1500, 5)
    raw = X * [1e3, 1e-2, 30, 1, 0] + [5e3, 0, 2000, 0, 900]
    model = linear(C=100).fit(raw, y)
    centred = raw - raw.mean(axis=0)
    plain = linear(C=100).fit(centred, y)
    assert_optimal(plain, centred, y)
    expected = plain.decision_function(centred)
    np.testing.assert_allclose(model.decision_function(raw), expected, atol=1e-8)
    assert model.coef_[0, 4] == 0
    assert model.n_iter_[0] < 3 * linear().fit(X, y).n_iter_[0]


def test_tied_rows_leave_a_basic_support_set(rng):
    """With a rare class that no line finds, w is 0 and every common row lies on the margin."""
    X, y = noisy(rng, 3000, 4, noise=30, shift=45)
    model = linear().fit(X, y)
    assert_optimal(model, X, y)
    np.testing.assert_allclose(model.coef_, 0, atol=1e-10)
    assert free_count(model) <= 5


def test_one_hot_columns_with_rare_levels(rng):
    levels = np.minimum(rng.geometric(0.45, size=(3000, 6)) - 1, 11)
    X = np.eye(12)[levels].reshape(len(levels), -1)
    y = np.where(X @ rng.normal(size=72) + rng.normal(size=len(X)) > 0, 1, -1)
    model = linear(C=100, tol=1e-7).fit(X, y)
    assert_optimal(model, X, y)


def test_multipliers_meet_tol_where_a_plain_sum_of_them_cannot_show_it(rng):
    X, y = noisy(rng, 3000, 2, noise=3)
    X = 1e5 * X
    model = linear(C=30).fit(X, y)
    beta = [Fraction(value) for value in model.dual_coef_[0]]
    w = [float(np.dot(beta, [Fraction(x) for x in column])) for column in model.support_vectors_.T]
    assert np.ptp(X @ (w - model.coef_[0])) <= model.tol
    margins = y * model.decision_function(X)
    assert margins[model.support_].max() <= 1 + 1e-9
    assert np.delete(margins, model.support_).min() >= 1 - 1e-9


def test_regression_inside_the_tube_has_no_support(rng):
    X = rng.normal(size=(3000, 3))
    model = polysep.SVR(kernel="linear", solver="interior", epsilon=9).fit(X, X[:, 0])
    assert len(model.support_) == 0


def test_rounding_is_reported_and_w_stays_accurate(rng):
    X, y = noisy(rng, 300, 2)
    with pytest.warns(polysep.ConvergenceWarning, match="Rounding"):
        huge = linear(C=1e6).fit(1e6 * X, y)
    expected = linear(C=1e8).fit(X, y).decision_function(X)
    np.testing.assert_allclose(huge.decision_function(1e6 * X), expected, atol=1e-6)


@pytest.mark.parametrize("C", np.logspace(0, 4, 9))
def test_polynomial_on_offset_columns_meets_tol_or_warns(rng, C):
    X, y = noisy(rng, 900, 4, noise=3)
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = polysep.SVC(kernel="poly", degree=2, C=C).fit(X + 100, y)
    free = model.support_[np.abs(model.dual_coef_[0]) < C]
    assert caught or np.ptp(model.decision_function(X[free] + 100) - y[free]) <= model.tol
    assert C > 1 or not caught


def test_hard_margin_that_rounding_closes_is_refused(rng):
    X, y = noisy(rng, 18, 3, noise=30)
    with pytest.raises(polysep.NotSeparableError, match="in float64"):
        polysep.SVC(kernel="poly", coef0=1, C=np.inf).fit(X + 3000, y)


def test_iteration_limit_leaves_feasible_multipliers(rng):
    X, y = noisy(rng, 5000, 4)
    with pytest.warns(polysep.ConvergenceWarning, match="max_iter"):
        model = linear(max_iter=2).fit(X, y)
    assert np.abs(model.dual_coef_).max() <= 1
    assert abs(model.dual_coef_.sum()) < 1e-8


@pytest.mark.parametrize("gap", [1, 1e-3, 1e-5])
@pytest.mark.parametrize("rows", [20, 4000])
def test_hard_margin_finds_a_thin_gap(rng, rows, gap):
    X = rng.uniform(-0.5, 0.5, size=(rows, 2))
    X[:3] = [[1e-300, -0.3], [1e-300, 0.3], [-1e-300, 0]]
    y = np.sign(X[:, 0])
    X[:, 0] += y * gap / 2
    model = linear(C=np.inf).fit(X @ [[0.6, 0.8], [-0.8, 0.6]], y)
    assert model.margin_ == pytest.approx(gap, rel=1e-6)


@pytest.mark.parametrize(("rows", "noise"), [(40, 1), (6000, 0.05), (6000, 10)])
def test_inseparable_rows_prove_it(rng, rows, noise):
    X, y = noisy(rng, rows, 4, noise)
    with pytest.raises(polysep.NotSeparableError) as caught:
        linear(C=np.inf).fit(X * [1e4, 1, 1e-3, 1], y)
    proof = np.asarray(caught.value.rows)
    assert len(proof) <= 6
    signed = y[proof, None] * np.column_stack([X[proof], np.ones(len(proof))])
    separation = linprog(np.zeros(5), A_ub=-signed, b_ub=-np.ones(len(proof)), bounds=(None, None))
    assert separation.status == 2


@pytest.mark.parametrize(
    ("gamma", "C", "stalls"), [(1e-6, 1e8, False), (0.01, 1e7, True), (0.3, 1e7, True)]
)
def test_factor_rescues_a_stalled_kernel_fit(rng, gamma, C, stalls):
    X, y = noisy(rng, 400, 2)
    model = polysep.SVC(gamma=gamma, C=C).fit(X, y)
    if stalls:  # SMO's Newton steps can finish a kernel that is nearly linear
        assert model.solver_ == "interior"
    assert_optimal(model, X, y)

    given = polysep.SVC(kernel="precomputed", C=C).fit(rbf_kernel(X, gamma=gamma), y)
    assert given.dual_objective_ == pytest.approx(model.dual_objective_, rel=1e-6)


def test_factor_proves_a_low_rank_kernel_inseparable(rng):
    X, y = noisy(rng, 300, 3)
    with pytest.raises(polysep.NotSeparableError) as caught:
        polysep.SVC(kernel="precomputed", C=np.inf).fit(X @ X.T, y)
    assert len(caught.value.rows) <= 5
