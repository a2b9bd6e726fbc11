"""Bad parameters, impossible problems, edited models and interruptions."""

import copy
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import linprog

from polysep import SVC, SVCCV, SVR, ConvergenceWarning, NotSeparableError, NuSVC


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("C", value) for value in (0, -1, np.nan, "1")],
        *[("gamma", value) for value in (-1, np.inf, "fast", None)],
        *[("degree", value) for value in (-1, 2.5, 2**40)],
        ("kernel", "gaussian"),
        ("coef0", np.nan),
        ("tol", 0),
        ("cache_size", 0),
        ("max_iter", -2),
        ("solver", "newton"),
        ("n_jobs", 0),
        ("shrinking", "no"),
        ("probability", "yes"),
        ("warm_start", None),
        ("verbose", -1),
        ("random_state", "seed"),
        ("decision_function_shape", "ova"),
        ("class_weight", "auto"),
        ("class_weight", {"cat": 2}),
        ("class_weight", {0: -1}),
    ],
)
def test_bad_parameter_is_named(name, value, sample):
    with pytest.raises(ValueError, match=name):
        SVC(**{"probability": True, name: value}).fit(*sample())


def test_impossible_problems_name_their_cause(sample):
    X, y = sample()
    with pytest.raises(ValueError, match=r"at most 0\.666667"):
        NuSVC(nu=0.7).fit(X, y == 0)
    with pytest.raises(ValueError, match="not finite"):
        SVC(kernel="poly", gamma=1).fit(X * 1e200, y)
    with pytest.raises(ValueError, match=r"'coordinate'.*rbf"):
        SVC(solver="coordinate").fit(X, y)
    with pytest.raises(ValueError, match="5000 classes"):
        SVC().fit(np.zeros((5000, 1)), range(5000))
    with pytest.raises(ValueError, match="square"):
        SVC(kernel="precomputed").fit(X, y)
    with pytest.raises(ValueError, match="returned shape"):
        SVC(kernel=lambda A, B: A).fit(X, y)


def test_inseparable_rows_prove_it(sample):
    X, y = sample(rows=300, classes=2)
    with pytest.raises(NotSeparableError, match="Use a finite C") as caught:
        SVC(np.inf, "linear").fit(X, y)
    rows = caught.value.rows
    sides = np.c_[X, np.ones(len(y))][rows] * (1 - 2 * y[rows, None])
    assert linprog(np.zeros(5), sides, -np.ones(len(rows)), bounds=(None, None)).status == 2


def test_failed_fit_keeps_the_last_model(sample):
    X, y = sample()
    model = NuSVC().fit(X, y)
    wanted = model.predict(X)
    with pytest.raises(ValueError, match="infeasible"):
        model.fit(X[:, :2], np.arange(len(y)) == 0)
    assert_array_equal(model.predict(X), wanted)


def test_callable_kernel_on_text():
    def shared_letters(words, others):
        return [[len(set(a) & set(b)) for b in others] for a in words]

    model = SVC(10, shared_letters).fit(["aab", "abb", "xxy", "xyy"], [0, 0, 1, 1])
    assert model.predict(["ba", "yx"]).tolist() == [0, 1]


def test_only_verbose_prints(sample, capfd):
    SVC().fit(*sample())
    assert capfd.readouterr() == ("", "")
    SVC(verbose=True).fit(*sample())
    assert "support vectors" in capfd.readouterr().out


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_edits_reach_predictions(kernel, form, sample):
    X, y = sample(SVR)
    model = SVR(kernel=kernel).fit(form(X), y)
    intercept, multipliers = model.intercept_, model.dual_coef_
    slope = model.predict(X) - intercept
    intercept[0] = 5
    assert_allclose(model.predict(X), slope + 5)
    multipliers *= 2
    assert_allclose(copy.deepcopy(model).predict(X), 2 * slope + 5, atol=1e-8)
    model.intercept_ = [0]
    assert_allclose(model.predict(X), 2 * slope, atol=1e-8)


@pytest.mark.parametrize(
    "name",
    [
        "support_",
        "support_vectors_",
        "n_support_",
        "dual_coef_",
        "intercept_",
        "classes_",
        "probA_",
    ],
)
def test_inconsistent_attributes_are_refused(name, sample):
    X, y = sample()
    model = SVC(probability=True).fit(X, y)
    model.predict(X)
    setattr(model, name, getattr(model, name)[:-1])
    with pytest.raises(ValueError, match=name):
        model.predict(X)


def test_support_outside_a_precomputed_kernel_is_refused():
    model = SVC(kernel="precomputed").fit(np.eye(4), [0, 0, 1, 1])
    assert model.support_vectors_.size == 0
    model.support_[0] = 4
    with pytest.raises(ValueError, match="support_"):
        model.predict(np.eye(4))


@pytest.mark.parametrize("model", [SVC(1e4), SVR(C=1e4), SVCCV([1e4], [1], n_jobs=2)], ids=repr)
def test_ctrl_c_stops_every_thread(model, rng):
    X, y = rng.normal(size=(30_000, 6)), rng.integers(2, size=30_000)
    before = threading.active_count()
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    timer.join()
    assert threading.active_count() == before
    assert not hasattr(model, "support_")


def test_an_asymmetric_kernel_matrix_stands_for_its_symmetric_part(rng):
    K, y = rng.normal(size=(120, 120)), rng.integers(2, size=120)
    with pytest.warns(UserWarning, match="not symmetric"):
        model = SVC(kernel="precomputed").fit(K, y)
    expected = SVC(kernel="precomputed").fit((K + K.T) / 2, y)
    assert np.array_equal(model.dual_coef_, expected.dual_coef_)


def test_a_hard_margin_names_an_indefinite_kernel(rng):
    with pytest.raises(ValueError, match="positive semidefinite"):
        SVC(C=np.inf, kernel="sigmoid").fit(rng.normal(size=(120, 4)), rng.integers(2, size=120))


def test_a_nu_that_leaves_no_margin_is_raised_until_one_is_left(rng):
    X = rng.normal(size=(300, 2))
    y = X[:, 0] + rng.normal(size=300) > 0
    with pytest.warns(ConvergenceWarning, match="nu=0.1 leaves no margin.*used instead"):
        model = NuSVC(nu=0.1, kernel="linear").fit(X, y)
    assert model.score(X, y) >= np.mean((X[:, 0] > 0) == y) - 0.02
    with pytest.raises(ValueError, match="no larger nu"):
        NuSVC(kernel="linear").fit(np.vstack([X, X]), np.append(y, ~y))
