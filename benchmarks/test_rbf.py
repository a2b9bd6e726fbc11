"""The main job: SVC with its default kernel."""

import functools

import numpy as np
import peers
import pytest
from datasets import load
from generated import embeddings
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from sklearn.preprocessing import scale
from timing import best_run, product_note

import polysep

NARROW = {
    "heart_scale": 1,
    "svmguide1": 1,
    "phoneme": 10,
    "magic04": 10,
    "ijcnn1": 10,
    "letter": 10,
    "pendigits": 10,
    "HTRU_2": 10,
    "Skin": 1,
}
WIDE = {"a9a": 1, "w8a": 1, "splice": 1, "fashion_pair": 10, "fashion_10k": 10}
BUNDLED = {"breast_cancer": load_breast_cancer, "digits": load_digits}


def same_labels(ours, theirs):
    assert np.mean(ours == theirs) >= 0.998


def race_fit(race, name, X, y, C, target, group):
    """Returns our model and the peers'."""
    table = peers.dense(X)  # intelex is far quicker on dense rows, and they fit
    gamma = 1 / (X.shape[1] * table.var())
    objective = functools.cache(lambda model: peers.svc_objective(model, X, y, gamma))

    def check(ours, theirs):
        assert objective(ours) >= objective(theirs) * (1 - 1e-5)
        note = f"objective {objective(ours):.7g} against {objective(theirs):.7g}"
        if name == "fashion_pair":
            note += "; " + product_note(X.astype(np.float32), X[ours.support_].astype(np.float32))
        return note

    timed, _ = peers.timed_and_capped(peers.fits("SVC", table, y, C=C), X, y)
    capped = peers.fits("SVC", X, y, C=C)
    capped["LIBSVM"] = functools.partial(peers.fit_libsvm, X, y, C, gamma)
    return race(
        f"Fit, {name}, {X.shape[0]:,} × {X.shape[1]}, C={C}",
        lambda: polysep.SVC(C=C).fit(X, y),
        timed,
        target,
        check,
        group,
        capped={peer: call for peer, call in capped.items() if peer not in timed},
        variants={"one thread": lambda: polysep.SVC(C=C, n_jobs=1).fit(X, y)},
    )


def race_predict(race, name, ours, theirs, rows, target, group):
    table = peers.dense(rows)
    race(
        f"Predict, {name}, {len(table):,} row{'s' * (len(table) > 1)}",
        lambda: ours.predict(rows),
        {peer: lambda model=model: model.predict(table) for peer, model in theirs.items()},
        target,
        same_labels,
        group,
    )


@pytest.mark.parametrize("name", NARROW | WIDE)
def test_public_data(race, name):
    X, y = load(name)
    kind = "narrow" if name in NARROW else "wide"
    ours, theirs = race_fit(race, name, X, y, (NARROW | WIDE)[name], 3, f"RBF fit, {kind}")
    # A peer that trains slowly may predict quickest. The support vectors alone give it the model.
    if name in NARROW and len(theirs) == 1:
        missing = peers.fits("SVC", X[ours.support_], y[ours.support_], C=ours.C, gamma=ours._gamma)
        theirs = {peer: fit() for peer, fit in missing.items() if peer not in theirs} | theirs
    rows = X[np.random.default_rng(0).integers(len(y), size=5000)]
    race_predict(race, name, ours, theirs, rows, 4 if name in NARROW else 2, f"Predict, {kind}")
    if name in NARROW:
        race_predict(race, name, ours, theirs, rows[:1], 10, "Predict, one row")


@pytest.mark.parametrize("name", [*BUNDLED, "generated"])
def test_data_that_anyone_has(race, name):
    if name == "generated":
        X, y = make_classification(10_000, 12, n_informative=8, flip_y=0.05, random_state=0)
    else:
        X, y = BUNDLED[name](return_X_y=True)
    race_fit(race, name, scale(X), y, 1, 3, "RBF fit, bundled and generated")


@pytest.mark.parametrize("name", ["news20_topics", "generated embeddings"])
def test_many_classes_of_many_columns(race, name):
    X, y = embeddings(7000) if name == "generated embeddings" else load(name, rows=7000)
    X, y, X_test, y_test = X[1000:], y[1000:], X[:1000], y[:1000]

    def check(ours, theirs):
        found, wanted = (model.score(X_test, y_test) for model in (ours, theirs))
        assert found >= wanted - 0.003
        return f"test accuracy {found:.3f} against {wanted:.3f}"

    job = f"Fit, {name}, {X.shape[0]:,} × {X.shape[1]:,}, 20 classes"
    fits, group = peers.fits("SVC", X, y), "RBF fit, many classes of many columns"
    race(job, lambda: polysep.SVC().fit(X, y), fits, 3, check, group)


@pytest.mark.parametrize(("name", "rows"), [("magic04", 1900), ("Skin", 24_500), ("a9a", 3250)])
def test_ten_times_the_rows(remark, name, rows):
    parts = []
    for count in (rows, 10 * rows):
        X, y = load(name, rows=count)
        run = best_run(lambda X=X, y=y: polysep.SVC().fit(X, y), 0.3)
        parts.append(
            f"{count:,} rows in {run.seconds:.3g} s and {run.megabytes or 0:.0f} MB "
            f"({len(run.result.support_):,} support vectors)"
        )
    remark(f"{name}: {'; '.join(parts)}")


def test_all_of_fashion_mnist(race):
    (X, y), (X_test, y_test) = load("fashion"), load("fashion_test")

    def check(ours, theirs):
        found, wanted = (model.score(X_test, y_test) for model in (ours, theirs))
        assert found >= wanted - 0.001
        return f"test accuracy {found:.4f} against {wanted:.4f}"

    fits = peers.fits("SVC", X, y, C=10)
    fastest = next(iter(fits))
    race(
        "Fit, all of Fashion-MNIST, 60,000 × 784, C=10",
        lambda: polysep.SVC(C=10).fit(X, y),
        {fastest: fits[fastest]},
        3,
        check,
    )
