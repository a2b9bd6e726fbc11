import numpy as np
import pytest
from curve_oracles import basis, hinge, noisy_classes, optimal_loss, widest_gap
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.preprocessing import PolynomialFeatures

from polysep import PolynomialBoundary, horner

SPREADS = {
    "uniform": lambda rng, rows: rng.uniform(size=rows),
    "skewed": lambda rng, rows: rng.exponential(size=rows),
    "tied": lambda rng, rows: rng.integers(0, 8, rows).astype(float),
    "far": lambda rng, rows: rng.uniform(1e9, 1e9 + 100, rows),
}


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("degree", range(11))
def test_the_loss_is_the_linear_programs_optimum(rng, degree, spread):
    X, z = noisy_classes(rng, 300, x=SPREADS[spread](rng, 300))
    model = PolynomialBoundary(degree, margin=0).fit(X, z)
    assert model.loss_ == pytest.approx(optimal_loss(basis(X[:, 0], degree), X[:, 1], z), rel=1e-6)
    assert model.loss_ == pytest.approx(hinge(model, X, z), rel=1e-9)


@pytest.mark.parametrize("seed", range(1, 9))
def test_a_long_tail_does_not_keep_the_curve_from_the_optimum(seed):
    rng = np.random.default_rng(seed)
    X, z = noisy_classes(rng, 300, x=rng.lognormal(size=300))
    # Here the other solver's basis loses digits, so its answer is only a bound.
    bound = optimal_loss(basis(X[:, 0], 8), X[:, 1], z)
    assert hinge(PolynomialBoundary(8, margin=0).fit(X, z), X, z) < bound * (1 + 1e-6)


@pytest.mark.kernels
@pytest.mark.parametrize("rows", [37, 3000])
def test_a_fixed_margin_in_any_units_with_weights_and_more_columns(rng, rows):
    X, z = noisy_classes(rng, rows)
    X = np.column_stack([rng.normal(size=rows), 50 * X[:, 0], 300 - 1000 * X[:, 1]])
    weight = rng.exponential(size=rows)
    model = PolynomialBoundary(margin=80).fit(X, z, weight)
    features = PolynomialFeatures(2).fit(X[:, :2])
    terms = features.transform(X[:, :2])
    assert (model.above_, model.margin_) == (-1, 80)
    assert model.loss_ == pytest.approx(optimal_loss(terms, X[:, 2], -z, 80, weight), rel=1e-6)
    assert model.loss_ == pytest.approx(hinge(model, X, z, weight))
    assert_array_equal(model.powers_, features.powers_)
    assert_allclose(terms @ model.coef_, model.boundary(X[:, :2]), atol=1e-8)


@pytest.mark.parametrize("margin", ["auto", 0, 1e-7])
@pytest.mark.parametrize(("rows", "degree"), [(30, 3), (200, 6), (4000, 3)])
def test_separable_classes_get_the_widest_gap(rng, rows, degree, margin):
    X, z = noisy_classes(rng, rows, noise=0)
    model = PolynomialBoundary(degree, margin=margin).fit(X, z)
    gap = widest_gap(basis(X[:, 0], degree), X[:, 1], z)
    assert (z * model.decision_function(X)).min() == pytest.approx(gap, rel=1e-5)
    assert model.margin_ == pytest.approx(gap if margin == "auto" else margin, rel=1e-5)
    assert model.loss_ == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("degree", range(1, 5))
def test_classes_that_only_touch_have_no_loss(degree):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X = rng.integers(0, 4, (40, 2))
        labels = X.sum(axis=1) + rng.uniform(-0.5, 0.5, 40) > 3
        assert PolynomialBoundary(degree, margin=0).fit(X, labels).loss_ < 1e-9


