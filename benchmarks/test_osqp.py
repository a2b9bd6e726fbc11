"""solver="osqp" against OSQP given the whole dual as one dense program."""

import time
import tracemalloc

import numpy as np
import osqp
import pytest
from datasets import load
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

import polysep


def plain_osqp(X, y, C, gamma):
    """The dual objective that OSQP reaches at its default settings."""
    P = sparse.triu(rbf_kernel(X, gamma=gamma) * np.outer(y, y), format="csc")
    A = sparse.vstack([sparse.csr_matrix(y), sparse.identity(len(y))], format="csc")
    high = np.r_[0, np.full(len(y), float(C))]
    solver = osqp.OSQP(algebra="builtin")
    solver.setup(P, -np.ones(len(y)), A, 0 * high, high, verbose=False)
    return -solver.solve(raise_error=False).info.obj_val


@pytest.mark.parametrize("C", [1, 10])
def test_working_sets(race, C):
    X, y = load("magic04", rows=2000)

    def check(model, theirs):
        beta = model.dual_coef_[0]
        ours = np.abs(beta).sum() - beta @ rbf_kernel(model.support_vectors_, gamma=0.1) @ beta / 2
        # Plain OSQP's multipliers leave their bounds, so its objective can exceed the optimum.
        assert ours >= theirs * (1 - 1e-3)
        return f"dual objective {ours:.6g} against {theirs:.6g}"

    race(
        f"solver='osqp', RBF, 2,000 rows of magic04, C={C}",
        lambda: polysep.SVC(C=C, gamma=0.1, solver="osqp").fit(X, y),
        {"plain OSQP": lambda: plain_osqp(X, y, C, 0.1)},
        10,
        check,
    )


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_all_rows(remark, kernel):
    X, y = load("magic04")
    model = polysep.SVC(kernel=kernel, solver="osqp")
    start = time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - start
    tracemalloc.start()
    model.fit(X, y)
    megabytes = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    assert model.kkt_violation_ <= model.tol
    assert megabytes <= model.cache_size
    remark(
        f"solver='osqp', {kernel}, all {len(y):,} rows of magic04: {seconds:.2g} s, "
        f"{megabytes:.0f} MB of arrays at the peak, beside OSQP's own copy of a working set"
    )
