import numpy as np
import pytest
from curve_oracles import noisy_classes
from numpy.testing import assert_allclose
from sklearn.preprocessing import PolynomialFeatures

from polysep import ConvergenceWarning, PolynomialBoundary, PolynomialRegression


def classic_descent(X, z, degree, steps, margin=0.0, rate=0.1, weight=None):
    """The coefficients, and the loss at the start and after each step."""
    terms = PolynomialFeatures(degree).fit_transform(X[:, :-1])
    share = np.ones(len(z)) / len(z) if weight is None else weight / weight.sum()
    theta, losses = np.zeros(terms.shape[1]), []
    while True:
        shortfall = margin + z * (terms @ theta - X[:, -1])
        losses.append(share @ shortfall.clip(0))
        if len(losses) > steps or not (shortfall > 0).any():
            return theta, losses
        theta -= rate * (share * z * (shortfall > 0)) @ terms


def descent(degree=2, **settings):
    return PolynomialBoundary(degree, solver="gd", keep_history=True, **settings)


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("rows", "degree", "margin"),
    [(13, 0, 0.3), (61, 1, 0), (104, 2, "auto"), (300, 3, 0.05), (500, 8, 0), (4500, 3, 0)],
)
def test_the_steps_are_the_formulas(rng, rows, degree, margin):
    X, z = noisy_classes(rng, rows)
    weight = rng.uniform(1, 2, rows) if rows < 100 else None
    model = descent(degree, margin=margin, max_iter=1500).fit(X, z, weight)
    theta, losses = classic_descent(X, z, degree, 1500, model.margin_, weight=weight)
    assert model.margin_ == (0 if margin == "auto" else margin)
    assert_allclose(model.coef_, theta, atol=1e-11)
    assert_allclose(model.loss_history_, losses, atol=1e-12)
    assert (model.n_iter_, model.loss_) == (1500, pytest.approx(losses[-1]))


@pytest.mark.kernels
def test_the_steps_are_the_formulas_with_more_columns(rng):
    X, z = noisy_classes(rng, 2500)
    X = np.column_stack([rng.uniform(size=(2500, 2)), X])
    model = descent(learning_rate=0.3, max_iter=1000).fit(X, z)
    assert_allclose(model.coef_, classic_descent(X, z, 2, 1000, rate=0.3)[0], atol=1e-11)


def test_a_column_outside_the_unit_interval_is_mapped_onto_it(rng):
    X, z = noisy_classes(rng, 100)
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    theta, losses = classic_descent(X, z, 2, 500, margin=0.02)
    model = descent(margin=0.8, max_iter=500).fit(X * [100, 40] + [-20, 7], z)
    assert_allclose(model.boundary(100 * X[:, 0] - 20), 7 + 40 * np.polyval(theta[::-1], X[:, 0]))
    assert_allclose(model.loss_history_, 40 * np.array(losses))


def test_it_stops_when_the_gradient_is_zero(rng):
    X, z = noisy_classes(rng, 200, noise=0)
    X[:, 1] = 0.5 + 0.4 * (X[:, 1] - 0.5) + 0.03 * z
    model = descent().fit(X, z)
    assert model.n_iter_ == len(classic_descent(X, z, 2, 50_000)[1]) - 1 < 50_000
    assert model.loss_ == model.loss_history_[-1] == 0


@pytest.mark.parametrize("upper", [-1, 1])
def test_it_finds_the_upper_class_of_many_rows(rng, upper):
    X, z = noisy_classes(rng, 10_000)
    assert descent(max_iter=1).fit(X, upper * z).above_ == upper


def test_the_history_is_kept_only_on_request(rng):
    model = descent(max_iter=5).fit(*noisy_classes(rng, 50))
    assert len(model.loss_history_) == 6
    model.set_params(keep_history=False).fit(*noisy_classes(rng, 50))
    assert not hasattr(model, "loss_history_")


def test_divergence_is_reported(rng):
    X, z = noisy_classes(rng, 100)
    with pytest.warns(ConvergenceWarning, match="diverged at learning_rate=1000"):
        descent(learning_rate=1000).fit(X, z)
    with pytest.warns(ConvergenceWarning, match="diverged"):
        PolynomialRegression(solver="gd", learning_rate=5, max_iter=10).fit(X[:, :1], X[:, 1])
    with pytest.raises(ValueError, match=r"diverged.*lower learning_rate"):
        PolynomialRegression(solver="gd", learning_rate=5).fit(X[:, :1], X[:, 1])


def test_regression_takes_the_formulas_steps(rng):
    X, y = rng.uniform(size=(70, 2)), rng.uniform(size=70)
    terms, theta, losses = PolynomialFeatures(2).fit_transform(X), np.zeros(6), []
    for _ in range(200):
        losses.append(np.mean((terms @ theta - y) ** 2))
        theta -= 0.1 * 2 * (terms @ theta - y) @ terms / 70
    model = PolynomialRegression(2, solver="gd", max_iter=200, keep_history=True).fit(X, y)
    assert_allclose(model.coef_, theta, atol=1e-13)
    assert_allclose(model.loss_history_[:-1], losses)


def test_regression_descends_to_the_exact_fit_in_any_units(rng):
    X = rng.uniform(100, 900, (50, 1))
    y = 3e4 - 7 * X[:, 0] + rng.normal(0, 100, 50)
    exact, descended = (PolynomialRegression(solver=s).fit(X, y) for s in ("exact", "gd"))
    assert_allclose([*descended.coef_, descended.loss_], [*exact.coef_, exact.loss_])
    assert descended.n_iter_ < 50_000
