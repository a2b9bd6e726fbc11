import numpy as np
import pandas as pd
import pytest
from curve_oracles import noisy_classes, read_equation
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import ndtri

from polysep import PolynomialBoundary, PolynomialRegression


@pytest.mark.parametrize("settings", [{}, {"margin": 0}, {"solver": "gd"}])
@pytest.mark.parametrize("degree", [0, 2, 5, 10])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (30, 1990), (100, -1e9), (1e-7, 0)])
def test_the_printed_curve_classifies_as_the_model_does(rng, scale, shift, degree, settings):
    X, z = noisy_classes(rng, 200)
    X[:, 0] = scale * X[:, 0] + shift
    model = PolynomialBoundary(degree, **settings).fit(X, z)
    printed = read_equation(model.equation(), x=X[:, 0])
    assert_array_equal(np.where(X[:, 1] > printed, 1, -1), model.predict(X))
    assert_allclose(printed, model.boundary(X[:, 0]), atol=1e-5)


def test_round_coefficients_are_printed_short():
    x = np.arange(-3.0, 9)[:, None]
    model = PolynomialRegression(4).fit(x, -2 + 0.1 * x[:, 0] - 3e-7 * x[:, 0] ** 3)
    assert model.equation() == "y = -2 + 0.1*x - 3e-07*x^3"
    assert model.equation(latex=True) == r"y = -2 + 0.1\,x - 3 \times 10^{-7}\,x^{3}"
    assert PolynomialRegression().fit(x, 0 * x[:, 0]).equation() == "y = 0"


def test_a_far_column_is_printed_from_a_round_origin():
    t = np.arange(-5.0, 6)
    model = PolynomialRegression(2).fit(1e9 + t[:, None], t**2)
    assert model.equation() == "y = 1*(x - 1000000000)^2"


def test_names_come_from_the_frame_and_stay_text(rng):
    X = pd.DataFrame(rng.uniform(size=(30, 2)), columns=["age", "fee_$ %"])
    model = PolynomialRegression(2).fit(X, 2 * X["age"] * X["fee_$ %"])
    assert model.equation() == "y = 2*age*[fee_$ %]"
    assert model.equation(latex=True) == r"y = 2\,\text{age}\,\text{fee\_\$ \%}"
    assert model.equation(True, names=["x1", "b", "c"]) == r"c = 2\,x_{1}\,b"
    assert PolynomialBoundary().fit(X, X["age"] > 0.5).equation().startswith("[fee_$ %] = ")
    with pytest.raises(ValueError, match="names must list"):
        model.equation(names=["age"])


@pytest.mark.parametrize("margin", ["auto", 0])
@pytest.mark.parametrize("seed", range(30))
def test_a_wild_curve_on_a_skewed_x_is_printed_faithfully(seed, margin):
    rng = np.random.default_rng(seed)
    X, z = noisy_classes(rng, 60)
    X[:, 0] = np.exp(2 * ndtri(X[:, 0]))
    model = PolynomialBoundary(8 + seed % 3, margin=margin, above=1).fit(X, z)
    printed = read_equation(model.equation(), x=X[:, 0])
    assert_array_equal(np.where(X[:, 1] > printed, 1, -1), model.predict(X))
