"""Linear and polynomial fits on narrow data. LinearSVC and LinearSVR penalise the bias and may
stop early, so each row shows both objectives."""

import numpy as np
import peers
import pytest
from datasets import load
from sklearn import svm

import polysep

pytestmark = pytest.mark.filterwarnings("ignore:Liblinear failed to converge")


def generated(rows, noise, share):
    """Twenty correlated columns, with about this share of the rows in the positive class."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 20)) @ (np.eye(20) + rng.normal(size=(20, 20)) / 5)
    score = X[:, :5].sum(axis=1) + noise * rng.normal(size=rows)
    return X, np.where(score > np.quantile(score, 1 - share), 1, -1)


def objective_check(X, loss):
    """By weak duality, an objective near that of our feasible multipliers is near the optimum."""

    def objective(model):
        w = np.ravel(model.coef_)
        return w @ w / 2 + model.C * loss(X @ w + model.intercept_[0]).sum()

    def check(ours, theirs):
        assert objective(ours) <= ours.dual_objective_ * (1 + 1e-4)
        assert objective(ours) <= objective(theirs) * (1 + 1e-6)
        return f"objective {objective(ours):.6g} against {objective(theirs):.6g}"

    return check


def race_classifiers(race, name, X, y, C, target, group):
    sign = np.where(y == y.max(), 1, -1)
    race(
        f"Linear fit, {name}, C={C:g}",
        lambda: polysep.SVC(kernel="linear", C=C).fit(X, y),
        {"LinearSVC": lambda: svm.LinearSVC(loss="hinge", C=C, random_state=0).fit(X, y)},
        target,
        objective_check(X, lambda f: np.maximum(0, 1 - sign * f)),
        group,
    )


@pytest.mark.parametrize("C", [0.01, 1, 1000])
@pytest.mark.parametrize(
    ("name", "raw"),
    [(name, raw) for name in ("magic04", "HTRU_2", "german.numer") for raw in (False, True)]
    + [("letter_am", False)],
)
def test_public_data(race, name, raw, C):
    label = f"{name}, unscaled" if raw else name
    race_classifiers(race, label, *load(name, raw=raw), C, 5, "Linear fit, narrow")


@pytest.mark.parametrize(
    ("labels", "noise", "share"),
    [("easy", 0.3, 0.5), ("noisy", 20, 0.5), ("rare", 1, 0.04), ("rare and noisy", 20, 0.04)],
)
@pytest.mark.parametrize("rows", [30, 3_000, 100_000])
def test_generated_data(race, rows, labels, noise, share):
    X, y = generated(rows, noise, share)
    race_classifiers(race, f"{rows:,} rows, {labels}", X, y, 1, 2, "Linear fit, generated")


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("name", ["cal.housing", "cpu.small"])
def test_regression(race, name, raw):
    X, y = load(name, raw=raw)
    race(
        f"Linear SVR, {name}{', unscaled' if raw else ''}",
        lambda: polysep.SVR(kernel="linear").fit(X, y),
        {"LinearSVR": lambda: svm.LinearSVR(epsilon=0.1, random_state=0).fit(X, y)},
        5,
        objective_check(X, lambda f: np.maximum(0, np.abs(y - f) - 0.1)),
        "Linear SVR",
    )


@pytest.mark.parametrize("degree", [2, 3])
@pytest.mark.parametrize("name", ["phoneme", "magic04", "letter"])
def test_polynomial(race, name, degree):
    X, y = load(name)
    options = {"kernel": "poly", "degree": degree, "coef0": 1.0}
    timed, capped = peers.timed_and_capped(peers.fits("SVC", X, y, **options), X, y)

    def check(ours, theirs):
        accuracy, expected = (model.score(X[::10], y[::10]) for model in (ours, theirs))
        assert np.max(ours.kkt_violation_) <= ours.tol
        assert accuracy >= expected - 0.003
        return f"accuracy {accuracy:.4f} against {expected:.4f}"

    race(
        f"Polynomial fit, {name}, degree {degree}",
        lambda: polysep.SVC(**options).fit(X, y),
        timed,
        5,
        check,
        "Polynomial kernel fit",
        capped=capped,
    )
