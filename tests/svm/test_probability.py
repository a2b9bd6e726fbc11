import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_wine
from sklearn.metrics import log_loss
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.preprocessing import scale

from polysep import SVC, NotFittedError, NuSVC
from polysep._core.bindings.pairwise import couple, sigmoids


@pytest.mark.kernels
@pytest.mark.parametrize("count", range(3, 20))
def test_sigmoid_minimises_cross_entropy(count, rng):
    first = np.arange(count + 7) < count
    values, weight = rng.normal(size=count + 7) + 2 * first, rng.uniform(1, 3, count + 7)
    ours, theirs = weight[first].sum(), weight[~first].sum()
    target = np.where(first, (ours + 1) / (ours + 2), 1 / (theirs + 2))

    def loss(point):
        z = point[0] * values + point[1]
        return -weight @ (target * log_expit(-z) + (1 - target) * log_expit(z))

    found = sigmoids(np.tile(values, (2, 1)), np.array([count, 7]), weight, 1)
    assert_allclose(np.ravel(found), minimize(loss, [0, 0]).x, atol=1e-4)


@pytest.mark.kernels
@pytest.mark.parametrize("classes", [2, 3, 9])
@pytest.mark.parametrize("rows", [1, 7, 70])
def test_coupling_solves_its_least_squares(classes, rows, rng):
    i, j = np.triu_indices(classes, 1)
    values, (slopes, offsets) = rng.normal(size=(rows, len(i))), rng.normal(size=(2, len(i)))
    wanted = []
    for chance in expit(-(values * slopes + offsets)):
        errors = (1 - chance)[:, None] * np.eye(classes)[i] - chance[:, None] * np.eye(classes)[j]
        system = np.pad(errors.T @ errors, (0, 1), constant_values=1)
        system[-1, -1] = 0
        wanted.append(np.linalg.solve(system, np.eye(classes + 1)[-1])[:-1])
    assert_allclose(couple(values, slopes, offsets, classes, 2), wanted, atol=1e-12)


@pytest.mark.kernels
def test_extreme_values_give_probabilities(rng):
    found = couple(rng.choice([-1e300, 1e300], (50, 10)), -np.ones(10), np.zeros(10), 5, 1)
    assert (found > 0).all()
    assert_allclose(found.sum(axis=1), 1)


@pytest.mark.parametrize("classes", [2, 4])
def test_log_loss_matches_calibrated_classifier(classes, sample):
    X, y = sample(rows=3000, classes=classes)
    peer = CalibratedClassifierCV(sklearn.svm.SVC(), ensemble=False)
    ours, theirs = (
        log_loss(y[800:], model.fit(X[:800], y[:800]).predict_proba(X[800:]))
        for model in (SVC(probability=True), peer)
    )
    assert ours <= theirs * 1.005


def test_log_loss_on_small_clear_classes():
    X, y = load_wine(return_X_y=True)
    cv = ShuffleSplit(8, test_size=0.3, random_state=0)
    ours, theirs = (
        cross_val_score(model, scale(X), y, cv=cv, scoring="neg_log_loss").mean()
        for model in (SVC(probability=True), CalibratedClassifierCV(SVC(), ensemble=False))
    )
    assert ours >= theirs


@pytest.mark.parametrize("classifier", [SVC, NuSVC])
def test_prediction_is_the_likeliest_class(classifier, sample, rng):
    model = classifier(probability=True).fit(*sample())
    probe = 2 * rng.normal(size=(2000, 4))
    assert_array_equal(model.predict(probe), model.predict_proba(probe).argmax(axis=1))
    assert_allclose(np.exp(model.predict_log_proba(probe)).sum(axis=1), 1)


def test_sigmoid_has_libsvms_signs(sample):
    X, y = sample(classes=2)
    model = SVC(probability=True).fit(X, y)
    wanted = expit(model.probA_ * model.decision_function(X) - model.probB_)
    assert_allclose(model.predict_proba(X)[:, 0], wanted)


def test_seed_alone_decides(sample):
    X, y = sample(rows=300)

    def slopes(seed, n_jobs):
        return SVC(probability=True, random_state=seed, n_jobs=n_jobs).fit(X, y).probA_.tobytes()

    jobs = list(itertools.product([1, 2], [1, 2, 7]))
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(slopes, *zip(*jobs, strict=True)))
    assert found == [slopes(1, 1)] * 3 + [slopes(2, 1)] * 3
    assert found[0] != found[3]


def test_rows_of_weight_zero_are_absent(sample, rng):
    X, y = sample()
    kept = rng.random(len(y)) < 0.7
    wanted = SVC(probability=True).fit(X[kept], y[kept]).predict_proba(X)
    assert_allclose(SVC(probability=True).fit(X, y, kept).predict_proba(X), wanted, atol=1e-6)


@pytest.mark.parametrize("sizes", [(1, 1), (2, 2), (3, 3), (1, 1, 1), (2, 2, 2), (6, 6)])
@pytest.mark.parametrize("classifier", [SVC, NuSVC])
def test_tiny_clear_classes_are_predicted_right(classifier, sizes):
    y = np.repeat(range(len(sizes)), sizes)
    X = (10 * y + np.arange(len(y)) / 10)[:, None]
    assert_array_equal(classifier(probability=True).fit(X, y).predict(X), y)


def test_nu_at_its_limit(sample):
    X, y = sample(rows=99)
    model = NuSVC(nu=2 / 3, probability=True).fit(X, y == 0)
    assert model.score(X, y == 0) > 0.85


def test_probabilities_must_be_asked_for(sample):
    X, y = sample()
    model = SVC().fit(X, y)
    assert not hasattr(model, "predict_proba")
    with pytest.raises(NotFittedError, match="probability=False"):
        model.set_params(probability=True).predict_proba(X)


def test_class_weight_still_favours_the_rare_class(rng):
    y = rng.random(1500) < 0.04
    X = rng.normal(size=(1500, 2)) + y[:, None]
    model = SVC(class_weight="balanced", probability=True).fit(X, y)
    voted = sklearn.svm.SVC(class_weight="balanced").fit(X, y).predict(X)
    assert model.predict(X)[y].mean() >= voted[y].mean() - 0.15 > 0.5
    by_rows = SVC(probability=True, gamma=model._gamma).fit(X, y, model.class_weight_[1 * y])
    assert_allclose(model.predict_proba(X), by_rows.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_folds_on_a_shared_matrix_give_the_same_probabilities(classes, rng):
    X = rng.normal(size=(450, 80)) + 1e6
    y = np.digitize(X[:, :9].sum(axis=1) - 9e6, [-1, 1][: classes - 1])
    shared, apart = (SVC(probability=True, cache_size=size).fit(X, y) for size in (200, 1))
    assert_allclose(shared.predict_proba(X), apart.predict_proba(X), atol=2e-3)
