"""Seeks slow corners of the polynomial models on generated data, one thing at a time."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from test_polynomial import highs

from polysep import PolynomialBoundary, PolynomialRegression

KINDS = (
    "easy",
    "separable",
    "very noisy",
    "rare class",
    "x decides",
    "few levels of x",
    "few levels of y",
    "sorted",
)
FORMS = ("float32", "Fortran order", "frame and text labels", "weighted")


def generate(rows, kind="easy"):
    """A bell-shaped x, a skewed y, and labels of 0 and 1 from a noisy curve."""
    rng = np.random.default_rng(rows)
    x, y = rng.normal(170, 10, rows), rng.gamma(8, 9, rows)
    if kind == "few levels of x":
        x = x.round(-1)
    if kind == "few levels of y":
        y = (y / 30).round().clip(1, 4) * 30
    noise = {"separable": 0, "very noisy": 150, "few levels of y": 25}.get(kind, 8)
    score = (kind != "x decides") * y - 0.9 * x - 8 * np.sin(x / 25) + rng.normal(0, noise, rows)
    labels = score > np.quantile(score, min(0.99, 1 - 3 / rows) if kind == "rare class" else 0.5)
    order = np.lexsort((x, labels)) if kind == "sorted" else slice(None)
    return np.column_stack([x, y])[order], labels[order].astype(int)


def in_form(form, X, labels):
    """The table, its labels and its weights."""
    if form == "frame and text labels":
        return pd.DataFrame(X, columns=["x", "y"]), pd.Series(np.where(labels, "yes", "no")), None
    weight = np.random.default_rng(0).exponential(size=len(X)) if form == "weighted" else None
    table = {"float32": X.astype(np.float32), "Fortran order": np.asfortranarray(X)}.get(form, X)
    return table, labels, weight


def terms(X, degree):
    """What a linear classifier needs: the powers of x, and y, on a common scale."""
    x, y = np.asarray(X).T
    powers = np.vander((x - 170) / 20, degree + 1)
    powers[:, -1] = (y - 70) / 25
    return powers


def race_boundary(race, label, degree, X, labels, weight=None):
    job = f"boundary of degree {degree}, {label}, {len(X):,} rows"
    allowed = max(0.015, 4 / len(X))

    def check(ours, theirs):
        found = ours.score(X, labels, weight)
        wanted = theirs.score(terms(X, degree), labels, weight)
        assert found >= wanted - allowed
        return f"accuracy {found:.3f} against {wanted:.3f}"

    def fit(peer):
        return lambda: peer().fit(terms(X, degree), labels, weight)

    peers = (LogisticRegression, LinearSVC) if len(X) < 1_000_000 else (LogisticRegression,)
    ours, theirs = race(
        f"Fit {job}",
        lambda: PolynomialBoundary(degree).fit(X, labels, weight),
        {peer.__name__: fit(peer) for peer in peers},
        2,
        check,
        "Sweep: curves, fit",
    )
    return job, ours, theirs["LogisticRegression"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("rows", "degree"), [(30, 2), (3000, 2), (3000, 6), (100_000, 2)])
def test_kinds(race, rows, degree, kind):
    race_boundary(race, kind, degree, *generate(rows, kind))


@pytest.mark.parametrize("kind", ["easy", "few levels of y"])
def test_a_million_rows(race, kind):
    race_boundary(race, kind, 3, *generate(1_000_000, kind))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rows", [30, 100_000])
def test_forms(race, rows, form):
    X, labels, weight = in_form(form, *generate(rows))
    job, ours, theirs = race_boundary(race, form, 3, X, labels, weight)
    race(
        f"Predict {job}",
        lambda: ours.predict(X),
        {"LogisticRegression": lambda: theirs.predict(terms(X, 3))},
        2,
        lambda found, wanted: np.testing.assert_array_less(0.8, np.mean(found == wanted)),
        "Sweep: curves, predict",
    )


@pytest.mark.parametrize("kind", ["very noisy", "rare class", "few levels of y"])
@pytest.mark.parametrize("rows", [30, 3000])
def test_no_margin(race, rows, kind):
    X, labels = generate(rows, kind)
    z, scaled = 2.0 * labels - 1, (X - [170, 0]) / [20, 1]

    def check(ours, theirs):
        shortfalls = z * (np.polyval(theirs[::-1], scaled[:, 0]) - X[:, 1])
        assert ours.loss_ <= shortfalls.clip(0).mean() * (1 + 1e-6) + 1e-9

    race(
        f"Fit boundary of degree 3, margin=0, {kind}, {rows:,} rows",
        lambda: PolynomialBoundary(3, margin=0, above=1).fit(X, labels),
        {"HiGHS on the dual": lambda: highs(scaled, z, 3)},
        2,
        check,
        "Sweep: curves, fit",
    )


@pytest.mark.parametrize("rows", [30, 3000, 1_000_000])
def test_regression(race, rows):
    X, _ = generate(rows)
    x, y = (X - [170, 0]).T.copy()
    job, table = f"regression of degree 5, {rows:,} rows", x[:, None]
    ours, theirs = race(
        f"Fit {job}",
        lambda: PolynomialRegression(5).fit(table, y),
        {"np.polyfit": lambda: np.polyfit(x, y, 5)},
        2,
        lambda ours, theirs: np.testing.assert_allclose(ours.coef_, theirs[::-1], 1e-6),
        "Sweep: curves, fit",
    )
    race(
        f"Predict {job}",
        lambda: ours.predict(table),
        {"np.polyval": lambda: np.polyval(theirs["np.polyfit"], x)},
        2,
        np.testing.assert_allclose,
        "Sweep: curves, predict",
    )
