"""Horner's rule, the descent, the exact boundary, its bootstrap, and polynomial regression."""

import subprocess
import sys

import numba
import numpy as np
import pytest
from datasets import nhanes
from scipy.optimize import linprog

from polysep import PolynomialBoundary, PolynomialRegression, horner

DEGREE = 3
RATE = 0.1


def students(rows):
    """Overlapping classes in the unit square, of class +1 over a cubic."""
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(rows, 2))
    curve = np.polyval([-2, 3.5, -2, 0.8], X[:, 0])
    return X, np.where(X[:, 1] + rng.normal(0, 0.1, rows) > curve, 1.0, -1.0)


def mean_hinge(coef, X, z, margin=0.0):
    return np.maximum(0, margin + z * (np.polyval(coef[::-1], X[:, 0]) - X[:, 1])).mean()


@pytest.mark.parametrize(("points", "target"), [(100, 4), (1_000_000, 10)])
def test_horner(race, points, target):
    rng = np.random.default_rng(0)
    coef, x = rng.normal(size=9), rng.uniform(-1, 1, points)
    race(
        f"horner, degree 8, {points:,} points",
        lambda: horner(coef, x),
        {"np.polyval": lambda: np.polyval(coef[::-1], x)},
        target,
        lambda ours, theirs: np.testing.assert_allclose(ours, theirs, atol=1e-13),
    )


@numba.njit(fastmath=True)
def plain_descent(x, y, z, degree, steps):
    theta, gradient = np.zeros(degree + 1), np.zeros(degree + 1)
    for _ in range(steps):
        gradient[:] = 0
        for k in range(len(x)):
            f = 0.0
            for j in range(degree, -1, -1):
                f = f * x[k] + theta[j]
            if z[k] * (f - y[k]) > 0:
                part = z[k]
                for j in range(degree + 1):
                    gradient[j] += part
                    part *= x[k]
        for j in range(degree + 1):
            theta[j] -= RATE / len(x) * gradient[j]
    return theta


@numba.njit(fastmath=True)
def tuned_descent(x, y, z, degree, steps):
    a = b = c = d = 0.0
    rate = RATE / len(x)
    for _ in range(steps):
        da = db = dc = dd = 0.0
        for k in range(len(x)):
            t = x[k]
            part = z[k] * (z[k] * (((d * t + c) * t + b) * t + a - y[k]) > 0)
            da += part
            db += part * t
            dc += part * t * t
            dd += part * t * t * t
        a, b, c, d = a - rate * da, b - rate * db, c - rate * dc, d - rate * dd
    return np.array([a, b, c, d])


@pytest.mark.parametrize(
    ("rows", "steps", "peer", "target"),
    [
        (104, 50_000, "plain", 3),
        (104, 50_000, "tuned", 1),
        (50_000, 500, "plain", 8),
        (50_000, 500, "tuned", 2),
        (50_000, 5_000, "plain", 8),
        (50_000, 5_000, "tuned", 2),
    ],
)
def test_descent(race, rows, steps, peer, target):
    X, z = students(rows)
    x, y = X.T.copy()
    descend = {"plain": plain_descent, "tuned": tuned_descent}[peer]
    descend(x, y, z, DEGREE, 1)

    def check(ours, theirs):
        assert ours.n_iter_ == steps
        np.testing.assert_allclose(ours.coef_, theirs, atol=1e-8)

    race(
        f"descent, {rows:,} points, {steps:,} steps",
        lambda: PolynomialBoundary(DEGREE, solver="gd", max_iter=steps).fit(X, z),
        {f"{peer} Numba": lambda: descend(x, y, z, DEGREE, steps)},
        target,
        check,
    )


def highs(X, z, degree, margin=0.0):
    """The boundary's coefficients, as the multipliers of its dual program."""
    rows = z * np.vander(X[:, 0], degree + 1, increasing=True).T
    dual = linprog(
        z * X[:, 1] - margin,
        A_eq=-rows,
        b_eq=np.zeros(degree + 1),
        bounds=(0, 1),
        method="highs-ds" if len(z) < 3000 else "highs-ipm",  # the faster at each size
        options={"presolve": False},
    )
    return -dual.eqlin.marginals


@pytest.mark.parametrize("rows", [100, 1000, 10_000, 100_000, 1_000_000])
def test_exact(race, rows):
    X, z = students(rows)

    def check(ours, theirs):
        assert mean_hinge(ours.coef_, X, z) == pytest.approx(mean_hinge(theirs, X, z), rel=1e-6)

    race(
        f"exact boundary, {rows:,} points",
        lambda: PolynomialBoundary(DEGREE, margin=0).fit(X, z),
        {"HiGHS on the dual": lambda: highs(X, z, DEGREE)},
        10,
        check,
    )


@pytest.mark.parametrize("margin", ["auto", 0])
def test_bootstrap(race, data_dir, margin):
    X, sex = nhanes()
    model = PolynomialBoundary(margin=margin).fit(X, sex)
    x, z, scaled = np.linspace(50, 130, 50), 2.0 * sex - 1, X / [100, 1]

    def loop():
        draws = np.random.default_rng(0).integers(0, len(X), (200, len(X)))
        curves = [horner(highs(scaled[d], z[d], 2, model.margin_), x / 100) for d in draws]
        return np.quantile(curves, [0.025, 0.975], axis=0)

    def check(ours, theirs):
        assert (abs(np.array(ours) - theirs) < 0.3 * np.ptp(theirs, axis=0)).all()

    race(
        f"200 bootstrap fits on NHANES, margin={margin}",
        lambda: model.confidence_band(X, sex, x),
        {"a loop over HiGHS": loop},
        20,
        check,
    )


@pytest.mark.parametrize("rows", [100, 10_000, 1_000_000])
def test_regression(race, rows):
    X, _ = students(rows)
    x, y = X.T.copy()
    race(
        f"regression, degree 3, {rows:,} points",
        lambda: PolynomialRegression(DEGREE).fit(x[:, None], y).coef_,
        {"np.polyfit": lambda: np.polyfit(x, y, DEGREE)[::-1]},
        2,
        lambda ours, theirs: np.testing.assert_allclose(ours, theirs, atol=1e-9),
    )


PEAK = """
import re, time, numpy as np, polysep
peak = lambda: 1024 * int(re.search(r"VmHWM:(.*)kB", open("/proc/self/status").read())[1])
rng = np.random.default_rng(0)
X, z = rng.random((10_000_000, 2)), np.empty(10_000_000)
for x, y, part in zip(*(np.split(array, 100) for array in (*X.T, z))):
    part[:] = np.where(y + rng.normal(0, 0.1, len(x)) > 0.8 - 2 * x + 2 * x * x, 1, -1)
model = polysep.PolynomialBoundary(3, {settings})
before, start = peak(), time.perf_counter()
model.fit(X, z)
print(time.perf_counter() - start, (peak() - before) / (X.nbytes + z.nbytes))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("settings", ["margin='auto'", "margin=0", "solver='gd'"])
def test_memory(remark, settings):
    script = PEAK.format(settings=settings)
    seconds, ratio = map(float, subprocess.check_output([sys.executable, "-c", script]).split())
    remark(f"boundary, 10M points, {settings}: {seconds:.2f} s, {ratio:.1f}x the input's memory")
    assert ratio <= 4
