"""Seeks the SVMs' slow corners: each estimator and kernel, in each form and under each condition.

At 100,000 rows a peer needs minutes, so there each estimator and kernel meets one form and one
condition, in rotation.
"""

import functools
import itertools

import numpy as np
import peers
import pytest
from generated import FORMS, TABLES, embeddings, generate, in_form
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.metrics import log_loss
from timing import product_note

import polysep

pytestmark = [pytest.mark.brief, pytest.mark.filterwarnings("ignore:nu=.* leaves no margin")]

ESTIMATORS = ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM")
KERNELS = ("rbf", "linear", "poly", "sigmoid")
MODELS = list(itertools.product(ESTIMATORS, KERNELS))
SIZES = (30, 3000)
LARGE = 100_000

# Arguments of generate(), and the estimator's parameters.
CONDITIONS = {
    "easy labels": ({"noise": 0}, {}),
    "very noisy labels": ({"noise": 10}, {}),
    "a rare class": ({"share": 0.04}, {}),
    "10 classes": ({"classes": 10}, {}),
    "C=0.001": ({}, {"C": 1e-3}),
    "C=100": ({}, {"C": 100.0}),
    "gamma=0.0001": ({}, {"gamma": 1e-4}),
    "gamma=1": ({}, {"gamma": 1.0}),
    "2 columns": ({"columns": 2}, {}),
    "300 columns": ({"columns": 300}, {}),
}


def applies(condition, name, kernel):
    shape, params = CONDITIONS[condition]
    return not (
        ("C" in params and name in ("NuSVC", "OneClassSVM"))
        or ("gamma" in params and kernel == "linear")
        or ("noise" in shape and name == "OneClassSVM")
        or (shape.keys() & {"share", "classes"} and not name.endswith("SVC"))
    )


def pose(name, kernel, rows, form="float64", shape=(), params=()):
    """The table, y, the weights and the parameters of one cell."""
    X, labels, target = generate(rows, **dict(shape))
    X += name == "OneClassSVM"  # around the origin, a linear kernel has nothing to find
    X, y, weight, kernel = in_form(form, X, target if name.endswith("R") else labels, kernel)
    params = {"kernel": kernel} | dict(params)
    if name == "NuSVC":  # between the classes' overlap, which leaves no margin, and the limit
        counts = np.bincount(labels, weight)
        share = 0.97 if dict(shape).keys() & {"noise", "classes", "share"} else 0.8
        params["nu"] = share * 2 * counts.min() / (counts.min() + counts.max())
    return X, y, weight, params


def compare(job, model, ours, theirs, y):
    """Asserts that our predictions are as good as a peer's, and says how good both are."""
    y = np.asarray(y)

    def quality(guess):  # accuracy, less the mean error, or less the outliers well beyond nu
        if isinstance(model, polysep.OneClassSVM):
            return min(model.nu + 0.1 - np.mean(guess < 0), 0)
        return -np.abs(guess - y).mean() / y.std() if y.dtype.kind == "f" else np.mean(guess == y)

    # An indefinite kernel has many local optima, and a row is a large share of thirty.
    if "sigmoid" not in job:
        assert quality(ours) >= quality(theirs) - max(0.02, 4 / len(y))
    return f"quality {quality(ours):.3f} against {quality(theirs):.3f}"


def race_prediction(race, job, ours, theirs, X, y, group):
    is_wide = ours.kernel not in ("linear", "precomputed") and X.shape[1] >= 300 and len(y) > 30
    floor = functools.cache(lambda: f"; {product_note(X, ours.support_vectors_)}")
    race(
        f"Predict {job}",
        lambda: ours.predict(X),
        {peer: lambda model=model: model.predict(X) for peer, model in theirs.items()},
        2,
        lambda found, wanted: compare(job, ours, found, wanted, y) + (floor() if is_wide else ""),
        group,
    )


def race_cell(race, name, label, X, y, weight, params):
    rows = X.shape[0]
    job = f"{name}, {label}, {rows:,} rows"

    def check(ours, theirs):
        assert np.max(ours.kkt_violation_) <= ours.tol
        return compare(job, ours, ours.predict(X[:500]), theirs.predict(X[:500]), y[:500])

    fits = peers.fits(name, X, y, weight, **params)
    ours, theirs = race(
        f"Fit {job}",
        lambda: getattr(polysep, name)(**params).fit(X, y, sample_weight=weight),
        {} if rows > 30 else fits,
        2,
        check,
        f"Sweep: fit, {rows:,} rows",
        capped=fits if rows > 30 else None,  # some would run for hours
        patience=3 if rows == LARGE else 10,
    )
    if theirs and rows < LARGE:
        race_prediction(race, job, ours, theirs, X, y, f"Sweep: predict, {rows:,} rows")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("name", "kernel"), MODELS)
@pytest.mark.parametrize("rows", SIZES)
def test_forms(race, rows, name, kernel, form):
    race_cell(race, name, f"{kernel}, {form}", *pose(name, kernel, rows, form))


@pytest.mark.parametrize(
    ("name", "kernel", "condition"),
    [(*model, each) for model in MODELS for each in CONDITIONS if applies(each, *model)],
)
@pytest.mark.parametrize("rows", SIZES)
def test_conditions(race, rows, name, kernel, condition):
    cell = pose(name, kernel, rows, "float64", *CONDITIONS[condition])
    race_cell(race, name, f"{kernel}, {condition}", *cell)


