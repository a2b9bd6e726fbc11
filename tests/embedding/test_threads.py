"""Threads, forks and worker processes never change an answer."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse

import polysep
from polysep import SVC, SVCCV, SVR, NuSVC, OneClassSVM, PolynomialBoundary

pytestmark = pytest.mark.filterwarnings("ignore:The best point lies on the edge")


def sample(rows, columns, classes=2, filled=1.0):
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < filled)
    score = X @ rng.normal(size=columns) + rng.normal(size=rows)
    y = np.searchsorted(np.quantile(score, np.arange(1, classes) / classes), score)
    return (X if filled == 1 else sparse.csr_array(X)), y


# Each is large enough to be shared among threads.
JOBS = {
    "rbf": (SVC, {}, sample(4500, 8)),
    "wide": (SVC, {}, sample(700, 200)),
    "classes": (SVC, {"probability": True, "random_state": 0}, sample(600, 6, classes=5)),
    "nu": (NuSVC, {}, sample(1500, 6)),
    "regression": (SVR, {}, sample(1500, 6, classes=9)),
    "one class": (OneClassSVM, {}, sample(2000, 6)),
    "interior": (SVC, {"kernel": "linear"}, sample(20_000, 12)),
    "coordinate": (SVC, {"kernel": "linear"}, sample(3000, 500, filled=0.03)),
    "osqp": (SVC, {"solver": "osqp"}, sample(80, 4)),
    "search": (SVCCV, {"Cs": [1, 4], "gammas": [0.1, 0.3], "cv": 3}, sample(400, 4)),
    "boundary": (PolynomialBoundary, {"degree": 3}, sample(60_000, 2)),
    "descent": (PolynomialBoundary, {"solver": "gd", "max_iter": 60}, sample(60_000, 2)),
}


def answer(name, n_jobs):
    estimator, parameters, (X, y) = JOBS[name]
    model = estimator(n_jobs=n_jobs, **parameters).fit(X, y)
    methods = ("predict_proba", "decision_function", "predict")
    return next(getattr(model, m) for m in methods if hasattr(model, m))(X).tobytes()


@pytest.fixture(scope="module")
def serial():
    return {name: answer(name, 1) for name in JOBS}


@pytest.mark.parametrize("name", JOBS)
def test_any_thread_count_gives_the_same_bits(serial, name):
    assert [n for n in (2, 3, 7) if answer(name, n) != serial[name]] == []


def test_simultaneous_fits_give_the_serial_bits(serial):
    jobs = [(name, n_jobs) for n_jobs in (None, 4) for name in JOBS]
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda job: answer(*job), jobs))
    assert [job for job, got in zip(jobs, answers, strict=True) if got != serial[job[0]]] == []


def test_first_use_from_many_threads(fresh):
    printed = fresh("""
        from concurrent.futures import ThreadPoolExecutor
        import polysep

        def fit(name):
            return getattr(polysep, name)().fit([[0, 0], [1, 3], [2, 1], [3, 4]], [0, 1, 0, 1])

        names = ["SVC", "PolynomialBoundary", "SVR", "PolynomialRegression", "NuSVC"] * 2
        with ThreadPoolExecutor(10) as threads:
            print(*(model.n_features_in_ for model in threads.map(fit, names)))
    """)
    assert printed.split() == ["2"] * 10


def test_a_fit_lets_other_threads_run():
    X, y = sample(12_000, 8)
    fitting, ticks = threading.Thread(target=SVC(C=10, n_jobs=1).fit, args=(X, y)), 0
    fitting.start()
    while fitting.is_alive():
        fitting.join(0.001)
        ticks += 1
    assert ticks > 10


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_child_fits_after_a_fork_in_the_middle_of_a_fit(fresh):
    codes = fresh("""
        import os, signal, threading, warnings
        import numpy as np, polysep
        warnings.simplefilter("ignore", DeprecationWarning)  # about forking with threads
        X = np.random.default_rng(0).normal(size=(2000, 8))
        fit = lambda: polysep.SVC(n_jobs=3).fit(X, X[:, 0] * X[:, 1] > 0).dual_coef_.tobytes()
        expected, done = fit(), threading.Event()

        def keep_fitting():
            while not done.is_set():
                fit()

        threading.Thread(target=keep_fitting).start()
        for _ in range(5):
            done.wait(0.01)
            if (child := os.fork()) == 0:
                signal.alarm(60)
                same = fit() == expected
                tasks = "/proc/self/task"
                os._exit(not same or (os.path.exists(tasks) and len(os.listdir(tasks)) != 3))
            print(os.waitpid(child, 0)[1])
        done.set()
    """)
    assert codes.split() == ["0"] * 5


def test_joblib_workers_share_the_cores(fresh, monkeypatch):
    pytest.importorskip("joblib")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    counts = fresh("""
        import joblib, polysep
        tasks = [joblib.delayed(polysep.cpu_info)()] * 4
        print(*(info["threads"] for info in joblib.Parallel(n_jobs=2)(tasks)))
    """)
    assert max(map(int, counts.split())) <= max(polysep.cpu_info()["threads"] // 2, 1)


@pytest.mark.skipif(not os.path.exists("/proc/self/task"), reason="threads are counted in /proc")
def test_threads_start_only_when_they_are_allowed_and_useful(fresh):
    counts = fresh(
        """
        import os
        import numpy as np, polysep
        X = np.random.default_rng(0).normal(size=(5000, 8))
        before = len(os.listdir("/proc/self/task"))
        for rows, n_jobs in (10, 4), (5000, None), (5000, 3), (5000, 2):
            polysep.SVC(n_jobs=n_jobs).fit(X[:rows], X[:rows, 0] > 0)
            print(len(os.listdir("/proc/self/task")) - before)
        """,
        OMP_NUM_THREADS="1",
    )
    assert counts.split() == ["0", "0", "2", "2"]
