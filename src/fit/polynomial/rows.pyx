from libc.math cimport copysign, fabs

from ...kernels.polynomial cimport polynomial_kernels
from ...solvers.hinge_sum cimport PANEL
from .model cimport tabulate


cdef void write_limit(const Rows* problem, double* row) noexcept nogil:
    cdef Py_ssize_t terms = problem.basis.count, j
    for j in range(terms):
        row[j * PANEL] = 0
    row += terms * PANEL
    row[0], row[PANEL], row[2 * PANEL] = -1, -problem.margin, 2.0 / problem.limits


cdef void fill_rows(
    const void* context, const Py_ssize_t* rows, Py_ssize_t count, double* panel
) noexcept nogil:
    cdef const Rows* problem = <const Rows*> context
    cdef const Sample* sample = problem.sample
    cdef Py_ssize_t terms = problem.basis.count, i, j
    cdef Py_ssize_t[PANEL] padded
    cdef Py_ssize_t last = sample.rows, limits = 0  # the row after the sample's is a filler
    for i in range(count):
        padded[i] = min(rows[i], last)
        limits += rows[i] >= last
    for i in range(count, PANEL):
        padded[i] = last
    rows = padded

    cdef double* rest = panel + terms * PANEL
    cdef double* costs = rest + (1 if problem.form == FIXED else 2) * PANEL
    cdef double[PANEL] lift  # −z u
    cdef double side = problem.side, margin = problem.margin
    for i in range(PANEL):
        costs[i], lift[i] = sample.weights[rows[i]], sample.y[rows[i]]
    for i in range(PANEL):
        panel[i], costs[i] = -side * copysign(1, costs[i]), fabs(costs[i])
    polynomial_kernels().multiply(panel, lift, problem.u.node, problem.u.scale, PANEL, lift)
    tabulate(problem.basis, sample.x, sample.stride, rows, PANEL, panel)
    for j in range(terms - 1, 0, -1):
        polynomial_kernels().combine(
            problem.orthonormal + j * terms, j + 1, panel, PANEL, panel + j * PANEL
        )

    if problem.form == FIXED:
        for i in range(PANEL):
            rest[i] = margin + lift[i]
        return
    if problem.form == LEARNED:
        for i in range(PANEL):
            rest[i], rest[PANEL + i] = -lift[i], margin
    else:
        for i in range(PANEL):
            rest[i], rest[PANEL + i], costs[i] = -1, lift[i], 1
    for i in range(count if limits else 0):
        if rows[i] == last:
            write_limit(problem, panel + i)
