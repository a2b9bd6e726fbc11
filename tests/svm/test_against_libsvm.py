"""Published results, and LIBSVM's answers through scikit-learn."""

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import MinMaxScaler

from polysep import SVC, NuSVC, OneClassSVM

KERNELS = [
    {"kernel": "rbf"},
    {"kernel": "linear"},
    {"kernel": "poly", "degree": 2, "coef0": 1.0},
    {"kernel": "sigmoid", "gamma": 0.01},
]


def dense(values):
    return values.toarray() if sparse.issparse(values) else values


def read(data_dir, name):
    X, y = load_svmlight_file(data_dir / "libsvm" / name)
    return X.toarray(), y


def both(kind, X, y, **params):
    peer = getattr(sklearn.svm, kind.__name__)
    return kind(tol=1e-7, **params).fit(X, y), peer(tol=1e-7, **params).fit(X, y)


@pytest.mark.parametrize("solver", ["auto", "smo", "osqp"])
def test_heart_scale(data_dir, solver):
    X, y = read(data_dir, "heart_scale")
    model = SVC(gamma="auto", solver=solver).fit(X, y)
    assert model.dual_objective_ == pytest.approx(100.8773, abs=2e-4)
    assert len(model.support_) == 132
    assert (np.abs(model.dual_coef_) == 1).sum() == 107
    assert (model.predict(X) == y).sum() == 234


@pytest.mark.parametrize("solver", ["auto", "smo"])  # test_osqp.py has OSQP's
@pytest.mark.parametrize(
    ("scaled", "params", "right"),
    [(False, {}, 2677), (True, {}, 3846), (True, {"C": 2, "gamma": 2}, 3875)],
)
def test_svmguide1(data_dir, solver, scaled, params, right):
    (X, y), (X_test, y_test) = read(data_dir, "svmguide1"), read(data_dir, "svmguide1.t")
    if scaled:
        scaler = MinMaxScaler((-1, 1)).fit(X)
        X, X_test = scaler.transform(X), scaler.transform(X_test)
    model = SVC(solver=solver, **{"gamma": "auto"} | params).fit(X, y)
    undecided = (np.abs(model.decision_function(X_test)) < model.tol).sum()
    assert abs((model.predict(X_test) == y_test).sum() - right) <= min(undecided, 1)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("params", KERNELS, ids=lambda params: params["kernel"])
def test_values_and_attributes(kind, params, form, sample, output):
    X, y = sample(kind)
    X = form(X + (kind is OneClassSVM))  # about the origin, a linear one-class model is zero
    ours, theirs = both(kind, X, y, **params)
    assert_allclose(output(ours, X), output(theirs, X), atol=2e-3)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=2e-3)
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    assert_array_equal(dense(ours.support_vectors_), dense(theirs.support_vectors_))
    assert_allclose(dense(ours.dual_coef_), dense(theirs.dual_coef_), rtol=1e-2, atol=5e-3)
    if params["kernel"] == "linear":
        assert_allclose(dense(ours.coef_), dense(theirs.coef_), atol=1e-3)
    for name in (name for name in vars(theirs) if name.endswith("_") and name[0] != "_"):
        mine, wanted = getattr(ours, name), getattr(theirs, name)
        assert (type(mine), np.shape(mine)) == (type(wanted), np.shape(wanted)), name


@pytest.mark.parametrize("classifier", [SVC, NuSVC])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "params", [{"decision_function_shape": "ovo"}, {"break_ties": True}, {"kernel": "linear"}]
)
def test_signs_shapes_and_ties(classifier, classes, params, sample, rng):
    X, y = sample(classes=classes)
    ours, theirs = both(classifier, X, np.array(list("dbca"))[y], **params)
    probe = 3 * rng.normal(size=(500, 4))
    assert_allclose(ours.decision_function(probe), theirs.decision_function(probe), atol=1e-3)
    assert_array_equal(ours.predict(probe), theirs.predict(probe))
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=2e-3)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3.0}])
def test_class_weight(class_weight, sample):
    X, y = sample()
    ours, theirs = both(SVC, X, y > 0, class_weight=class_weight)
    assert_allclose(ours.class_weight_, theirs.class_weight_)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-4)


def test_precomputed_and_callable_kernels(kind, sample, output):
    X, y = sample(kind)
    ours, theirs = both(kind, rbf_kernel(X), y, kernel="precomputed")
    wanted = output(theirs, rbf_kernel(X[:7], X))
    assert_allclose(output(ours, rbf_kernel(X[:7], X)), wanted, atol=1e-4)
    assert_allclose(output(kind(kernel=rbf_kernel, tol=1e-7).fit(X, y), X[:7]), wanted, atol=1e-4)


def test_one_class_scores(sample):
    X, _ = sample()
    ours, theirs = both(OneClassSVM, X, None, nu=0.2)
    assert_allclose(ours.offset_, theirs.offset_, atol=1e-4)
    assert_allclose(ours.score_samples(X), theirs.score_samples(X), atol=1e-4)
    assert_array_equal(ours.predict(X + 0.1), theirs.predict(X + 0.1))
