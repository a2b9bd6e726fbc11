"""Fits on a local cluster, beside the fit in memory and dask-ml's nearest model.

POLYSEP_DASK_ROWS sets the number of generated rows. Peak memory is read from Linux's /proc.
"""

import contextlib
import os
import re
import sys
import time
from pathlib import Path
from unittest import mock

import cloudpickle
import dask
import dask.array as da
import numpy as np
import psutil
import pytest
from dask_ml.ensemble import BlockwiseVotingClassifier
from dask_ml.wrappers import Incremental
from datasets import load
from distributed import Client, LocalCluster, get_worker, wait
from sklearn import svm
from sklearn.linear_model import SGDClassifier

import polysep

ROWS = int(float(os.environ.get("POLYSEP_DASK_ROWS", "1e8")))
PARTITION_ROWS = 250_000
LEAST_MEMORY = 300e6  # of a worker, which matters only below the full size
MOST_PASSES = 15
TRIM_OPTION = "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_"


@pytest.fixture(scope="module", autouse=True)
def workers_need_not_import_this_file():
    cloudpickle.register_pickle_by_value(sys.modules[__name__])


@pytest.fixture(scope="module", autouse=True)
def one_thread_in_each_process():
    """Starting a cluster sets this variable here too, and it must not outlast these benchmarks."""
    with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
        yield


def generate(number, columns):
    """One partition: the columns, and then a noisy label of 0 or 1."""
    rng = np.random.default_rng(number)
    block = rng.standard_normal((PARTITION_ROWS, columns + 1))
    x, y, noise = block[:, 0], block[:, -2], block[:, -1]
    curve = 0.5 * x * x - 0.3 * x if columns == 2 else block[:, :-2] @ [0.8, -0.5, 0.3] + 0.2
    block[:, -1] = y + 0.5 * noise > curve
    return block


def counted(block):
    worker = get_worker()
    worker.rows_read = getattr(worker, "rows_read", 0) + len(block)
    return block


