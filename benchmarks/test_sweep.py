"""Seeks slow corners on generated data: each estimator and kernel, then one thing at a time."""

import numpy as np
import pandas as pd
import peers
import pytest
import scipy.sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel

import polysep

ESTIMATORS = ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM")
KERNELS = ("rbf", "linear", "poly", "sigmoid")
LARGE = 100_000


def generate(rows, columns=10, noise=0.3, classes=2, share=None):
    """Rows, labels and a target, from a smooth function of three directions."""
    rng = np.random.default_rng(rows + columns)
    X = rng.normal(size=(rows, columns))
    a, b, c = (X @ rng.normal(size=(columns, 3)) / np.sqrt(columns)).T
    target = a + 0.5 * np.sin(2 * b) + 0.3 * a * c + noise * rng.normal(size=rows)
    cuts = [1 - share] if share else np.arange(1, classes) / classes
    return X, np.digitize(target, np.quantile(target, cuts)), target


def defaults_for(name):
    return {"nu": 0.65} if name == "NuSVC" else {}  # below the classes' overlap there is no margin


def quality(name, model, X, y):
    """More is better: accuracy, less the mean error, or less the outliers well beyond nu."""
    X, y = X[:1000], np.asarray(y[:1000])
    if name == "OneClassSVM":
        return min(model.nu + 0.1 - np.mean(model.predict(X) < 0), 0)
    guess = model.predict(X)
    return -np.abs(guess - y).mean() / y.std() if name.endswith("R") else np.mean(guess == y)


def race_cell(race, label, group, name, X, y, weight=None, **params):
    rows = X.shape[0]
    job = f"{name}, {label}, {rows:,} rows"

    def check(ours, theirs):
        assert np.max(ours.kkt_violation_) <= ours.tol
        found, wanted = (quality(name, model, X, y) for model in (ours, theirs))
        # An indefinite kernel has many local optima, and a row is a large share of thirty.
        if params.get("kernel") != "sigmoid":
            assert found >= wanted - max(0.01, 4 / rows)
        return f"quality {found:.3f} against {wanted:.3f}"

    fits = peers.fits(name, X, y, weight, **params)
    capped = rows == LARGE or params.get("C", 1) > 1
    ours, theirs = race(
        f"Fit {job}",
        lambda: getattr(polysep, name)(**params).fit(X, y, sample_weight=weight),
        {} if capped else fits,
        2,
        check,
        f"Sweep: fit, {group}",
        capped=fits if capped else None,
        patience=3 if rows == LARGE else 30,
    )
    if theirs:
        batch = X[:3000]
        race(
            f"Predict {job}",
            lambda: ours.predict(batch),
            {peer: lambda model=model: model.predict(batch) for peer, model in theirs.items()},
            2,
            lambda found, wanted: np.testing.assert_equal(found.shape, wanted.shape),
            "Sweep: predict",
        )


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("rows", [30, 3000])
def test_estimators_and_kernels(race, rows, name, kernel):
    X, labels, target = generate(rows)
    y = target if name.endswith("R") else labels
    params = {"kernel": kernel} | defaults_for(name)
    race_cell(race, kernel, "estimators and kernels", name, X, y, **params)


def text_frame(X, y):
    frame = pd.DataFrame(X).add_prefix("column ")
    return {"X": frame, "y": pd.Series(np.array(["no", "yes"])[y])}


FORMS = {
    "float32": lambda X, y: {"X": X.astype(np.float32), "y": y},
    "Fortran order": lambda X, y: {"X": np.asfortranarray(X), "y": y},
    "data frame, text labels": text_frame,
    "CSR": lambda X, y: {"X": scipy.sparse.csr_matrix(X * (np.abs(X) > 1)), "y": y},
    "precomputed": lambda X, y: {"X": rbf_kernel(X), "y": y, "kernel": "precomputed"},
    "weighted": lambda X, y: {"X": X, "y": y, "weight": 0.2 + np.abs(X[:, 0])},
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("rows", [30, 3000])
def test_input_forms(race, rows, name, kernel, form):
    if (form, kernel) == ("precomputed", "linear"):
        pytest.skip("the matrix is the kernel")
    X, labels, target = generate(rows)
    cell = {"kernel": kernel} | defaults_for(name) | FORMS[form](X, labels)
    if name.endswith("R"):
        cell["y"] = target
    race_cell(race, f"{kernel}, {form}", "input forms", name, **cell)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("rows", [30, 3000])
def test_probabilities(race, rows, classes):
    X, y, _ = generate(rows, classes=classes)

    def check(ours, theirs):
        assert log_loss(y, ours) <= log_loss(y, theirs) + 0.1

    ours, theirs = race(
        f"Fit SVC, probabilities, {classes} classes, {rows:,} rows",
        lambda: polysep.SVC(probability=True).fit(X, y),
        {
            peer: lambda make=make: CalibratedClassifierCV(make(), ensemble=False).fit(X, y)
            for peer, make in peers.makers("SVC").items()
        },
        2,
        lambda ours, theirs: check(ours.predict_proba(X), theirs.predict_proba(X)),
        "Sweep: probabilities",
    )
    race(
        f"Predict probabilities, {classes} classes, {rows:,} rows",
        lambda: ours.predict_proba(X),
        {peer: lambda model=model: model.predict_proba(X) for peer, model in theirs.items()},
        2,
        check,
        "Sweep: probabilities",
    )


CONDITIONS = {
    "easy labels": ({"noise": 0}, {}),
    "very noisy labels": ({"noise": 10}, {}),
    "a rare class": ({"share": 0.04}, {}),
    "10 classes": ({"classes": 10}, {}),
    "C=0.001": ({}, {"C": 1e-3}),
    "C=1000": ({}, {"C": 1e3}),
    "gamma=0.0001": ({}, {"gamma": 1e-4}),
    "gamma=10": ({}, {"gamma": 10.0}),
    "2 columns": ({"columns": 2}, {}),
    "300 columns": ({"columns": 300}, {}),
}


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("rows", [30, 3000])
def test_conditions(race, rows, condition):
    shape, params = CONDITIONS[condition]
    race_cell(race, condition, "labels, C and gamma", "SVC", *generate(rows, **shape)[:2], **params)


def test_a_hundred_classes(race):
    race_cell(race, "100 classes", "labels, C and gamma", "SVC", *generate(3000, classes=100)[:2])


@pytest.mark.parametrize(
    ("name", "label", "shape", "params"),
    [
        ("SVC", "easy labels", {"noise": 0}, {}),
        ("SVC", "very noisy labels", {"noise": 10}, {}),
        ("SVC", "a rare class", {"share": 0.01}, {}),
        ("SVC", "linear", {}, {"kernel": "linear"}),
        ("SVC", "poly", {}, {"kernel": "poly"}),
        ("SVR", "epsilon=0.5", {}, {"epsilon": 0.5}),
        ("OneClassSVM", "nu=0.05", {}, {"nu": 0.05}),
    ],
)
def test_large(race, name, label, shape, params):
    X, labels, target = generate(LARGE, **shape)
    race_cell(race, label, "100,000 rows", name, X, target if name == "SVR" else labels, **params)