def test_the_learned_margin_is_that_of_the_linear_svm(rng):
    X, z = noisy_classes(rng, 40, noise=0.2)
    u = (X[:, 1] - X[:, 1].mean()) / X[:, 1].std()
    rows = np.column_stack([z * u, -z[:, None] * basis(X[:, 0], 2), np.eye(40)])
    ridge, cost = np.r_[1e-6, 0, 1e-9, 1e-9, np.zeros(40)], np.r_[np.zeros(4), np.ones(40)]
    best = minimize(
        lambda w: (cost @ w + ridge @ w**2 / 2, cost + ridge * w),
        2 * cost,
        jac=True,
        bounds=[(None, None)] * 4 + [(0, None)] * 40,
        constraints={"type": "ineq", "fun": lambda w: rows @ w - 1, "jac": lambda w: rows},
        tol=1e-12,
    ).x
    model = PolynomialBoundary().fit(X, z)
    assert model.margin_ == pytest.approx(X[:, 1].std() / best[0], rel=1e-6)
    assert_allclose(z * model.decision_function(X), model.margin_ * rows[:, :4] @ best[:4], 1e-5)


@pytest.mark.parametrize("settings", [{}, {"margin": 0}, {"solver": "gd"}])
@pytest.mark.parametrize("names", [("a", "b"), ("b", "a"), (True, False), (0.5, 7.25)])
def test_any_two_labels_in_either_place(rng, names, settings):
    X, z = noisy_classes(rng, 100)
    labels = np.where(z > 0, *names)
    model = PolynomialBoundary(**settings).fit(X, labels)
    assert model.above_ == names[0]
    assert_array_equal(model.coef_, PolynomialBoundary(**settings).fit(X, z).coef_)
    assert_array_equal(model.predict(X), np.where(X[:, 1] > model.boundary(X[:, 0]), *names))
    assert_array_equal(model.decision_function(X) > 0, model.predict(X) == max(names))


@pytest.mark.parametrize("upper", [-1, 1])
def test_a_point_on_the_curve_is_of_the_lower_class(rng, upper):
    X, z = noisy_classes(rng, 100)
    model = PolynomialBoundary().fit(X, upper * z)
    on_curve = np.column_stack([X[:, 0], model.boundary(X[:, 0])])
    assert (model.predict(on_curve) == -upper).all()
    assert ((model.decision_function(on_curve) > 0) == (upper < 0)).all()


@pytest.mark.parametrize("seed", range(12))
def test_a_fixed_margin_takes_the_side_of_lower_loss(seed):
    X, z = noisy_classes(np.random.default_rng(seed), 60, noise=30)
    losses = {s: optimal_loss(basis(X[:, 0], 2), X[:, 1], s * z) for s in (-1, 1)}
    for solver in ("exact", "gd"):
        model = PolynomialBoundary(margin=0, solver=solver, max_iter=1).fit(X, z)
        assert model.above_ == min(losses, key=losses.get)
    for side, loss in losses.items():
        assert PolynomialBoundary(margin=0, above=side).fit(X, z).loss_ == pytest.approx(loss)


@pytest.mark.parametrize("seed", range(8))
def test_a_capped_margin_ends_at_the_fewest_errors(seed):
    rng = np.random.default_rng(seed)
    X, weight = rng.uniform(size=(1000, 2)).round(2), rng.integers(1, 4, 1000)
    labels = X[:, 0] + rng.normal(0, 0.2, 1000) > 0.5 + seed / 15
    model = PolynomialBoundary().fit(X, labels, weight)
    assert model.margin_is_capped_
    assert model.margin_ == pytest.approx(4 * np.repeat(X[:, 1], weight).std())
    assert model.loss_ == pytest.approx(hinge(model, X, labels, weight))
    score = model.decision_function(X).round(6)
    errors = ((score > np.r_[-np.inf, score][:, None]) != labels) @ weight
    assert weight @ (model.predict(X) != labels) == errors.min()


@pytest.mark.parametrize("settings", [{}, {"margin": 0}, {"margin": 0.1}, {"solver": "gd"}])
@pytest.mark.parametrize("noise", [0, 0.1, 10])
def test_row_order_and_repeats_for_weights_change_no_bit(rng, noise, settings):
    X, z = noisy_classes(rng, 150, noise)
    weight = rng.integers(0, 4, 150)
    rows = rng.permutation(np.repeat(np.arange(150), weight))
    X[weight == 0] = 1e12
    weighted = PolynomialBoundary(**settings).fit(X, z, weight)
    assert_array_equal(weighted.coef_, PolynomialBoundary(**settings).fit(X[rows], z[rows]).coef_)


