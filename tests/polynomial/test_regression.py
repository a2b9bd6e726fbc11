import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import PolynomialFeatures

from polysep import PolynomialRegression

NIST = ["Filip", "Norris", "Pontius", *(f"Wampler{number}" for number in range(1, 6))]


@pytest.mark.kernels
@pytest.mark.parametrize("name", NIST)
def test_nist_digits_match_numpys(data_dir, name):
    path = data_dir / "nist" / f"{name}.dat"
    certified = np.array(re.findall(r"^\s+B\d+\s+(\S+)", path.read_text(), re.MULTILINE), float)
    y, x = np.loadtxt(path, skiprows=60).T

    def digits(coef):
        return -np.log10(max(abs(coef / certified - 1).max(), 1e-15))

    degree = len(certified) - 1
    ours = digits(PolynomialRegression(degree).fit(x[:, None], y).coef_)
    assert ours >= max(13, digits(np.polynomial.Polynomial.fit(x, y, degree).convert().coef) - 0.5)


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("rows", "columns", "degree"), [(9, 1, 0), (50, 1, 4), (90, 3, 3), (20_001, 2, 2), (99, 40, 1)]
)
def test_weighted_least_squares(rng, rows, columns, degree):
    X, y, weight = rng.normal(1, 2, (rows, columns)), rng.normal(size=rows), rng.uniform(size=rows)
    terms, root = PolynomialFeatures(degree).fit_transform(X), np.sqrt(weight)
    expected = np.linalg.lstsq(terms * root[:, None], y * root, rcond=None)[0]
    model = PolynomialRegression(degree).fit(X, y, weight)
    assert_allclose(model.coef_, expected, atol=1e-11)
    assert_allclose(model.predict(X), terms @ expected, atol=1e-11)
    assert model.loss_ == pytest.approx(np.average((terms @ expected - y) ** 2, weights=weight))


def test_predictions_are_accurate_far_from_the_origin(rng):
    t = rng.integers(0, 1000, (200, 1))
    y = np.polyval([1e-9, -2e-6, 1e-3, 0.5, 3], t[:, 0])
    assert_allclose(PolynomialRegression(4).fit(t + 1e9, y).predict(t + 1e9), y, rtol=1e-12)


def test_an_outlying_x_does_not_cost_the_others_their_terms(rng):
    x = np.r_[rng.uniform(size=100), 1e4]
    y = np.sin(4 * x)
    assert abs(PolynomialRegression(10).fit(x[:, None], y).predict(x[:, None]) - y).max() < 1e-4


def test_too_few_distinct_points_give_the_lowest_degree_through_them():
    model = PolynomialRegression(5).fit([[0], [1], [2], [2]], [1, 2, 4, 6])
    assert_allclose(model.coef_, [1, 0, 1, 0, 0, 0], atol=1e-14)
    assert_array_equal(PolynomialRegression(2).fit([[3]], [7]).coef_, [7, 0, 0])


def test_the_thread_count_changes_no_bit(rng):
    X, y = rng.normal(size=(40_000, 2)), rng.normal(size=40_000)
    one, two = (PolynomialRegression(3, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert_array_equal(one.coef_, two.coef_)
