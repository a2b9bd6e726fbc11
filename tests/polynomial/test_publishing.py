import numpy as np
import pytest
from curve_oracles import hinge, noisy_classes, read_equation
from numpy.testing import assert_allclose, assert_array_equal

from polysep import PolynomialBoundary


@pytest.mark.parametrize("truth", [[0.5], [0.7, 0.1], [3, -3, 0.9], [-8, 12, -4.8, 0.9]])
def test_auto_finds_the_degree_that_made_the_data(rng, truth):
    X = rng.uniform(size=(600, 2))
    labels = X[:, 1] + rng.normal(0, 0.05, 600) > np.polyval(truth, X[:, 0])
    model = PolynomialBoundary("auto").fit(X, labels)
    mean, error = model.degree_scores_.T
    assert model.degree_ == np.argmax(mean >= mean.max() - error[mean.argmax()]) == len(truth) - 1
    assert_array_equal(model.coef_, PolynomialBoundary(model.degree_).fit(X, labels).coef_)


def test_draws_ignore_row_order_label_names_absent_rows_and_threads(rng):
    X, z = noisy_classes(rng, 700, noise=0.2)
    X, rows = X.round(1), rng.permutation(600)
    weight = np.arange(700) < 600
    first = PolynomialBoundary("auto", n_jobs=1).fit(X, z, weight)
    second = PolynomialBoundary("auto", n_jobs=2).fit(X[rows], -z[rows])
    assert_array_equal(first.degree_scores_, second.degree_scores_)
    assert_array_equal(
        first.confidence_band(X, z, [0.2, 0.7], n_resamples=20, sample_weight=weight),
        second.confidence_band(X[rows], -z[rows], [0.2, 0.7], n_resamples=20),
    )


def test_auto_needs_rows_to_hold_out():
    with pytest.raises(ValueError, match="two rows of each class"):
        PolynomialBoundary("auto").fit([[0, 0], [1, 0], [1, 1]], [0, 0, 1])


def test_the_band_is_as_wide_as_the_curve_varies_between_samples(rng):
    x = np.linspace(0.1, 0.9, 9)
    curves = [PolynomialBoundary(3).fit(*noisy_classes(rng, 500)).boundary(x) for _ in range(200)]
    X, z = noisy_classes(rng, 500)
    model = PolynomialBoundary(3).fit(X, z)
    lower, upper = model.confidence_band(X, z, x)
    assert ((lower < model.boundary(x)) & (model.boundary(x) < upper)).all()
    assert (upper - lower).mean() == pytest.approx(3.92 * np.std(curves, axis=0).mean(), rel=0.25)
    inner = model.confidence_band(X, z, x, level=0.5)
    assert ((lower < inner[0]) & (inner[1] < upper)).all()
    assert (model.confidence_band(X, z, x, random_state=1)[0] != lower).any()


@pytest.mark.parametrize("recall", [0.01, 0.5, 0.9, 1])
@pytest.mark.parametrize("label", [-1, 1])
@pytest.mark.parametrize("upper", [-1, 1])
def test_a_shift_just_reaches_the_recall(rng, upper, label, recall):
    X, z = noisy_classes(rng, 300, noise=0.2)
    z = upper * z
    model = PolynomialBoundary().fit(X, z)
    before = model.decision_function(X)
    shifted = model.shift_to_recall(X, z, recall, label)
    assert (shifted.predict(X)[z == label] == label).sum() == np.ceil(recall * (z == label).sum())
    assert_array_equal(shifted.coef_[1:], model.coef_[1:])
    assert_array_equal(model.decision_function(X), before)
    assert shifted.loss_ == pytest.approx(hinge(shifted, X, z))
    is_over = X[:, 1] > read_equation(shifted.equation(), x=X[:, 0])
    assert_array_equal(is_over, shifted.predict(X) == upper)


def test_the_band_moves_with_a_shifted_curve(rng):
    X, z = noisy_classes(rng, 100)
    model = PolynomialBoundary().fit(X, z)
    before, after = (
        np.array(m.confidence_band(X, z, X[:, 0], n_resamples=9)) - m.boundary(X[:, 0])
        for m in (model, model.shift_to_recall(X, z, 0.3))
    )
    assert_allclose(after, before, atol=1e-12)


def test_a_shift_counts_weights_as_repeats(rng):
    X, z = noisy_classes(rng, 100, noise=0.2)
    model, weight = PolynomialBoundary().fit(X, z), rng.integers(0, 4, 100)
    repeated = model.shift_to_recall(X.repeat(weight, axis=0), z.repeat(weight), 0.8)
    assert_allclose(model.shift_to_recall(X, z, 0.8, sample_weight=weight).coef_, repeated.coef_)


def test_bad_requests_are_named(rng):
    X, z = noisy_classes(rng, 50)
    model = PolynomialBoundary().fit(X, z)
    with pytest.raises(ValueError, match="recall must be"):
        model.shift_to_recall(X, z, 90)
    with pytest.raises(ValueError, match="label must be one of the classes"):
        model.shift_to_recall(X, z, 0.9, label=0)
    with pytest.raises(ValueError, match="not the model's"):
        model.confidence_band(X, z > 0, [0.5])
    with pytest.raises(ValueError, match="level must be"):
        model.confidence_band(X, z, [0.5], level=95)
