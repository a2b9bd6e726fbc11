"""Few support vectors, where a quick solver goes on trial ahead of the interior point."""

import numpy as np
import pytest
import sklearn.svm
from optimality import assert_agrees_with_libsvm, assert_optimal
from sklearn.datasets import make_blobs

import polysep

TRIALS = pytest.mark.parametrize(
    ("kernel", "rows", "columns", "solver"),
    [("linear", 900, 30, "smo"), ("linear", 700, 120, "coordinate"), ("poly", 3000, 6, "smo")],
)


def blobs(rows, columns, classes=2):
    X, y = make_blobs(rows, columns, centers=classes, random_state=1)
    return X / 4, y


@TRIALS
@pytest.mark.parametrize("C", [10, 1e5])
def test_the_trial_finds_the_optimum(kernel, rows, columns, solver, C):
    X, y = blobs(rows, columns)
    model = polysep.SVC(C=C, kernel=kernel, gamma=0.1).fit(X, y)
    assert model.solver_ == solver
    assert_optimal(model, X, y)


@TRIALS
def test_mistakes_that_a_sample_misses_hand_the_fit_over(kernel, rows, columns, solver):
    X, y = blobs(rows, columns)
    y[1::97] ^= 1
    model = polysep.SVC(C=1000, kernel=kernel, gamma=0.1).fit(X, y)
    assert model.solver_ == "interior"
    assert_optimal(model, X, y)
    with pytest.raises(polysep.NotSeparableError):
        model.set_params(C=np.inf).fit(np.vstack([X, X[:1]]), [*y, 1 - y[0]])


@TRIALS
def test_a_limit_on_the_steps_is_not_spent_on_a_trial(kernel, rows, columns, solver):
    X, y = blobs(rows, columns)
    y[1::97] ^= 1
    assert_optimal(polysep.SVC(C=1000, kernel=kernel, gamma=0.1, max_iter=90).fit(X, y), X, y)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize(("rows", "columns", "classes"), [(900, 8, 9), (900, 70, 2), (900, 70, 3)])
def test_any_number_of_classes(kernel, rows, columns, classes):
    params = {"kernel": kernel, "tol": 1e-5, "decision_function_shape": "ovo"}
    ours, theirs = polysep.SVC(**params), sklearn.svm.SVC(**params)
    assert_agrees_with_libsvm(ours, theirs, *blobs(rows, columns, classes))


@TRIALS
@pytest.mark.parametrize("noise", [0.03, 0.3])
def test_regression_inside_and_outside_the_tube(kernel, rows, columns, solver, noise, rng):
    X, y = rng.normal(size=(rows // 3, columns)), noise * rng.normal(size=rows // 3)
    params = {"kernel": kernel, "tol": 1e-5, "C": 0.1 if noise > 0.1 else 10}
    assert_agrees_with_libsvm(polysep.SVR(**params), sklearn.svm.SVR(**params), X, y)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_an_exact_regression_on_wide_rows_from_a_warm_start(kernel, rng):
    causes = rng.normal(size=(500, 3))
    X, y = causes @ rng.normal(size=(3, 600)), 0.2 * causes[:, 0]
    ours = polysep.SVR(kernel=kernel, tol=1e-6, warm_start=True).fit(X, np.cos(9 * y))
    assert_agrees_with_libsvm(ours, sklearn.svm.SVR(kernel=kernel, tol=1e-6), X, y)


@TRIALS
def test_a_class_of_three_rows(kernel, rows, columns, solver):
    X, y = blobs(rows, columns)
    kept = (y == 0) | (np.cumsum(y) <= 3)
    model = polysep.SVC(C=10, kernel=kernel, gamma=0.1).fit(X[kept], y[kept])
    assert model.solver_ == solver
    assert_optimal(model, X[kept], y[kept])
