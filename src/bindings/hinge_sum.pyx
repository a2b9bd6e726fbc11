"""The interior-point solver, on rows that are held in arrays."""

from ..runtime.matrix cimport Matrix, dense_item, is_sparse
from ..runtime.status cimport Status
from ..solvers.hinge_sum cimport PANEL, Effort, HingeSum, Optimum
from ..solvers.interior.interior cimport minimise_hinge_sum
from .bridge cimport Borrowed, Call, doubles_of

import numpy as np


cdef struct Table:
    Matrix rows
    const double* threshold
    const double* cost


cdef void fill_from_table(
    const void* context, const Py_ssize_t* rows, Py_ssize_t count, double* panel
) noexcept nogil:
    cdef const Table* table = <const Table*> context
    cdef Py_ssize_t i, j, columns = table.rows.columns
    for i in range(count):
        for j in range(columns):
            panel[j * PANEL + i] = dense_item(&table.rows, rows[i], j)
        panel[columns * PANEL + i] = table.threshold[rows[i]]
        panel[(columns + 1) * PANEL + i] = table.cost[rows[i]]


def minimise(
    A,
    threshold,
    cost,
    *,
    curvature=None,
    slope=None,
    guess=None,
    double tolerance=1e-9,
    long long max_iter=-1,
    int threads=1,
):
    """Returns the status, w, the multipliers, the objective and the number of iterations."""
    cdef Borrowed borrowed = Borrowed(A)
    cdef Py_ssize_t rows = borrowed.matrix.rows, columns = borrowed.matrix.columns
    if is_sparse(&borrowed.matrix) or threshold is None or cost is None:
        raise ValueError("expected dense rows, each with a threshold and a cost")
    cdef Table table = Table(
        rows=borrowed.matrix, threshold=doubles_of(threshold, rows), cost=doubles_of(cost, rows)
    )
    cdef HingeSum problem = HingeSum(
        rows=rows, columns=columns, fill=fill_from_table, context=&table,
        curvature=doubles_of(curvature, columns), slope=doubles_of(slope, columns),
    )
    w = np.zeros(columns) if guess is None else np.array(guess, dtype=np.float64)
    multipliers = np.zeros(rows)
    cdef Optimum out = Optimum(
        w=doubles_of(w, columns), multipliers=doubles_of(multipliers, rows), objective=0,
        iterations=0,
    )
    cdef Effort effort = Effort(tolerance=tolerance, max_iter=max_iter, warm=guess is not None)
    cdef Call call = Call(threads)
    cdef Status status
    with nogil:
        status = minimise_hinge_sum(&problem, effort, &out, &call.control)
    return call.finish(status), w, multipliers, out.objective, out.iterations