@pytest.mark.parametrize("settings", [{}, {"margin": 0}, {"solver": "gd", "max_iter": 300}])
def test_a_large_fit_depends_on_neither_threads_nor_row_order(rng, settings):
    X, z = noisy_classes(rng, 60_000)
    one, two = (PolynomialBoundary(3, n_jobs=jobs, **settings).fit(X, z) for jobs in (1, 2))
    assert_array_equal(one.coef_, two.coef_)
    assert_array_equal(one.decision_function(X), two.decision_function(X))
    rows = np.argsort(z)
    assert_allclose(PolynomialBoundary(3, **settings).fit(X[rows], z[rows]).coef_, one.coef_, 1e-5)


def test_class_weights_multiply_the_rows_and_their_scale_is_free(rng):
    X, z = noisy_classes(rng, 200, noise=0.3)
    weight = np.where(z > 0, 5.0, 1.0)
    expected = PolynomialBoundary(class_weight={1: 5}).fit(X, z).coef_
    for scale in 1, 1e-14, 1e9:
        assert_allclose(PolynomialBoundary().fit(X, z, scale * weight).coef_, expected, 1e-5)


@pytest.mark.parametrize("settings", [{}, {"margin": 0}, {"solver": "gd"}])
@pytest.mark.parametrize(("scale", "shift"), [(1, 1e9), (1e-9, 0), (1e30, -3e31)])
def test_units_do_not_change_the_curve(rng, scale, shift, settings):
    X, z = noisy_classes(rng, 200)
    X = (100 * X).round() - 30
    plain = PolynomialBoundary(3, **settings).fit(X, z)
    assert_allclose(horner(plain.coef_, X[:, 0]), plain.boundary(X[:, 0]), atol=1e-10)
    moved = X * scale + shift
    distances = PolynomialBoundary(3, **settings).fit(moved, z).decision_function(moved)
    assert_allclose(distances / scale, plain.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("settings", [{}, {"margin": 0}, {"margin": 0.05}])
@pytest.mark.parametrize("degree", [1, 2, 5])
def test_classes_that_x_alone_separates(rng, degree, settings):
    X, z = rng.uniform(size=(60, 2)), np.repeat([0, 1], 30)
    X[:, 0] += 1.2 * z
    for table in X, X * [1, 0]:
        model = PolynomialBoundary(degree, **settings).fit(table, z)
        assert model.score(table, z) == 1
        assert abs(model.decision_function(table)).max() < 1e3


@pytest.mark.parametrize("seed", range(10))
def test_a_threshold_on_x_is_found_under_wild_weights(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1500, 2))
    model = PolynomialBoundary(2 + seed % 3).fit(X, X[:, 0] > 0.3, rng.lognormal(0, 4, 1500))
    assert model.score(X, X[:, 0] > 0.3) == 1
    assert abs(model.coef_).max() < 1e7


@pytest.mark.parametrize("settings", [{}, {"margin": 0}])
def test_columns_that_add_nothing_get_no_coefficient(rng, settings):
    X, z = noisy_classes(rng, 80)
    flat = PolynomialBoundary(3, **settings).fit(X * [0, 1] + [7, 0], z)
    assert_allclose(flat.coef_, [*PolynomialBoundary(0, **settings).fit(X, z).coef_, 0, 0, 0])
    twice = PolynomialBoundary(**settings).fit(X[:, [0, 0, 1]], z)
    assert_allclose(twice.coef_[[0, 1, 3]], PolynomialBoundary(**settings).fit(X, z).coef_, 1e-6)
    assert not twice.coef_[[2, 4, 5]].any()


@pytest.mark.parametrize("settings", [{}, {"margin": 0}, {"solver": "gd"}])
@pytest.mark.parametrize(
    "X", [[[0, 0], [0, 0]], [[3, 4], [3, 4]], [[0, 0], [0, 1]], [[1, 5], [2, 5]]]
)
def test_two_rows_give_a_finite_model(X, settings):
    model = PolynomialBoundary(4, **settings).fit(X, [0, 1])
    assert np.isfinite([*model.coef_, model.margin_, model.loss_]).all()
    if X[0] != X[1] and "solver" not in settings:
        assert model.score(X, [0, 1]) == 1


