"""The interior-point solver against HiGHS, and against its optimality conditions in NumPy."""

import numpy as np
import pytest
from scipy.optimize import linprog

from polysep._core.bindings.hinge_sum import minimise


def boundary_rows(rng, rows, degree, noise=0.3, grid=None):
    x, y = rng.uniform(-1, 1, rows), rng.normal(size=rows)
    if grid:
        x, y = np.round(x * grid) / grid, np.round(y * grid) / grid
    side = np.where(y + noise * rng.normal(size=rows) > np.sin(3 * x), 1.0, -1.0)
    return -side[:, None] * np.polynomial.chebyshev.chebvander(x, degree), -side * y


def classifier_rows(rng, rows, columns, noise=1.0, shift=0.0):
    X = rng.normal(size=(rows, columns))
    side = np.where(X.sum(axis=1) + noise * rng.normal(size=rows) > shift, 1.0, -1.0)
    A = side[:, None] * np.column_stack([X, np.ones(rows)])
    return A, np.ones(rows), np.append(np.ones(columns), 0.0)


def highs_optimum(A, threshold, cost):
    bounds = np.column_stack([np.zeros(len(A)), cost])
    return -linprog(-threshold, A_eq=A.T, b_eq=np.zeros(A.shape[1]), bounds=bounds).fun


def assert_optimal(A, threshold, cost, curvature, answer, slope=0.0):
    status, w, multipliers, objective, _ = answer
    assert status == "ok"
    assert np.all((multipliers >= 0) & (multipliers <= cost))
    finite = np.isfinite(cost)
    shortfall = threshold - A @ w
    primal = (0.5 * curvature * w + slope) @ w + cost[finite] @ np.maximum(shortfall[finite], 0)
    assert objective == pytest.approx(primal, rel=1e-7)
    assert np.all(shortfall[~finite] < 1e-6)
    imbalance = curvature * w + slope - multipliers @ A
    assert np.all(np.abs(imbalance) <= 1e-4 * multipliers @ np.abs(A))
    assert multipliers @ threshold - 0.5 * curvature @ w**2 == pytest.approx(primal, rel=1e-4)


@pytest.mark.kernels
@pytest.mark.parametrize("rows", [7, 100, 209, 6000])
@pytest.mark.parametrize("degree", [0, 2, 10])
@pytest.mark.parametrize("grid", [None, 3])
def test_linear_program_matches_highs(rng, rows, degree, grid):
    A, threshold = boundary_rows(rng, rows, degree, grid=grid)
    cost = rng.integers(0, 4, rows).astype(float)
    status, w, _, objective, _ = minimise(A, threshold, cost)
    loss = cost @ np.maximum(threshold - A @ w, 0)
    assert status == "ok"
    assert loss == pytest.approx(highs_optimum(A, threshold, cost), rel=1e-7, abs=1e-10)
    assert objective == pytest.approx(loss, rel=1e-7, abs=1e-10)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("redundant", [False, True])
def test_skewed_points_at_a_high_degree(seed, redundant):
    """The rows on the curve crowd together, so the normal equations lose directions."""
    rng = np.random.default_rng(seed)
    x, y = rng.lognormal(size=60), rng.normal(size=60)
    side = np.where(y + rng.normal(size=60) > 1, 1.0, -1.0)
    basis = np.ones((60, 1)) / np.sqrt(60)
    for _ in range(8):
        basis = np.linalg.qr(np.column_stack([basis, x * basis[:, -1]]))[0]
    A, threshold, cost = -side[:, None] * basis, -side * y, np.ones(60)
    given = np.column_stack([A, A[:, 0] - A[:, 3]]) if redundant else A
    status, w, *_ = minimise(given, threshold, cost, tolerance=1e-10)
    # Some optima lie at coefficients too large for float64 to reach, and HiGHS stops short too.
    assert status == "ok" or np.abs(w).max() > 1e4
    assert status == "stalled" or np.abs(w).max() < 1e9
    loss = np.maximum(threshold - given @ w, 0).sum()
    assert loss <= highs_optimum(A, threshold, cost) * (1 + 1e-6) + 1e-8


@pytest.mark.parametrize("C", [1e-4, 1, 1e6])
@pytest.mark.parametrize(("noise", "shift"), [(0, 0), (1, 0), (30, 0), (1, 7), (30, 50)])
@pytest.mark.parametrize("rows", [300, 30_000])
def test_quadratic_program_is_optimal(rng, rows, noise, shift, C):
    A, threshold, curvature = classifier_rows(rng, rows, 5, noise, shift)
    A[0] = -A[np.argmax(A[:, -1] < 0)] if noise else A[0]
    cost = np.full(rows, float(C))
    answer = minimise(A, threshold, cost, curvature=curvature)
    assert_optimal(A, threshold, cost, curvature, answer)


def test_slope_and_any_guess(rng):
    A, threshold, curvature = classifier_rows(rng, 20_000, 4)
    cost, slope = rng.uniform(0, 2, len(A)), 300 * rng.normal(size=5)
    cold = minimise(A, threshold, cost, curvature=curvature, slope=slope)
    assert_optimal(A, threshold, cost, curvature, cold, slope)
    for guess in (cold[1], -100 * cold[1]):
        warm = minimise(A, threshold, cost, curvature=curvature, slope=slope, guess=guess)
        np.testing.assert_allclose(warm[1], cold[1], atol=1e-4)


def test_one_heavy_row_that_samples_miss(rng):
    A, threshold = boundary_rows(rng, 8000, 2)
    cost = np.ones(len(A))
    cost[np.argmax(threshold)] = 1e7
    assert minimise(A, threshold, cost)[3] == pytest.approx(highs_optimum(A, threshold, cost))


@pytest.mark.parametrize("rows", [40, 20_000])
def test_constraints_are_met_or_refuted(rng, rows):
    A, threshold, curvature = classifier_rows(rng, rows, 3, noise=0)
    cost = np.full(rows, np.inf)
    answer = minimise(A, threshold, cost, curvature=curvature)
    assert_optimal(A, threshold, cost, curvature, answer)

    A[0] = -A[1:6].mean(axis=0)
    status, _, multipliers, _, _ = minimise(A, threshold, cost, curvature=curvature)
    assert status == "infeasible"
    assert multipliers @ threshold > 1
    np.testing.assert_allclose(multipliers @ A, 0, atol=1e-6 * multipliers.sum())


def test_unbounded_objective_is_reported(rng):
    A, threshold = boundary_rows(rng, 50, 1)
    assert minimise(A, threshold, np.ones(50), slope=np.array([100.0, 0]))[0] == "diverged"


def test_iteration_limit(rng):
    A, threshold = boundary_rows(rng, 20_000, 3)
    status, w, _, _, iterations = minimise(A, threshold, np.ones(len(A)), max_iter=3)
    assert (status, iterations) == ("iteration_limit", 3)
    assert np.isfinite(w).all()


def test_threads_do_not_change_a_bit(rng):
    A, threshold, curvature = classifier_rows(rng, 20_000, 70)
    one, many = (
        minimise(A, threshold, np.ones(len(A)), curvature=curvature, threads=threads)
        for threads in (1, 3)
    )
    np.testing.assert_array_equal(one[1], many[1])
    np.testing.assert_array_equal(one[2], many[2])
