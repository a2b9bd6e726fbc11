"""Changes to the input that must not change the model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from polysep import SVC, SVR, NuSVC, OneClassSVM

TOL = 1e-8
seeds = pytest.mark.parametrize("seed", range(4))
kernels = pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])


@seeds
@kernels
def test_row_order(kind, kernel, seed, sample, output):
    X, y = sample(kind, seed=seed)
    order = np.random.default_rng(seed).permutation(len(y))
    first, second = (kind(kernel=kernel, tol=TOL).fit(X[rows], y[rows]) for rows in (..., order))
    assert_allclose(output(first, X), output(second, X), atol=1e-6)


@seeds
@pytest.mark.parametrize("classifier", [SVC, NuSVC])
@pytest.mark.parametrize("probability", [False, True])
def test_label_names(classifier, probability, seed, sample):
    X, y = sample(seed=seed)
    names = np.array(["pear", "apple", "fig"])
    first, second = (classifier(probability=probability).fit(X, z) for z in (y, names[y]))
    method = "predict_proba" if probability else "decision_function"
    wanted = getattr(first, method)(X)[:, names.argsort()]
    assert_allclose(getattr(second, method)(X), wanted, atol=1e-6)


@seeds
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_shifted_column(kind, kernel, seed, sample, output):
    if kind is OneClassSVM and kernel == "linear":
        kind = SVC  # a linear one-class model is defined by the origin
    X, y = sample(kind, seed=seed)
    shifted = X + np.array([0, 10.0 ** (2 * seed + 1), 0, 0])
    first, second = (
        kind(kernel=kernel, gamma=0.3, tol=TOL).fit(table, y) for table in (X, shifted)
    )
    assert_allclose(output(first, X), output(second, shifted), atol=1e-5)


@kernels
@pytest.mark.parametrize(
    "form", [sparse.csr_array, sparse.coo_matrix, np.asfortranarray, np.float32, np.ndarray.tolist]
)
def test_input_form(kind, kernel, form, sample, output):
    X, y = sample(kind)
    X = X.astype(np.float32).astype(np.float64)
    first, second = (kind(kernel=kernel, tol=TOL).fit(table, y) for table in (X, form(X)))
    assert_allclose(output(second, X), output(first, X), atol=1e-6)
    assert_allclose(output(first, form(X)), output(first, X), atol=1e-9)


@seeds
@kernels
def test_weights_are_repeated_rows(kind, kernel, seed, sample, output):
    X, y = sample(kind, seed=seed)
    counts = np.random.default_rng(seed).integers(4, size=len(y))
    params = {"kernel": kernel, "tol": TOL}
    params |= {"class_weight": "balanced"} if kind in (SVC, NuSVC) else {}
    weighted = kind(**params).fit(X, y, counts)
    repeated = kind(**params).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(output(weighted, X), output(repeated, X), atol=1e-6)
    assert counts[weighted.support_].all()
    assert_array_equal(weighted.support_vectors_, X[weighted.support_])


@pytest.mark.parametrize("classifier", [SVC, NuSVC])
def test_class_weight_is_sample_weight(classifier, sample):
    X, y = sample()
    by_class = classifier(gamma=0.2, class_weight={0: 2}).fit(X, y)
    by_row = classifier(gamma=0.2).fit(X, y, 1 + (y == 0))
    assert_allclose(by_class.decision_function(X), by_row.decision_function(X), atol=1e-9)


def test_class_of_weight_zero_is_absent(sample):
    X, y = sample()
    model = SVC(class_weight={1: 0}).fit(X, y)
    assert model.classes_.tolist() == [0, 2]
    wanted = SVC().fit(X[y != 1], y[y != 1]).decision_function(X)
    assert_allclose(model.decision_function(X), wanted, atol=1e-6)


@pytest.mark.parametrize(
    ("kernel", "solver"),
    [("linear", s) for s in ("interior", "coordinate", "osqp")]
    + [("poly", "interior"), ("poly", "osqp"), ("rbf", "osqp")],
)
def test_solvers_agree(kind, kernel, solver, sample, output):
    X, y = sample(kind)
    X += kind is OneClassSVM
    params = {"kernel": kernel, "degree": 2, "tol": 1e-6}
    wanted, model = (kind(solver=name, **params).fit(X, y) for name in ("smo", solver))
    assert model.solver_ == solver
    assert_allclose(model.dual_objective_, wanted.dual_objective_, rtol=1e-5)
    assert_allclose(output(model, X), output(wanted, X), atol=1e-3)


def test_thread_count(kind, sample, output):
    X, y = sample(kind, rows=1500)
    one, many = (kind(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 3))
    assert_array_equal(output(one, X), output(many, X))


@kernels
def test_warm_start(kind, kernel, sample, output):
    X, y = sample(kind, rows=300)
    model = kind(kernel=kernel, solver="smo", tol=1e-5, warm_start=True)
    X += kind is OneClassSVM
    cold_steps = np.sum(model.fit(X, y).n_iter_)
    assert np.sum(model.fit(X, y).n_iter_) < cold_steps / 3
    change = {"C": 0.4} if kind in (SVC, SVR) else {"nu": 0.6}
    # Other parameters, then other rows and labels, then fewer rows.
    for table, targets in ((X, y), (X[::-1], y[::-1]), (X[:50], y[:50])):
        wanted = kind(kernel=kernel, tol=1e-5, **change).fit(table, targets)
        model.set_params(**change).fit(table, targets)
        assert_allclose(output(model, X), output(wanted, X), atol=2e-3)


@seeds
@kernels
def test_certificate(kernel, seed, sample):
    X, y = sample(rows=400, classes=2, seed=seed)
    params = {"gamma": 0.25, "coef0": 1.0, "degree": 2}
    model = SVC(C=3, kernel=kernel, **params).fit(X, y)
    sign, beta = 2.0 * y - 1, np.zeros(len(y))
    beta[model.support_] = model.dual_coef_[0]
    pull = pairwise_kernels(X, metric=kernel, filter_params=True, **params) @ beta
    dual = np.abs(beta).sum() - beta @ pull / 2
    primal = beta @ pull / 2 + 3 * np.maximum(1 - sign * (pull + model.intercept_), 0).sum()
    residual = sign - pull
    violation = residual[beta < 3 * y].max() - residual[beta > 3 * (y - 1)].min()
    assert model.dual_objective_ == pytest.approx(dual, rel=1e-9)
    assert model.duality_gap_ == pytest.approx(primal - dual, abs=1e-6)
    assert model.kkt_violation_ == pytest.approx(max(violation, 0), abs=1e-8)
    assert model.kkt_violation_ <= model.tol
    assert model.margin_ == pytest.approx(2 / np.sqrt(beta @ pull))


@seeds
def test_at_most_nu_of_the_rows_are_outliers(seed, sample):
    X, _ = sample(rows=300, seed=seed)
    model = OneClassSVM(nu=0.05, gamma=0.5)
    assert (model.fit_predict(X) < 0).mean() <= 0.05 <= len(model.support_) / len(X)
