import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit

from polysep import SVC, SVCCV

pytestmark = pytest.mark.filterwarnings("ignore:The best point lies on the edge")
# With every multiplier at its bound the bias is not unique, so no C is small.
CS, GAMMAS = [10, 1.5, 3], [0.02, "scale", 1.5]


def assert_same_search(ours, theirs):
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for name in (name for name in theirs.cv_results_ if name.endswith("_score")):
        assert_allclose(ours.cv_results_[name], theirs.cv_results_[name], atol=1e-9, err_msg=name)
    assert (ours.best_params_, ours.best_index_) == (theirs.best_params_, theirs.best_index_)
    assert ours.best_score_ == pytest.approx(theirs.best_score_)


@pytest.mark.parametrize("columns", [4, 60])
@pytest.mark.parametrize(
    ("search", "params"),
    [
        ({}, {}),
        ({"scoring": "balanced_accuracy", "cv": 3}, {"class_weight": "balanced"}),
        ({"scoring": "f1_macro", "cv": ShuffleSplit(2, test_size=0.3, random_state=0)}, {}),
        ({"scoring": lambda model, X, y: model.score(X, y), "cv": 2}, {"kernel": "poly"}),
        ({"cv": 2}, {"break_ties": True}),
    ],
)
def test_scores_are_those_of_grid_search(search, params, columns, sample):
    X, y = sample(rows=220, columns=columns, classes=4)
    y = np.array(list("cabb"))[y]
    gammas = GAMMAS if columns == 4 else [0.005, "scale", 0.05]  # more would tie every wide row
    ours = SVCCV(CS, gammas, tol=1e-7, **search, **params).fit(X, y)
    peer = sklearn.svm.SVC(tol=1e-7, **params)
    theirs = GridSearchCV(peer, {"C": CS, "gamma": gammas}, **search).fit(X, y)
    assert_same_search(ours, theirs)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y))


def test_groups_weights_and_sparse_rows(sample, rng):
    X, y = sample()
    extras = {"groups": rng.integers(6, size=len(y)), "sample_weight": rng.integers(4, size=len(y))}
    search = {"cv": GroupKFold(3), "scoring": "accuracy"}
    theirs = GridSearchCV(SVC(), {"C": CS, "gamma": GAMMAS}, **search).fit(X, y, **extras)
    assert_same_search(SVCCV(CS, GAMMAS, **search).fit(sparse.csr_array(X), y, **extras), theirs)


@pytest.mark.parametrize("kernel", ["linear", "precomputed", rbf_kernel])
def test_kernels_without_gamma(kernel, sample):
    X, y = sample(classes=2)
    X = rbf_kernel(X) if kernel == "precomputed" else X
    theirs = GridSearchCV(sklearn.svm.SVC(kernel=kernel, tol=1e-7), {"C": CS}, scoring="roc_auc")
    assert_same_search(SVCCV(CS, kernel=kernel, scoring="roc_auc").fit(X, y), theirs.fit(X, y))


def test_scoring_by_probabilities(sample):
    X, y = sample()
    search = {"scoring": "neg_log_loss", "cv": 2}
    ours = SVCCV([1, 5], [0.2], probability=True, **search).fit(X, y)
    theirs = GridSearchCV(SVC(probability=True), {"C": [1, 5], "gamma": [0.2]}, **search).fit(X, y)
    assert_allclose(ours.best_score_, theirs.best_score_, atol=1e-6)
    assert_array_equal(ours.predict_proba(X), theirs.predict_proba(X))


def test_default_grid_follows_the_units(sample):
    X, y = sample()
    small, large = SVCCV().fit(X, y), SVCCV().fit(1024 * X, y)
    assert_allclose(small.gammas_, large.gammas_ * 1024**2)
    assert small.best_score_ == large.best_score_ > 0.8
    assert SVCCV(3, 2).fit(X, y).cv_results_["mean_test_score"].shape == (6,)


@pytest.mark.filterwarnings("error")
def test_edge_is_reported(sample):
    X, y = sample()
    with pytest.warns(UserWarning, match="gamma=1 is the least"):
        assert SVCCV([1], [1, 300, 3000]).fit(X, y).on_edge_ == ["gamma"]
    assert SVCCV([1], [3000, 0.2, 0], cv=4).fit(X, y).on_edge_ == []


def test_threads_and_progress(sample):
    X, y = sample(rows=300)
    calls = []
    one = SVCCV(2, 3, n_jobs=1).fit(X, y)
    many = SVCCV(2, 3, n_jobs=3).fit(X, y, progress=lambda *call: calls.append(call))
    assert_same_search(one, many)
    assert calls == [(done, 30) for done in range(1, 31)]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"Cs": []}, "Cs"),
        ({"Cs": [1, -1]}, "C must"),
        ({"gammas": ["big"]}, "gamma"),
        ({"cv": 1}, "cv"),
        ({"cv": 1000}, "cv"),
        ({"cv": []}, "no splits"),
        ({"cv": [([0, 1], [999])]}, "row numbers"),
        ({"scoring": "goodness"}, "scoring"),
        ({"scoring": ["accuracy"]}, "scoring"),
    ],
)
def test_bad_search_is_refused(params, message, sample):
    with pytest.raises(ValueError, match=message):
        SVCCV(**params).fit(*sample())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_shortcuts_keep_the_scores(form, sample):
    """Wide rows share a kernel matrix, and the climb ends early although two twins conflict."""
    X, y = sample(rows=520, columns=60, classes=2)
    X[:2], y[:2] = X.mean(axis=0), [0, 1]
    grid = {"C": [0.5, 30, 300], "gamma": [0.002, 0.03]}
    ours = SVCCV(grid["C"], grid["gamma"], 3).fit(form(X), y).cv_results_
    theirs = GridSearchCV(sklearn.svm.SVC(), grid, cv=3).fit(X, y).cv_results_
    assert_allclose(ours["mean_test_score"], theirs["mean_test_score"], atol=1.1 / len(y))
    assert ours["mean_fit_time"][-1] == 0
