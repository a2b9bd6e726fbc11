"""Tables and models whose shape sends them down a path of their own."""

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from optimality import assert_agrees_with_libsvm, dense
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import pairwise_kernels

import polysep

pytestmark = pytest.mark.kernels

LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
}


def rounded(X):
    return X.astype(np.float32).astype(np.float64)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
@pytest.mark.parametrize("name", ["SVC", "SVR"])
def test_few_rows_of_many_columns(name, kernel, layout, rng):
    X, y = rounded(rng.normal(size=(41, 3301))), np.arange(41) % 3
    ours, theirs = (getattr(each, name)(kernel=kernel, tol=1e-6) for each in (polysep, sklearn.svm))
    assert_agrees_with_libsvm(ours, theirs, LAYOUTS[layout](X), y)


@pytest.mark.parametrize("spread", [1, 1e5])
def test_a_short_wide_gram_matrix_keeps_small_distances(spread, rng):
    X = 1e7 + np.repeat(spread * rng.normal(size=(9, 2000)), 3, axis=0)
    X += 0.02 * rng.normal(size=X.shape)
    assert_allclose(polysep.gram(X, gamma=0.1), np.exp(-0.1 * cdist(X, X) ** 2), atol=1e-11)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("name", "classes"), [("SVC", 2), ("SVC", 12), ("NuSVR", 2)])
def test_a_precomputed_matrix_in_any_layout(name, classes, layout, rng):
    X = rng.normal(size=(900, 4))
    y = np.digitize(X[:, 0] + 0.3 * rng.normal(size=900), np.linspace(-1, 1, classes - 1))
    ours, theirs = (
        getattr(each, name)(kernel="precomputed", tol=1e-5) for each in (polysep, sklearn.svm)
    )
    if name == "SVC":
        ours.decision_function_shape = theirs.decision_function_shape = "ovo"
    K = rounded(pairwise_kernels(X, metric="rbf"))
    assert_agrees_with_libsvm(ours, theirs, LAYOUTS[layout](K), y)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("name", "kernel"), [("SVC", "rbf"), ("SVC", "poly"), ("SVC", "linear"), ("NuSVC", "rbf")]
)
def test_many_noisy_classes_whose_whole_matrix_exceeds_the_cache(name, kernel, form, rng):
    X = rng.normal(size=(640, 300)) * (rng.random((640, 300)) < 0.25)
    y = rng.permutation(np.repeat(np.arange(7), [53, 75, 88, 97, 101, 109, 117]))
    X[:20], y[:20] = X[20:40], y[20:40]
    params = {"kernel": kernel, "tol": 1e-5, "decision_function_shape": "ovo"}
    ours = getattr(polysep, name)(cache_size=3, solver="smo", **params)
    assert_agrees_with_libsvm(ours, getattr(sklearn.svm, name)(**params), form(X), y)
    multipliers = dense(ours.dual_coef_)
    assert_array_equal(dense(ours.set_params(n_jobs=1).fit(form(X), y).dual_coef_), multipliers)
    steps = sorted(ours.n_iter_)
    assert sorted(ours.fit(form(X), (3 * y + 2) % 7).n_iter_) == steps


def test_a_linear_fit_to_many_small_classes_of_wide_rows(rng):
    X, y = rng.normal(size=(600, 80)), rng.permutation(600) % 40
    params = {"kernel": "linear", "tol": 1e-6, "decision_function_shape": "ovo"}
    ours, theirs = polysep.SVC(cache_size=2, **params), sklearn.svm.SVC(**params)
    assert_agrees_with_libsvm(ours, theirs, X + 3, y)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)


@pytest.mark.parametrize("name", ["SVR", "NuSVR"])
def test_regression_on_kept_rows(name, rng):
    X = rng.normal(size=(700, 100))
    ours, theirs = (getattr(each, name)(tol=1e-5, cache_size=4) for each in (polysep, sklearn.svm))
    assert_agrees_with_libsvm(ours, theirs, X, X[:, 0] + X[:, 1] ** 2)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("classes", [3, 4, 7, 21])
def test_many_classes_vote_as_their_attributes_say(classes, kernel, form, rng):
    X, new = (rng.normal(size=(n, 40)) * (rng.random((n, 40)) < 0.15) for n in (210, 333))
    model = polysep.SVC(kernel=kernel, gamma=0.1, decision_function_shape="ovo")
    model.fit(X, np.arange(210) % classes)
    K = pairwise_kernels(new, model.support_vectors_, kernel, filter_params=True, gamma=0.1)
    own = np.repeat(np.arange(classes), model.n_support_)
    first, second = np.triu_indices(classes, 1)
    beta = (own == first[:, None]) * model.dual_coef_[second - 1]
    beta += (own == second[:, None]) * model.dual_coef_[first]
    values = model.decision_function(form(new))
    assert_allclose(values, K @ beta.T + model.intercept_, atol=1e-8)
    votes = np.eye(classes)[np.where(values > 0, first, second)].sum(axis=1)
    assert_array_equal(model.predict(form(new)), votes.argmax(axis=1))
    assert_array_equal(model.set_params(n_jobs=1).decision_function(form(new)), values)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("cell", [(0, 0), (350, 17), (699, 399)])
def test_a_large_table_names_its_missing_cell(cell, layout):
    X = np.ones((700, 400))
    X[cell] = np.nan
    with pytest.raises(ValueError, match="NaN at row {}, column {}".format(*cell)):
        polysep.SVR(n_jobs=2).fit(LAYOUTS[layout](X), np.arange(700))


@pytest.mark.parametrize(("classes", "columns"), [(3, 2), (12, 5), (4, 150)])
def test_labels_of_many_classes_are_float64s_at_the_boundary(classes, columns, rng):
    X = rng.normal(size=(60 * classes, columns))
    y = np.argsort(np.argsort(X[:, 0] + 0.3 * rng.normal(size=len(X)))) // 60
    model = polysep.SVC(C=5, decision_function_shape="ovo").fit(X, y)
    first, second = np.triu_indices(classes, 1)

    def voted(rows):
        wins = np.where(model.decision_function(rows) > 0, first, second)
        return np.eye(classes)[wins].sum(axis=1).argmax(axis=1)

    near, far = X[:90], X[90:180]
    for _ in range(33):  # bisect to far below float32's resolution
        middle = (near + far) / 2
        stays = (voted(middle) == voted(X[:90]))[:, None]
        near, far = np.where(stays, middle, near), np.where(stays, far, middle)
    assert (voted(near) != voted(far)).sum() > 30
    rows = np.vstack([near, X, far])
    assert_array_equal(model.predict(rows), voted(rows))
    assert_array_equal([model.predict(row[None])[0] for row in near], voted(near))
