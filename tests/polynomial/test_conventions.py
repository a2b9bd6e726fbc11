import _thread
import subprocess
import sys
import threading

import numpy as np
import pytest
from curve_oracles import noisy_classes
from sklearn.utils.estimator_checks import check_estimator

from polysep import NotFittedError, PolynomialBoundary, PolynomialRegression


@pytest.mark.filterwarnings("ignore:.*(does not inherit|Skipping check)")
@pytest.mark.parametrize("estimator", [PolynomialBoundary(), PolynomialRegression()], ids=repr)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"degree": -1}, "degree must be an integer from 0 to 50"),
        ({"degree": 10**9}, "degree must be"),
        ({"degree": 2.5}, "degree must be"),
        ({"margin": -1}, "margin must be"),
        ({"margin": np.inf}, "margin must be"),
        ({"margin": 1e200}, "overflows"),
        ({"above": "top"}, r"above must be one of the classes, \[-1, 1\]"),
        ({"solver": "newton"}, "solver must be one of 'exact', 'gd'"),
        ({"learning_rate": 0}, "learning_rate must be"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"max_iter": 10**12, "solver": "gd", "keep_history": True}, "max_iter must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_a_bad_setting_is_named(rng, settings, message):
    with pytest.raises(ValueError, match=message):
        PolynomialBoundary(**settings).fit(*noisy_classes(rng, 20))


@pytest.mark.parametrize(
    ("X", "labels", "message"),
    [
        ([[0, 1], [1, np.nan]], [0, 1], "NaN at row 1, column 1"),
        ([[0, 1], [1, 2]], [1, 1], "1 class"),
        ([[0, 1], [1, 2], [2, 2]], [0, 1, 2], "3 classes"),
        ([[0, 1], [1, 2]], [0, 1, 1], "2 rows but 3"),
        ([[0], [1]], [0, 1], "needs two columns"),
        (np.eye(2, 100), [0, 1], "5,050 terms, and the limit is 2,000"),
        ([[-1e308, 0], [1e308, 1]], [0, 1], "overflows"),
        ([[0, 0], [1e-300, 0], [2e-300, 0]], [0, 1, 0], "coefficients overflow"),
    ],
)
def test_bad_data_is_named(X, labels, message):
    with pytest.raises(ValueError, match=message):
        PolynomialBoundary().fit(X, labels)


def test_the_curve_takes_any_shape_and_refuses_what_it_cannot_compute(rng):
    with pytest.raises(NotFittedError):
        PolynomialBoundary().boundary([1])
    model = PolynomialBoundary().fit(*noisy_classes(rng, 50))
    assert np.isscalar(model.boundary(0.5))
    for given, returned in [((0,), (0,)), ((3,), (3,)), ((3, 1), (3,)), ((3, 2), (3, 2))]:
        assert model.boundary(np.zeros(given)).shape == returned
    with pytest.raises(ValueError, match="NaN"):
        model.boundary([np.nan])
    with pytest.raises(ValueError, match="row 1 is so far"):
        model.predict([[0, 0], [1e300, 0]])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("coef_", np.zeros(3)),
        ("coef_", np.zeros(9)),
        ("basis_coef_", np.zeros((2, 2))),
        ("nodes_", np.full((1, 2), np.nan)),
        ("scales_", None),
        ("degree_", 7),
        ("n_features_in_", 3),
        ("classes_", np.arange(3)),
        ("above_", 5),
        ("margin_", -1.0),
    ],
)
def test_attributes_set_by_hand_are_refused(rng, name, value):
    X, z = noisy_classes(rng, 50)
    model = PolynomialBoundary().fit(X, z)
    setattr(model, name, value)
    with pytest.raises(ValueError, match=r"must be|does not match"):
        model.predict(X)


def test_another_machines_rounding_is_accepted(rng):
    X, z = noisy_classes(rng, 50)
    model = PolynomialBoundary().fit(X, z)
    score, model.coef_ = model.score(X, z), np.nextafter(model.coef_, 0)
    assert model.score(X, z) == score


def test_ctrl_c_ends_an_endless_descent(rng):
    X, z = noisy_classes(rng, 100, noise=0.3)
    model = PolynomialBoundary(solver="gd", max_iter=10**15)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
        model.fit(X, z)
    assert not hasattr(model, "coef_")


def test_a_fit_loads_nothing_heavy():
    script = (
        "import sys, polysep;"
        "polysep.PolynomialBoundary().fit([[0, 0], [1, 1]], [0, 1]).equation();"
        "print({'scipy', 'sklearn', 'pandas', 'numpy.ma', 'numpy.random'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