@pytest.mark.parametrize(
    "form", [np.asfortranarray, lambda X: X.astype("f"), lambda X: X[::-1].copy()[::-1], list]
)
def test_any_layout_gives_the_same_bits(rng, form):
    X, z = noisy_classes(rng, 300)
    X = X.astype("f").astype(float)
    expected = PolynomialBoundary().fit(X, z).decision_function(X)
    assert_array_equal(PolynomialBoundary().fit(form(X), z).decision_function(form(X)), expected)


def test_rows_of_both_classes_on_a_lossless_curve_are_under_it(rng):
    for _ in range(20):
        x, y = rng.integers(0, 21, 60), np.arange(60) % 3
        upper = (y == 2) | ((y == 1) & (rng.random(60) < 0.5))
        model = PolynomialBoundary(3, margin=0).fit(np.c_[x, y], upper)
        on_curve = abs(model.boundary(x) - y) < 1e-9
        assert on_curve.any()
        assert not model.predict(np.c_[x, y])[on_curve].any()


def test_many_rows_that_x_alone_separates_are_all_right(rng):
    X = rng.uniform(0, 100, (100_000, 2))
    model = PolynomialBoundary().fit(X, X[:, 0] > 50)
    assert model.score(X, X[:, 0] > 50) == 1


@pytest.mark.parametrize("wild", [999_999, 1e9, -1e12])
def test_a_wild_y_on_its_own_side_does_not_move_the_curve(rng, wild):
    X = rng.uniform(0, 100, (200, 2))
    upper = X[:, 1] + rng.normal(0, 9, 200) > 90 - 0.7 * X[:, 0]
    expected = PolynomialBoundary().fit(X, upper).boundary(X[:, 0])
    model = PolynomialBoundary().fit(np.r_[X, [[50, wild]]], np.r_[upper, wild > 0])
    np.testing.assert_allclose(model.boundary(X[:, 0]), expected, atol=0.1)


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize("label", [True, False])
@pytest.mark.parametrize("wild", [[9999, 50], [1e9, 50], [-1e12, 50], [50, 9999], [1e9, -1e9]])
def test_a_wild_row_on_either_side_costs_no_accuracy(rng, wild, label, degree):
    X = rng.uniform(0, 100, (200, 2))
    upper = X[:, 1] + rng.normal(0, 9, 200) > 90 - 0.7 * X[:, 0]
    model = PolynomialBoundary(degree).fit(np.r_[X, [wild]], np.r_[upper, label])
    assert model.score(X, upper) > PolynomialBoundary(degree).fit(X, upper).score(X, upper) - 0.011


def test_far_rows_that_a_curve_can_serve_are_kept(rng):
    X, z = noisy_classes(rng, 200, noise=0, x=np.r_[rng.uniform(size=180), rng.normal(99, 1, 20)])
    assert PolynomialBoundary(3).fit(X, z).score(X, z) == 1


@pytest.mark.parametrize("margin", ["auto", 0])
@pytest.mark.parametrize("gap", [1e-3, 1e-6])
@pytest.mark.parametrize("seed", range(4))
def test_coefficients_stay_moderate_where_x_alone_barely_separates(seed, gap, margin):
    X = np.random.default_rng(seed).uniform(0, 100, (40, 2))
    X[:2] = [[50 - gap, 30], [50 + gap, 60]]
    model = PolynomialBoundary(margin=margin).fit(X, X[:, 0] > 50)
    assert model.score(X, X[:, 0] > 50) == 1
    assert abs(model.coef_).max() < 1e5


@pytest.mark.parametrize("degree", [0, 2, 5])
@pytest.mark.parametrize("slope", [0, 0.2, 1.5])
def test_many_rows_on_few_levels_of_y_reach_the_optimum(rng, slope, degree):
    X = np.column_stack([rng.uniform(size=20_000), rng.integers(0, 3, 20_000)])
    z = np.where(X[:, 1] + slope * X[:, 0] + rng.normal(0, 0.7, len(X)) > 1.1, 1, -1)
    model = PolynomialBoundary(degree, margin=0).fit(X, z)
    assert model.loss_ == pytest.approx(optimal_loss(basis(X[:, 0], degree), X[:, 1], z), rel=1e-6)


def test_a_class_of_one_wild_row_is_found(rng):
    X, is_wild = rng.uniform(size=(30, 2)), np.arange(30) == 0
    X[0, 1] = 1e12
    assert PolynomialBoundary(5).fit(X, is_wild).score(X, is_wild) == 1
