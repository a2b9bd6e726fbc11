"""A fit to partitions gives the in-memory model. The scheduler here is the calling thread."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from dask_cases import MODELS, assert_same, points, split, targets
from scipy import sparse

import polysep
from polysep._dask import hinge_sum, linear

each_model = pytest.mark.parametrize("kind", MODELS)


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def fit_both(make, X, y, weight=None, lengths=None):
    ours = make().fit(*split(X, y, lengths=lengths), weight)
    assert_same(ours, make().fit(X, y, weight), X, y, 1.0 if weight is None else weight)
    return ours


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("label", [True, False])
@pytest.mark.parametrize("wild", [[1e4, 0], [1e9, 0], [0, 1e4], [1e9, -1e9]])
def test_a_wild_row_is_treated_as_in_memory(wild, label, noise):
    X, height = points(400, noise=noise)
    rows, labels = np.r_[X, [wild]], np.r_[height > 0, label]
    ours = polysep.PolynomialBoundary().fit(*split(rows, labels))
    theirs = polysep.PolynomialBoundary().fit(rows, labels)
    np.testing.assert_allclose(ours.boundary(X[:, 0]), theirs.boundary(X[:, 0]), atol=1e-3)


def awkward(name, rng):
    X, height = points()
    clean, noise = points(noise=0)[1] > 0, rng.normal(size=len(X))
    return {
        "separable": (X, clean),
        "wide gap": (X + np.outer(clean, [0, 1]), clean),
        "pure noise": (X, noise > 0),
        "rare class": (X, height + 2 * noise > 4.5),
        "x decides": (X, X[:, 0] + 0.3 * noise > 0),
        "ties": (np.round(2 * X), height > 0),
        "skewed": (np.exp(X), height > 0),
        "constant column": (np.column_stack([np.full(len(X), 3.0), X]), height > 0),
        "float32": (X.astype(np.float32), height > 0),
    }[name]


@pytest.mark.parametrize("kind", ["boundary", "linear"])
@pytest.mark.parametrize(
    "name",
    [
        "separable",
        "wide gap",
        "pure noise",
        "rare class",
        "x decides",
        "ties",
        "skewed",
        "constant column",
        "float32",
    ],
)
def test_awkward_data(kind, name, rng):
    fit_both(MODELS[kind], *awkward(name, rng))


@pytest.mark.parametrize(
    "model",
    [
        polysep.PolynomialBoundary(0),
        polysep.PolynomialBoundary(4, margin=0),
        polysep.PolynomialBoundary(margin=0.3, above=False, class_weight={True: 3}),
        polysep.PolynomialBoundary(class_weight="balanced"),
        polysep.SVC(100, "linear", class_weight="balanced"),
        polysep.SVC(0.01, "linear", solver="smo", tol=1e-6),
        polysep.SVC(kernel="poly", degree=2, coef0=1, gamma="auto"),
        polysep.SVC(10, gamma=2, class_weight={False: 0.5}, tol=1e-5),
    ],
    ids=repr,
)
def test_settings(model, rng):
    X, height = points(2000, 3)
    weight = np.exp(rng.normal(size=len(X))) / 100
    fit_both(lambda: type(model)(**model.get_params()), X, height > 0, weight)


@each_model
@pytest.mark.parametrize("rows", [7, 60])
def test_few_rows(kind, rows):
    X, height = points(rows, 1 if kind == "regression" else 2)
    fit_both(MODELS[kind], X, targets(kind, height), lengths=rows // 7)


@pytest.mark.parametrize("kind", ["boundary", "linear", "rbf"])
def test_a_class_without_weight_is_absent(kind):
    X, height = points(1000)
    y = np.digitize(height, [0, 1])
    X[y == 2] *= 100
    model = fit_both(lambda: MODELS[kind](class_weight={2: 0}), X, y)
    assert model.classes_.tolist() == [0, 1]


def test_a_regression_far_from_the_origin_with_a_dependent_column():
    X, height = points()
    X = np.column_stack([X[:, 0] + 1e9, X[:, 1], 2 * X[:, 1]])
    ours, theirs = MODELS["regression"]().fit(*split(X, height)), MODELS["regression"]()
    np.testing.assert_allclose(ours.predict(X), theirs.fit(X, height).predict(X), atol=1e-10)


def test_a_regression_by_descent_takes_the_same_steps():
    X, height = points()
    fit_both(lambda: polysep.PolynomialRegression(2, solver="gd", max_iter=300), X, height)


def test_an_offset_does_not_disturb_a_linear_fit():
    X, height = points()
    shifted = MODELS["linear"]().fit(*split(X + 1e7, height > 0))
    np.testing.assert_allclose(shifted.coef_, MODELS["linear"]().fit(X, height > 0).coef_, 1e-6)


@pytest.mark.parametrize("kind", ["linear", "rbf"])
def test_sparse_partitions(kind):
    X, height = points(1000, 6)
    X[abs(X) < 0.7] = 0
    blocks = split(X)[0].map_blocks(sparse.csr_array)
    ours, theirs = MODELS[kind]().fit(blocks, height > 0), MODELS[kind]().fit(X, height > 0)
    np.testing.assert_allclose(ours.dual_objective_, theirs.dual_objective_, rtol=1e-6)
    np.testing.assert_array_equal(ours.support_vectors_.toarray(), X[ours.support_])


@pytest.mark.parametrize("kind", ["linear", "rbf"])
def test_hard_margin(kind):
    X, _ = points()
    y = X[:, 1] > 0
    X[:, 1] += 0.1 * y
    fit_both(lambda: MODELS[kind](C=np.inf), X, y)
    X[2500], y[2500] = X[10], not y[10]
    with pytest.raises(polysep.NotSeparableError) as caught:
        MODELS[kind](C=np.inf).fit(*split(X, y))
    with pytest.raises(polysep.NotSeparableError):
        MODELS[kind](C=np.inf).fit(X[caught.value.rows], y[caught.value.rows])


def test_columns_are_lined_up_whatever_their_form(rng):
    X, height = points(1000)
    y, weight = height > 0, rng.random(1000)
    expected = MODELS["linear"]().fit(X, y, weight)
    frame = dd.from_pandas(pd.DataFrame(X), npartitions=3)
    series = dd.from_pandas(pd.Series(y), npartitions=5)
    for data in [
        (da.from_array(X, chunks=(300, 1)), da.from_array(y, chunks=77), list(weight)),
        (frame, series, da.from_array(weight, chunks=((0, 1000, 0),))),
        (frame.to_dask_array(), pd.Series(y), weight),
    ]:
        assert_same(MODELS["linear"]().fit(*data), expected, X, y, weight)


class Traffic(Callback):
    """Counts the passes, and the bytes that they bring back."""

    passes = size = 0

    def _finish(self, graph, state, failed):
        self.passes += 1
        self.size += len(pickle.dumps(list(state["cache"].values())))


@each_model
def test_few_passes_bring_back_a_small_share_of_the_rows(kind):
    X, height = points(60_000, noise=0.02) if kind == "rbf" else points(300_000)
    data = split(X, height if kind == "regression" else height > 0)
    with Traffic() as traffic:
        MODELS[kind]().fit(*data)
    assert 2 <= traffic.passes <= 8
    assert 0 < traffic.size / traffic.passes < X.nbytes / 3


def test_past_the_listed_number_rows_at_their_bound_become_two_means(monkeypatch, tmp_path):
    monkeypatch.setattr(linear, "MOST_LISTED", 100)
    X, height = points()
    ours, theirs = MODELS["linear"]().fit(*split(X, height > 0)), MODELS["linear"]()
    theirs.fit(X, height > 0)
    is_mean = (ours.support_vectors_ != X[ours.support_]).any(axis=1)
    assert is_mean.sum() == 2
    assert set(ours.support_) < set(theirs.support_)
    np.testing.assert_allclose(ours.dual_coef_ @ ours.support_vectors_, theirs.coef_)
    np.testing.assert_allclose(abs(ours.dual_coef_).sum(), abs(theirs.dual_coef_).sum())
    polysep.save(ours, tmp_path / "model")
    loaded = polysep.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.decision_function(X), theirs.decision_function(X), atol=1e-9)


@pytest.mark.parametrize("kind", ["boundary", "linear"])
def test_a_fit_that_runs_out_of_rounds_warns(kind, monkeypatch):
    monkeypatch.setattr(hinge_sum, "MOST_ROUNDS", 1)
    monkeypatch.setattr(hinge_sum, "rows_to_send", lambda *_: 4)
    X, height = points()
    with pytest.warns(polysep.ConvergenceWarning):
        MODELS[kind]().fit(*split(X, height > 0))


def test_a_fit_cut_short_reports_the_violation_of_all_rows():
    X, height = points()
    with pytest.warns(polysep.ConvergenceWarning, match="max_iter=20"):
        model = polysep.SVC(max_iter=20).fit(*split(X, height > 0))
    shortfalls = 1 - np.sign(height) * model.decision_function(X)
    outside = np.delete(np.arange(len(X)), model.support_)
    worst = [shortfalls[outside][(height[outside] > 0) == side].max() for side in (False, True)]
    assert model.kkt_violation_ >= sum(worst) - 1e-9 > model.tol


@pytest.mark.filterwarnings("ignore:The best point")
@pytest.mark.parametrize("scoring", [None, "balanced_accuracy", "roc_auc"])
def test_a_search_over_partitions_has_the_same_scores(scoring, rng):
    X, height = points(300)
    weight = rng.integers(0, 3, len(X))
    ours, theirs = (polysep.SVCCV([0.1, 10], 1, 2, scoring=scoring, tol=1e-7) for _ in range(2))
    ours.fit(*split(X, height > 0, weight)), theirs.fit(X, height > 0, weight)
    np.testing.assert_allclose(ours.gammas_, theirs.gammas_)
    np.testing.assert_allclose(*(s.cv_results_["mean_test_score"] for s in (ours, theirs)))


@pytest.mark.parametrize("column", [0, 1])
def test_a_wild_row_is_left_out_of_a_boundary_as_in_memory(rng, column):
    X = rng.uniform(0, 100, (8000, 2))
    y = X[:, 1] + rng.normal(0, 9, len(X)) > 90 - 0.7 * X[:, 0]
    X[0, column], y[0] = 1e9, False
    assert fit_both(lambda: polysep.PolynomialBoundary(1), X, y).score(X, y) > 0.9
