"""Fits on a cluster of worker processes, which these tests start and stop."""

import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask_cases import MODELS, assert_same, points, split, targets
from distributed import Client, LocalCluster
from scipy import sparse

import polysep

each_model = pytest.mark.parametrize("kind", MODELS)


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@each_model
def test_weights_and_partitions_that_are_empty_or_hold_one_class(client, kind, rng):
    X, height = points()
    order = np.argsort(height)
    X, y = X[order], targets(kind, height[order])
    weight = rng.integers(0, 4, len(y)).astype(float)
    weight[700:900] = 0
    ours = MODELS[kind]().fit(*split(X, y, weight, lengths=(0, 700, 200, 0, 1, 1400, 699, 0)))
    assert_same(ours, MODELS[kind]().fit(X, y, weight), X, y, weight)


@each_model
def test_a_nan_is_found_by_partition_row_and_column(client, kind):
    X, height = points(400)
    X[207, 1] = np.nan
    model = MODELS[kind]()
    with pytest.raises(ValueError, match=r"partition 2.*X contains NaN at row 7, column 1"):
        model.fit(*split(X, targets(kind, height), lengths=100))
    assert not model.__sklearn_is_fitted__()


def test_a_filtered_data_frame_is_fitted_and_predicted_lazily(client):
    X, height = points()
    frame = pd.DataFrame({"score": X[:, 0], "rate": X[:, 1], "passed": targets("boundary", height)})
    frame["kept"] = frame.index > 700
    spread = dd.from_pandas(frame, npartitions=5)
    spread, frame = (f[f.kept & (f.score < 2)] for f in (spread, frame))
    columns = ["score", "rate"]
    ours = polysep.PolynomialBoundary().fit(spread[columns], spread.passed)
    theirs = polysep.PolynomialBoundary().fit(frame[columns], frame.passed)
    assert_same(ours, theirs, frame[columns], frame.passed)
    assert ours.feature_names_in_.tolist() == columns
    predicted = ours.predict(spread[columns])
    assert isinstance(predicted, da.Array)
    np.testing.assert_array_equal(predicted.compute(), theirs.predict(frame[columns]))


@each_model
def test_arrays_and_models_survive_the_trip_to_a_worker(client, kind):
    X, height = points(300)
    y = height if kind == "regression" else np.sign(height).astype(int)
    for table in [X, sparse.csr_array(X)] if kind in ("linear", "rbf") else [X]:
        whole = [da.from_delayed(dask.delayed(a), a.shape, meta=a[:0]) for a in (table, y)]
        model = MODELS[kind]().fit(*whole)
        predicted = client.submit(model.predict, table).result()
        np.testing.assert_allclose(predicted, MODELS[kind]().fit(X, y).predict(X))


@pytest.mark.filterwarnings("ignore:The best point")
def test_a_grid_spread_over_the_workers_has_the_same_scores(client):
    X, height = points(400)
    search, steps = polysep.SVCCV([0.1, 10], 3, cv=3), []
    expected = search.fit(X, height > 0).cv_results_["mean_test_score"]
    before = sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    search.fit(X, height > 0, client=client, progress=lambda *step: steps.append(step))
    after = sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    np.testing.assert_array_equal(search.cv_results_["mean_test_score"], expected)
    assert (after - before, steps[-1]) == (9, (18, 18))


def test_a_workers_convergence_warning_reaches_the_user(client):
    X, height = points(400)
    with pytest.warns(polysep.ConvergenceWarning, match="max_iter=2") as caught:
        polysep.SVCCV([1], [1], cv=3, max_iter=2).fit(X, height > 0, client=client)
    assert len(caught) == 4  # the folds and the refit


@pytest.mark.parametrize("kind", ["boundary", "linear", "rbf"])
def test_a_worker_killed_during_the_fit_changes_no_bit(client, kind, tmp_path):
    X, height = points()
    y, reads = targets(kind, height), tmp_path / "reads"

    def die_in_third_pass(block, block_id):
        if block_id[0] == 2:
            with reads.open("a") as log:
                print(os.getpid(), file=log)
            if len(reads.read_text().split()) == 3:
                os._exit(1)
        return block

    client.wait_for_workers(2, timeout=60)
    spread_X, spread_y = dask.persist(*split(X, y))
    calm = MODELS[kind]().fit(spread_X, spread_y)
    fatal = spread_X.map_blocks(die_in_third_pass, meta=X[:0])
    shaken = MODELS[kind]().fit(fatal, spread_y)
    workers = reads.read_text().split()
    assert len(workers) > 3
    assert workers[2] not in workers[3:]
    np.testing.assert_array_equal(shaken.decision_function(X), calm.decision_function(X))
