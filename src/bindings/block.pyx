"""Solvers for one working set of a dual, whose whole kernel matrix is at hand."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from ..fit.svm.attempt cimport Attempt, solve_dual
from ..fit.svm.space cimport open_space, training_points
from ..fit.svm.svm_types cimport SMO, SvmSettings
from ..kernels.function cimport PRECOMPUTED
from ..kernels.tiles cimport Points
from ..runtime.arena cimport Arena, close_arena, new_arena
from ..runtime.matrix cimport is_sparse
from ..runtime.status cimport CANCELLED, NO_MEMORY, OK, Status
from ..solvers.decomposition.checked cimport Space
from ..solvers.dual cimport Certificate, Dual, Limits
from ..solvers.linalg cimport cholesky, solve_cholesky
from .bridge cimport Borrowed, Call, doubles_of, indices_of

import numpy as np


def solve_block(
    K, target, bound, bint split, beta, double tol, int64_t max_iter, double memory, int threads
):
    """Improves `beta` in place, and returns the status and the number of steps."""
    cdef Borrowed table = Borrowed(K)
    cdef Py_ssize_t size = table.matrix.rows
    if table.matrix.columns != size or is_sparse(&table.matrix):
        raise ValueError("K must be a dense square matrix")
    rows = np.arange(size, dtype=np.intp)
    cdef Dual dual = Dual(
        size=size,
        row=indices_of(rows, size),
        target=doubles_of(target, size),
        bound=doubles_of(bound, size),
        split=split,
        beta=doubles_of(beta, size, True),
    )
    cdef Call call = Call(threads)
    cdef SvmSettings settings
    cdef Certificate certificate
    cdef Space space
    memset(&settings, 0, sizeof(SvmSettings))
    settings.kernel.kind, certificate.iterations = PRECOMPUTED, 0
    cdef Limits limits = Limits(tol=tol, max_iter=max_iter, memory=memory)
    cdef Arena arena = new_arena()
    cdef Points points = training_points(&settings, &table.matrix, &arena)
    cdef Attempt attempt = Attempt(
        settings=&settings,
        space=&space,
        source=&points,
        source_rows=NULL,
        dual=&dual,
        limits=limits,
        coef=NULL,
        certificate=&certificate,
        solver=SMO,
        is_tiny=False,
        trial_steps=0,
        control=&call.control,
    )
    cdef Status status = NO_MEMORY
    with nogil:
        if not arena.failed:
            status = open_space(points, True, False, &space, &arena, &call.control)
        if status == OK:
            status = solve_dual(&attempt)
        close_arena(&arena)
    return call.finish(status), certificate.iterations


def solve_definite(A, x):
    """Whether A is positive definite. If so x becomes A⁻¹x, and in any case A is overwritten."""
    cdef Py_ssize_t size = len(x), rank
    cdef double* matrix = doubles_of(A, size * size, True)
    cdef double* vector = doubles_of(x, size, True)
    cdef Call call = Call(1)
    with nogil:
        rank = cholesky(matrix, size, size, 0, &call.control)
        if rank == size:
            solve_cholesky(matrix, size, size, vector)
    call.finish(CANCELLED if rank < 0 else OK)
    return rank == size
