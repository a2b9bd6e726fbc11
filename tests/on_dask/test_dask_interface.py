"""Lazy predictions, and the errors for what cannot be done on partitions."""

import subprocess
import sys

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask_cases import MODELS, points, split

import polysep

X, HEIGHT = points(200)
TWO, THREE = HEIGHT > 0, np.array(["low", "middle", "high"])[np.digitize(HEIGHT, [-1, 0])]
METHODS = ["predict", "decision_function", "predict_proba", "predict_log_proba", "score_samples"]


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def never(*_, **__):
    raise AssertionError("something was computed")


@pytest.mark.filterwarnings("ignore:The best point")
@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize(
    ("model", "y"),
    [
        (polysep.PolynomialBoundary(), TWO),
        (polysep.PolynomialRegression(2), HEIGHT),
        (polysep.SVC(), TWO),
        (polysep.SVC(probability=True, random_state=0), THREE),
        (polysep.NuSVC(0.3, decision_function_shape="ovo"), THREE),
        (polysep.SVR(), HEIGHT),
        (polysep.NuSVR(), HEIGHT),
        (polysep.OneClassSVM(), None),
        (polysep.SVCCV(2, 2, 2), TWO),
        (polysep.Standardized(polysep.SVC()), THREE),
    ],
    ids=lambda value: type(value).__name__,
)
def test_predictions_are_lazy_and_equal(model, y, as_frame):
    table, spread = X, da.from_array(X, chunks=((120, 0, 80), 1))
    if as_frame:
        table = pd.DataFrame(X, columns=["a", "b"]).assign(kept=np.arange(200) >= 50)
        spread = dd.from_pandas(table, npartitions=4)
        table, spread = (frame[frame.kept][["a", "b"]] for frame in (table, spread))
        y = None if y is None else y[50:]
    model.fit(table, y)
    for name in filter(lambda name: hasattr(model, name), METHODS):
        with dask.config.set(scheduler=never):
            lazy = getattr(model, name)(spread)
        expected = getattr(model, name)(table)
        assert isinstance(lazy, da.Array)
        assert (lazy.dtype, lazy.shape[1:]) == (expected.dtype, expected.shape[1:])
        np.testing.assert_array_equal(lazy.compute(), expected)
    if y is not None:
        weight = np.arange(len(y))
        assert model.score(spread, y, weight) == pytest.approx(model.score(table, y, weight))


def test_a_later_fit_does_not_change_a_lazy_prediction():
    model = polysep.SVC().fit(X, TWO)
    expected, lazy = model.predict(X), model.predict(*split(X))
    later = model.fit(X, ~TWO).predict(*split(X))
    np.testing.assert_array_equal(dask.compute(lazy, later), [expected, ~expected])


def test_the_columns_are_checked_before_anything_is_computed():
    frame = pd.DataFrame(X, columns=["a", "b"])
    with dask.config.set(scheduler=never):
        with pytest.raises(polysep.NotFittedError):
            polysep.SVC().predict(*split(X))
        with pytest.raises(ValueError, match="X has 1 features"):
            polysep.SVC().fit(X, TWO).predict(*split(X[:, :1]))
        with pytest.raises(ValueError, match="same order"):
            polysep.SVC().fit(frame, TWO).predict(dd.from_pandas(frame[["b", "a"]]))


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_nan_is_named_when_the_prediction_is_computed(as_frame):
    holed = split(np.where(np.arange(200)[:, None] == 103, np.nan, X), lengths=50)[0]
    lazy = polysep.SVC().fit(X, TWO).predict(holed.to_dask_dataframe() if as_frame else holed)
    with pytest.raises(ValueError, match=r"partition 2.*NaN at row 3"):
        lazy.compute()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (polysep.PolynomialBoundary(solver="gd"), "solver='gd'"),
        (polysep.PolynomialBoundary("auto"), "degree='auto'"),
        (polysep.SVC(probability=True), "probability=True"),
        (polysep.SVC(kernel="precomputed"), "precomputed"),
        (polysep.SVC(kernel=never), "callable"),
        (polysep.SVCCV(probability=True), "probability=True"),
        (polysep.SVC(kernel="cubic"), "kernel"),
        (polysep.SVC(tol=-1), "tol"),
        (polysep.NuSVC(), "NuSVC cannot"),
        (polysep.SVR(), "needs it in memory"),
        (polysep.OneClassSVM(), "needs it in memory"),
        (polysep.Standardized(polysep.SVC()), "needs it in memory"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_work_is_refused_before_any_pass(model, message):
    with dask.config.set(scheduler=never), pytest.raises((ValueError, TypeError), match=message):
        model.fit(*split(X, TWO))


@pytest.mark.parametrize("kind", ["boundary", "linear", "rbf"])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (split(X, THREE), "binary.*3 classes"),
        (split(X, TWO | True), "got 1 class"),
        (split(X, HEIGHT), "continuous"),
        (split(X, np.where(np.arange(200) == 60, np.nan, TWO)), "partition 1.*y contains NaN"),
        (split(X, TWO[:-1]), "200 rows but 199"),
        ((*split(X), None), "requires y"),
        (split(X[:, 0], TWO), "Expected 2D"),
        (split(X[:0], TWO[:0]), "0 sample"),
        (split(X, TWO, 0 * HEIGHT), "every sample_weight is zero"),
        (split(X, TWO, HEIGHT), "Negative values"),
        (split(X.astype(str).astype(object) + "x", TWO), "must hold numbers"),
    ],
)
def test_bad_input(kind, data, message):
    with pytest.raises(ValueError, match=message):
        MODELS[kind]().fit(*data)


@pytest.mark.parametrize("which", range(3))
def test_rows_that_change_between_passes_are_refused(which, rng):
    data = split(X, TWO, abs(HEIGHT))
    data[which] = data[which].map_blocks(lambda block: rng.permutation(block))
    with pytest.raises(ValueError, match="changed between two passes"):
        polysep.PolynomialBoundary().fit(*data)


@pytest.mark.parametrize(("rows", "noise"), [(3000, 0.5), (200_000, 5)])
def test_too_many_support_vectors_are_refused(rows, noise):
    table, height = points(rows, noise=noise)
    with pytest.raises(ValueError, match=r"support vectors.*cache_size=0.08 MB holds 723"):
        polysep.SVC(cache_size=0.08).fit(*split(table, height > 0))


def test_a_fit_in_memory_does_not_load_dask():
    code = (
        "import sys, polysep; X, y = [[0, 0], [1, 1]], [0, 1];"
        "[m().fit(X, y).predict(X) for m in (polysep.SVC, polysep.PolynomialBoundary)];"
        "assert not [name for name in sys.modules if 'dask' in name]"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
