import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import osqp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from optimality import assert_agrees_with_libsvm, assert_optimal
from scipy import sparse
from scipy.optimize import linprog
from sklearn import svm
from sklearn.datasets import load_svmlight_file
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import MinMaxScaler

import polysep


def overlapping(rng, rows=80, columns=3):
    X = rng.normal(size=(rows, columns))
    score = X[:, 0] + X[:, -1] ** 2 / 2 + rng.normal(size=rows) / 2
    return X, score, score > np.median(score)


def apart(rng, gap, rows=60):
    """Two classes whose widest margin is `gap`, set by the first three rows."""
    X = rng.uniform([-1, 0.1], [1, 1], (rows, 2))
    X[:3] = (0, 0), (-0.5, 0), (0.5, 0)
    y = np.r_[True, False, False, rng.random(rows - 3) < 0.5]
    X[:, 1] = (X[:, 1] + gap / 2) * np.where(y, 1, -1)
    return X @ [[0.6, 0.8], [-0.8, 0.6]], y


def fit(X, y, weight=None, **parameters):
    return polysep.SVC(solver="osqp", **parameters).fit(X, y, sample_weight=weight)


@given(
    seed=st.integers(0, 2**32),
    rows=st.integers(2, 250),
    columns=st.integers(1, 8),
    kernel=st.sampled_from(["linear", "poly", "rbf"]),
    C=st.sampled_from([1e-6, 0.01, 1, 100, 1e4]),
    form=st.sampled_from([np.asarray, np.float32, sparse.csr_matrix]),
)
def test_weighted_problems_meet_the_kkt_conditions(seed, rows, columns, kernel, C, form):
    rng = np.random.default_rng(seed)
    X, _, y = overlapping(rng, rows, columns)
    X, weight = form(X), rng.choice([0.25, 1, 4], rows)
    model = fit(X, y, weight, kernel=kernel, gamma=0.5, coef0=1, C=C)
    assert model.solver_ == "osqp"
    assert_optimal(model, X, y, weight)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "precomputed"])
