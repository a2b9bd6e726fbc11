import pickle

import numpy as np
import pytest
from model_zoo import FOUR, TABLES, TARGET, TWO, answers, fitted
from scipy.sparse import csr_matrix, issparse
from scipy.sparse import random as sparse_random
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from polysep import SVC, SVR, NotFittedError, Standardized

X, NEW = TABLES["units"]


@pytest.mark.parametrize(
    ("svm", "y"), [(SVC(tol=1e-9, probability=True), FOUR), (SVR(tol=1e-9), TARGET)]
)
def test_it_equals_a_pipeline_with_a_scaler(svm, y):
    ours = Standardized(svm).fit(X, y)
    assert not hasattr(svm, "support_")
    theirs = make_pipeline(StandardScaler(), svm).fit(X, y)
    found, expected = answers(pickle.loads(pickle.dumps(ours)), NEW), answers(theirs, NEW)
    assert found.keys() == expected.keys()
    for method, values in expected.items():
        np.testing.assert_allclose(found[method], values, atol=1e-5)
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y))


@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
def test_attributes_are_in_the_users_units(form):
    model = Standardized(SVC(kernel="linear")).fit(form(X), TWO)
    coef, vectors = (csr_matrix(part).toarray() for part in (model.coef_, model.support_vectors_))
    scores = NEW @ coef[0] + model.intercept_
    np.testing.assert_allclose(scores, model.decision_function(NEW), atol=1e-8)
    np.testing.assert_allclose(vectors, X[model.support_])


@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
def test_weights_count_as_repeated_rows(form, rng):
    rows = np.c_[X, np.full(90, 0.1), np.zeros(90), rng.random(90) < 0.2]
    weight = rng.integers(0, 4, 90)
    rows[weight == 0] = 1e30
    repeated = rows.repeat(weight, axis=0)
    model = Standardized(SVC()).fit(form(rows), TWO, sample_weight=weight)
    np.testing.assert_allclose(model.mean_[:6], repeated.mean(axis=0)[:6])
    np.testing.assert_allclose(model.scale_, np.where(np.ptp(repeated, 0), repeated.std(0), 1))


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units_change_nothing(unit):
    expected = Standardized(SVC()).fit(X, TWO).predict(NEW)
    assert np.array_equal(Standardized(SVC()).fit(X * unit, TWO).predict(NEW * unit), expected)


def test_a_sparse_table_stays_sparse_and_unchanged(rng):
    table = sparse_random(90, 100_000, density=1e-4, format="csr", random_state=rng)
    before = table.copy()
    model = Standardized(SVC()).fit(table, TWO)
    assert issparse(model.estimator_.support_vectors_)
    assert model.estimator_.support_vectors_.nnz <= table.nnz
    assert (table != before).nnz == 0


def test_either_form_of_rows_can_be_predicted():
    model, rows = fitted("scaled, sparse")
    np.testing.assert_allclose(model.predict(rows), model.predict(rows.toarray()))


def test_scikit_learn_can_tune_it():
    search = GridSearchCV(Standardized(SVC()), {"estimator__C": [1e-3, 3]}, cv=3).fit(X, TWO)
    assert search.best_estimator_.estimator_.C == 3


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        Standardized(SVC()).predict(X)
    with pytest.raises(ValueError, match="precomputed"):
        Standardized(SVC(kernel="precomputed")).fit(X, TWO)
    with pytest.raises(ValueError, match="SVMs"):
        Standardized(StandardScaler()).fit(X, TWO)