def race_table(race, job, group, X, y, kernel):
    job = f"SVC, {kernel}, {job}{X.shape[0]:,} × {X.shape[1]:,}, {y.max() + 1} classes"

    def check(ours, theirs):
        assert np.mean(ours.predict(X[:2000]) == theirs.predict(X[:2000])) >= 0.97

    fits = peers.fits("SVC", X, y, kernel=kernel)
    found = race(f"Fit {job}", lambda: polysep.SVC(kernel=kernel).fit(X, y), fits, 2, check, group)
    race_prediction(race, job, *found, X[:3000], y[:3000], group)


@pytest.mark.parametrize("kernel", KERNELS[:3])
@pytest.mark.parametrize(
    ("rows", "columns", "classes"),
    [(30, 3000, 2), (100, 10_000, 2), (1000, 1000, 2), (400, 4096, 40), (600, 10, 100)],
)
def test_shapes(race, rows, columns, classes, kernel):
    X, y, _ = generate(rows, columns, classes=classes)
    race_table(race, "", "Sweep: odd shapes", X, y, kernel)


@pytest.mark.parametrize("kernel", KERNELS[:3])
@pytest.mark.parametrize("spread", [1, 8])
@pytest.mark.parametrize(
    ("rows", "columns", "classes"), [(1500, 20, 12), (3000, 50, 2), (2500, 400, 2), (30_000, 25, 3)]
)
def test_classes_that_hardly_overlap(race, rows, columns, classes, spread, kernel):
    X, y = make_blobs(rows, columns, centers=classes, cluster_std=spread, random_state=0)
    race_table(race, f"blobs of spread {spread}, ", "Sweep: blobs", X, y, kernel)


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize("name", ["SVC", "SVR"])
def test_wide_float32(race, name, kernel):
    X, y = embeddings(3000, classes=2)
    y[::7] ^= 1
    target = y if name == "SVC" else y + X[:, 0].astype(float)
    race_cell(race, name, f"{kernel}, float32, 384 columns", X, target, None, {"kernel": kernel})


@pytest.mark.parametrize("kernel", KERNELS[:2])
@pytest.mark.parametrize("columns", [60, 1000])
def test_a_regression_that_needs_few_support_vectors(race, columns, kernel):
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(3000, 3))
    X = causes @ rng.normal(size=(3, columns)) + 0.05 * rng.normal(size=(3000, columns))
    label = f"{kernel}, {columns:,} columns of rank 3, no noise"
    race_cell(race, "SVR", label, X, 0.2 * causes[:, 0], None, {"kernel": kernel})


def in_rotation():
    forms = itertools.cycle(TABLES)
    for turn, model in enumerate(MODELS):
        fitting = [each for each in CONDITIONS if applies(each, *model) and each != "300 columns"]
        yield *model, next(forms), fitting[turn % len(fitting)]


@pytest.mark.parametrize(("name", "kernel", "form", "condition"), list(in_rotation()))
def test_large_fits(race, name, kernel, form, condition):
    X, y, weight, params = pose(name, kernel, LARGE, form, *CONDITIONS[condition])
    # With nearly every row a support vector, the peers' three turns would take minutes a cell.
    params |= {"SVR": {"epsilon": 1.0}, "NuSVR": {"nu": 0.1}, "OneClassSVM": {"nu": 0.1}}.get(
        name, {}
    )
    race_cell(race, name, f"{kernel}, {form}, {condition}", X, y, weight, params)


@pytest.mark.parametrize(("name", "kernel", "form"), [cell[:3] for cell in in_rotation()])
def test_large_predictions(race, name, kernel, form):
    X, y, weight, params = pose(name, kernel, LARGE, form)
    few = X[:500], y[:500], None if weight is None else weight[:500]
    ours = getattr(polysep, name)(**params).fit(*few)
    theirs = {peer: fit() for peer, fit in peers.fits(name, *few, **params).items()}
    job = f"{name}, {kernel}, {form}, {LARGE:,} rows"
    race_prediction(race, job, ours, theirs, X, y, f"Sweep: predict, {LARGE:,} rows")


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("form", "classes"), [*((form, 2) for form in FORMS), ("float64", 5)])
@pytest.mark.parametrize("rows", SIZES)
def test_probabilities(race, rows, form, classes, kernel):
    X, y, weight, params = pose("SVC", kernel, rows, form, {"classes": classes})
    job = f"{kernel}, {form}, {classes} classes, {rows:,} rows"
    makers = peers.makers("SVC", **params)

    def check(ours, theirs):
        if kernel != "sigmoid":
            assert log_loss(y, ours) <= log_loss(y, theirs) + max(0.05, 8 / rows)

    def calibrated(make):
        return lambda: CalibratedClassifierCV(make(), ensemble=False).fit(X, y, weight)

    ours, theirs = race(
        f"Fit with probabilities, {job}",
        lambda: polysep.SVC(probability=True, **params).fit(X, y, weight),
        {peer: calibrated(make) for peer, make in makers.items()},
        2,
        lambda ours, theirs: check(ours.predict_proba(X), theirs.predict_proba(X)),
        "Sweep: probabilities",
    )
    race(
        f"Predict probabilities, {job}",
        lambda: ours.predict_proba(X),
        {peer: lambda model=model: model.predict_proba(X) for peer, model in theirs.items()},
        2,
        check,
        "Sweep: probabilities",
    )