@pytest.mark.parametrize("name", ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"])
def test_every_formulation_agrees_with_libsvm(rng, name, kernel):
    X, score, y = overlapping(rng, 220)
    X = rbf_kernel(X) if kernel == "precomputed" else X + 1
    ours = getattr(polysep, name)(kernel=kernel, tol=1e-6, solver="osqp")
    theirs = getattr(svm, name)(kernel=kernel, tol=1e-7)
    assert_agrees_with_libsvm(ours, theirs, X, score if "SVR" in name else y)


def test_many_classes_agree_with_libsvm(rng):
    X, score, _ = overlapping(rng)
    shared = {"tol": 1e-7, "decision_function_shape": "ovo"}
    ours = polysep.SVC(solver="osqp", **shared)
    assert_agrees_with_libsvm(ours, svm.SVC(**shared), X, np.digitize(score, [0, 1]))


def test_wide_sparse_input_stays_sparse(rng):
    columns = rng.integers(0, 10**7, 2000)[rng.integers(0, 2000, 6000)]
    X = sparse.csr_matrix((rng.random(6000), (np.arange(6000) // 20, columns)), (300, 10**7))
    y = rng.random(300) < 0.5
    assert_optimal(fit(X, y, kernel="linear"), X, y)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
@pytest.mark.parametrize("gap", [0.1, 1e-6])
def test_the_support_set_is_clean_at_any_scale_and_gap(rng, scale, gap):
    X, y = apart(rng, gap)
    model = fit(X * scale, y, kernel="linear", C=np.inf)
    assert sorted(model.support_) == [0, 1, 2]
    assert model.margin_ == pytest.approx(gap * scale, rel=2e-3)


@pytest.mark.parametrize(("rows", "columns"), [(30, 1), (100, 5), (5000, 10)])
def test_inseparable_data_name_a_few_rows_that_prove_it(rng, rows, columns):
    X, _, y = overlapping(rng, rows, columns)
    with pytest.raises(polysep.NotSeparableError) as caught:
        fit(X, y, kernel="linear", C=np.inf)
    proof = caught.value.rows
    assert len(proof) <= columns + 2
    sides = np.where(y, 1, -1)[proof, None] * np.c_[X[proof], np.ones(len(proof))]
    search = linprog(np.zeros(columns + 1), -sides, -np.ones(len(proof)), bounds=(None, None))
    assert search.status == 2  # infeasible


def test_no_kernel_separates_one_row_under_both_labels(rng):
    X, _, y = overlapping(rng, 400, 6)
    X[7], y[7] = X[300], not y[300]
    with pytest.raises(polysep.NotSeparableError) as caught:
        fit(X, y, C=np.inf)
    assert caught.value.rows == [7, 300]


def test_an_indefinite_kernel_is_refused_in_silence(rng, capfd):
    X, _, y = overlapping(rng)
    with pytest.raises(ValueError, match="indefinite"):
        fit(X, y, kernel="sigmoid", gamma=2, coef0=-1)
    assert capfd.readouterr() == ("", "")


def test_a_semidefinite_sigmoid_kernel_is_solved(rng):
    X, _, y = overlapping(rng, 20, 200)
    assert_optimal(fit(X, y, kernel="sigmoid", gamma=1e-3), X, y)


def test_a_low_rank_kernel_in_float32_passes_as_semidefinite(rng):
    X, _, y = overlapping(rng)
    model = fit(np.float32(X @ X.T), y, kernel="precomputed")
    expected = svm.SVC(kernel="linear", tol=1e-6).fit(X, y).decision_function(X)
    np.testing.assert_allclose(model.decision_function(X @ X.T), expected, atol=0.01)


@pytest.mark.parametrize("kernel", ["linear", "poly"])
def test_overflow_is_an_error(rng, kernel):
    X, _, y = overlapping(rng)
    with pytest.raises(ValueError, match="float64"):
        fit(X * 1e160, y, kernel=kernel, gamma=1)


@pytest.mark.parametrize("limit", [{"max_iter": 5}, {"tol": 1e-300}])
def test_an_unfinished_fit_warns_and_is_feasible(rng, limit):
    X, _, y = overlapping(rng, 300)
    with pytest.warns(polysep.ConvergenceWarning):
        model = fit(X, y, **limit)
    assert abs(model.dual_coef_.sum()) < 1e-11
    assert abs(model.dual_coef_).max() <= 1


def test_the_linear_kernel_reaches_osqp_in_sparse_form(rng, monkeypatch):
    entries, setup = [], osqp.OSQP.setup

    def counting(solver, P, q, A, *bounds, **settings):
        entries.append(P.nnz + A.nnz)
        setup(solver, P, q, A, *bounds, **settings)

    monkeypatch.setattr(osqp.OSQP, "setup", counting)
    X, _, y = overlapping(rng, 2000)
    assert_optimal(fit(X, y, kernel="linear"), X, y)
    assert X.size < max(entries) < 2 * X.size


def test_memory_stays_within_the_cache_size(rng):
    X, _, y = overlapping(rng, 3000)
    fit(X[:50], y[:50])
    tracemalloc.start()
    model = fit(X, y, gamma=0.5, cache_size=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 2**20 + 10 * X.nbytes
    assert_optimal(model, X, y)


def test_concurrent_fits_agree_and_leave_ctrl_c_alone(rng, capfd):
    X, _, y = overlapping(rng, 300)
    with ThreadPoolExecutor(6) as pool:
        models = list(pool.map(lambda _: fit(X, y), range(12)))
    for model in models:
        np.testing.assert_array_equal(model.dual_coef_, fit(X, y).dual_coef_)
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
    assert capfd.readouterr() == ("", "")


INTERRUPTED_FIT = """
import os, signal, threading
import numpy as np, osqp, polysep

signal.signal(signal.SIGINT, signal.default_int_handler)
solve = osqp.OSQP.solve

def solve_until_interrupted(solver, **options):
    osqp.OSQP.solve = solve
    solver.update_settings(max_iter=10**8, check_termination=0)
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    return solve(solver, **options)

osqp.OSQP.solve = solve_until_interrupted
X = np.random.default_rng(0).normal(size=(100, 2))
try:
    polysep.SVC(solver="osqp").fit(X, X[:, 0] > 0)
except KeyboardInterrupt:
    polysep.SVC(solver="osqp").fit(X, X[:, 0] > 0)
    raise SystemExit(42)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="os.kill sends no SIGINT there")
def test_ctrl_c_inside_osqp_reaches_the_caller():
    assert subprocess.run([sys.executable, "-c", INTERRUPTED_FIT], timeout=60).returncode == 42


def read(data_dir, name):
    X, y = load_svmlight_file(data_dir / "libsvm" / name)
    return X.toarray(), y


def test_published_result_on_heart_scale(data_dir):
    X, y = read(data_dir, "heart_scale")
    model = fit(X, y, gamma="auto")
    assert model.dual_objective_ == pytest.approx(100.8773, abs=5e-5)
    assert (len(model.support_), (abs(model.dual_coef_) == 1).sum()) == (132, 107)
    assert (model.predict(X) == y).sum() == 234


@pytest.mark.parametrize(
    ("scaled", "C", "gamma", "percent"),
    [(False, 1, "auto", 66.925), (True, 1, "auto", 96.15), (True, 2, 2, 96.875)],
)
def test_published_results_on_svmguide1(data_dir, scaled, C, gamma, percent):
    (X, y), (test, truth) = read(data_dir, "svmguide1"), read(data_dir, "svmguide1.t")
    if scaled:
        X, test = map(MinMaxScaler((-1, 1)).fit(X).transform, (X, test))
    right = (fit(X, y, C=C, gamma=gamma).predict(test) == truth).sum()
    # One test row lies within tol of the second boundary; LIBSVM too loses it at a tighter tol.
    assert abs(right - round(40 * percent)) <= (percent == 96.15)
