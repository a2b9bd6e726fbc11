"""The interior-point solver's entry, which turns rows of infinite cost into a finite penalty.

A penalty above every multiplier gives the constrained optimum exactly. If the first one is too low,
a linear program decides whether the constraints can be met at all, and only then does it grow.
"""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t

from ...runtime.arena cimport Arena, close_arena, new_arena
from ...runtime.platform cimport shared_swap
from ...runtime.status cimport CANCELLED, DIVERGED, INFEASIBLE, NO_MEMORY, OK, STALLED
from ..linalg cimport dot
from .screening cimport minimise_by_screening
from .sweep cimport MAXIMA, Panel, Rows, Sweeper, all_rows, find_shortfalls, new_sweeper, sweep


cdef enum:
    MOST_PENALTIES = 8

cdef double FIRST_PENALTY = 1e4
cdef double PENALTY_GROWTH = 1e5


cdef struct Penalised:
    const HingeSum* source
    double penalty
    double finite_scale  # multiplies the other costs
    int64_t has_constraints


cdef void fill_penalised(
    const void* context, const Py_ssize_t* rows, Py_ssize_t count, double* panel
) noexcept nogil:
    cdef Penalised* penalised = <Penalised*> context
    cdef double* cost = panel + (penalised.source.columns + 1) * PANEL
    cdef Py_ssize_t i
    penalised.source.fill(penalised.source.context, rows, count, panel)
    if penalised.finite_scale == 1 and dot(cost, cost, count) < INFINITY:
        return
    for i in range(count):
        cost[i] = penalised.penalty if cost[i] == INFINITY else penalised.finite_scale * cost[i]
    shared_swap(&penalised.has_constraints, True)


cdef void visit_constraints(void* context, const Panel* panel, double* totals) noexcept nogil:
    """Finds the largest shortfall of a constraint, relative to what rounding could explain."""
    cdef const double* w = <const double*> context
    cdef double slack
    cdef Py_ssize_t i, j
    find_shortfalls(panel, w, panel.scratch)
    for i in range(panel.count):
        if panel.cost[i] == INFINITY and panel.scratch[i] > 0:
            slack = 1e-6 * fabs(panel.threshold[i])
            for j in range(panel.columns.count):
                slack += 1e-11 * fabs(w[j] * panel.columns.values[j * PANEL + i])
            totals[0] = max(totals[0], panel.scratch[i] / slack)


cdef Status check_constraints(const HingeSum* problem, double* w, Control* control) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Sweeper sweeper = new_sweeper(problem, MAXIMA, &arena, control)
    cdef Rows rows = all_rows(problem)
    cdef double totals[MAXIMA]
    cdef Status status = NO_MEMORY
    if not arena.failed:
        status = CANCELLED
        if sweep(&sweeper, &rows, visit_constraints, w, problem.columns, totals, MAXIMA):
            status = INFEASIBLE if totals[0] > 1 else OK
    close_arena(&arena)
    return status


cdef Status minimise_penalised(
    HingeSum problem, Penalised* penalised, Effort effort, Optimum* out, Control* control
) noexcept nogil:
    """INFEASIBLE here means only that this optimum breaks a constraint."""
    problem.fill, problem.context = fill_penalised, penalised
    cdef Status status = minimise_by_screening(&problem, effort, out, control)
    if not penalised.has_constraints or not (status == OK or status == STALLED):
        return status
    cdef Status check = check_constraints(penalised.source, out.w, control)
    return status if check == OK else check


cdef double first_penalty(const HingeSum* problem) noexcept nogil:
    cdef double scale = 1
    cdef Py_ssize_t j
    for j in range(problem.columns):
        if problem.curvature != NULL:
            scale = max(scale, problem.curvature[j])
        if problem.slope != NULL:
            scale = max(scale, fabs(problem.slope[j]))
    return FIRST_PENALTY * scale


cdef Status minimise_hinge_sum(
    const HingeSum* problem, Effort effort, Optimum* out, Control* control
) noexcept nogil:
    cdef Penalised penalised = Penalised(problem, first_penalty(problem), 1, False)
    cdef Penalised constraints = Penalised(problem, 1, 0, True)
    cdef HingeSum flat = HingeSum(problem.rows, problem.columns, NULL, NULL, NULL, NULL)
    cdef Status status
    cdef int attempt
    for attempt in range(MOST_PENALTIES):
        status = minimise_penalised(problem[0], &penalised, effort, out, control)
        if not (penalised.has_constraints and (status == INFEASIBLE or status == DIVERGED)):
            return status
        effort.warm = False
        if attempt == 0:
            status = minimise_penalised(flat, &constraints, effort, out, control)
            if status != OK and status != STALLED:
                return status
        penalised.penalty *= PENALTY_GROWTH
    return STALLED if status == INFEASIBLE else status