def generated(columns):
    return da.map_blocks(
        lambda block_id: generate(block_id[0], columns),
        chunks=((PARTITION_ROWS,) * (ROWS // PARTITION_ROWS), (columns + 1,)),
        meta=np.empty((0, 0)),
    )


def in_memory(columns):
    table = np.empty((ROWS // PARTITION_ROWS, PARTITION_ROWS, columns + 1))
    for number in range(len(table)):
        table[number] = generate(number, columns)
    return table.reshape(-1, columns + 1)


def peak_memory():
    """Of this process, since the last call."""
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    Path("/proc/self/clear_refs").write_text("5")
    return peak


def loopback_bytes():
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


@contextlib.contextmanager
def cluster(workers, memory):
    # Keeping freed memory is quicker, but the smallest workers have none to spare.
    is_roomy = not memory or memory / workers > 1.5 * LEAST_MEMORY
    with (
        dask.config.set({TRIM_OPTION: None} if is_roomy else {}),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=int(max(memory / workers, LEAST_MEMORY)) if memory else None,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as local,
        Client(local) as client,
    ):
        if memory:  # dask.array would load dask-ml's `sparse`, and Numba with it, into the limit
            client.run(lambda: sys.modules.setdefault("sparse"))
        else:  # the short jobs, in which imports would show
            polysep.SVC().fit(da.eye(8, chunks=1), [0, 1] * 4)
        yield client


def on_cluster(model, table, workers, memory, persist=False, **options):
    """Fits the model, and returns the seconds, the passes, the workers' peak and a report."""
    with cluster(workers, memory) as client:
        if persist:
            wait(table := table.persist())
        table = table.map_blocks(counted, meta=np.empty((0, 0)))
        processes = client.run(os.getpid)
        peak_memory()
        resident, moved, began = peak_memory(), loopback_bytes(), time.perf_counter()
        model.fit(table[:, :-1], table[:, -1], **options)
        seconds, moved = time.perf_counter() - began, loopback_bytes() - moved
        own_peak = peak_memory() - resident
        assert client.run(os.getpid) == processes, "a worker ran out of memory"
        read = client.run(lambda dask_worker: getattr(dask_worker, "rows_read", 0))
        passes, peak = sum(read.values()) / len(table), sum(client.run(peak_memory).values())
    report = (
        f"{workers} worker(s): {seconds:.3g} s, {passes:.3g} passes, {moved / 1e6:,.0f} MB moved, "
        f"peak {peak / 1e6:,.0f} MB on the workers and {own_peak / 1e6:,.0f} MB more on the client"
    )
    return seconds, passes, peak, report


def fit_in_memory(model, table):
    peak_memory()
    began = time.perf_counter()
    model.fit(table[:, :-1], table[:, -1])
    return f"in memory: {time.perf_counter() - began:.3g} s, peak {peak_memory() / 1e6:,.0f} MB"


def with_square(table):
    return np.column_stack([table[:, 0] ** 2, table])


@pytest.mark.parametrize(
    ("name", "columns", "make", "figure"),
    [
        ("Boundary", 2, polysep.PolynomialBoundary, "loss_"),
        ("Linear SVC", 4, lambda: polysep.SVC(kernel="linear"), "dual_objective_"),
    ],
    ids=["boundary", "linear"],
)
def test_generated_rows(remark, name, columns, make, figure):
    table, held_out = generated(columns), generate(ROWS, columns)
    memory, title = table.nbytes / 4, f"{name}, {len(table):,} rows"
    remark(f"{title}: {table.nbytes / 1e9:.2g} GB, generated again in each pass")

    fits = {workers: make() for workers in (1, 2)}
    for workers, model in fits.items():
        seconds, passes, peak, report = on_cluster(model, table, workers, memory)
        remark(f"{title}, {report}")
        assert passes <= MOST_PASSES
        assert peak <= max(memory, workers * LEAST_MEMORY)
    work = seconds * workers * 1e9 / len(table)
    remark(
        f"{name}, a billion rows, estimated from the two workers' time: {work / 60:.2g} "
        f"core-minutes and {passes * table.nbytes / len(table):.0f} GB read"
    )

    whole = make()
    remark(f"{title}, {fit_in_memory(whole, in_memory(columns))}")
    for model in fits.values():
        np.testing.assert_allclose(getattr(model, figure), getattr(whole, figure), rtol=1e-6)
        np.testing.assert_allclose(model.coef_, whole.coef_, atol=1e-4)

    peer, peer_rows = Incremental(SGDClassifier(random_state=0), random_state=0), held_out
    if columns == 2:
        table = table.map_blocks(with_square, chunks=(PARTITION_ROWS, 4), meta=np.empty((0, 0)))
        peer_rows = with_square(held_out)
    report = on_cluster(peer, table, 2, None, classes=[0.0, 1.0])[-1]
    theirs = peer.estimator_.predict(peer_rows[:, :-1])
    ours = whole.predict(held_out[:, :-1])
    remark(
        f"{title}, dask-ml's Incremental(SGDClassifier) with no memory limit, {report}; accuracy "
        f"{np.mean(theirs == held_out[:, -1]):.2%} against {np.mean(ours == held_out[:, -1]):.2%}, "
        f"and {np.mean(theirs != ours):.2%} of its predictions differ from the exact model's"
    )


def test_rbf_on_skin(remark):
    X, y = load("Skin", rows=245_057)  # shuffled, as a vote among partitions needs
    y = (y == y.max()).astype(int)
    rows = np.column_stack([X, y])
    table, whole = da.from_array(rows, chunks=(len(rows) // 8 + 1, -1)), polysep.SVC()
    remark(f"RBF SVC, Skin, {fit_in_memory(whole, rows)}")
    for workers in (1, 2):
        model = polysep.SVC()
        remark(f"RBF SVC, Skin, {on_cluster(model, table, workers, None, persist=True)[-1]}")
        np.testing.assert_allclose(model.dual_objective_, whole.dual_objective_, rtol=1e-5)

    peer = BlockwiseVotingClassifier(svm.SVC(cache_size=2000), classes=np.unique(y))
    report = on_cluster(peer, table, 2, None, persist=True)[-1]
    votes = np.mean([machine.predict(X[:20_000]) for machine in peer.estimators_], axis=0)
    theirs = np.mean((votes > 0.5) == y[:20_000])
    remark(
        f"RBF SVC, Skin, dask-ml's BlockwiseVotingClassifier(SVC), {report}; accuracy on "
        f"20,000 training rows {theirs:.2%} against {model.score(X[:20_000], y[:20_000]):.2%}"
    )
