"""For a precise sum, each multiplier and each item splits into a head on a coarse grid, and a tail.

The grids are so coarse that the products of heads add up without rounding, in any order. The tails
are so small that their rounding does not matter.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport frexp, ldexp, sqrt

from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles
from ...runtime.control cimport Control
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK
from ..hinge_sum cimport PANEL, HingeSum
from ..interior.sweep cimport (
    MAXIMA,
    Panel,
    Sweeper,
    find_balance,
    measure_columns,
    new_sweeper,
    sweep,
)
from ..linalg cimport add_scaled, dot
from .statement cimport total_square


cdef enum:
    HEAD_BITS = 25  # under a vector's norm; two such, and some slack, fill a mantissa


cdef struct Split:
    const Py_ssize_t* index
    const double* multipliers
    double multiplier_shift
    const double* column_shifts


cdef double shift_for(double squared_norm) noexcept nogil:
    """Adding this and taking it away again rounds to the grid."""
    cdef int exponent
    frexp(sqrt(squared_norm), &exponent)
    return ldexp(1.5, exponent - HEAD_BITS + 52)


cdef void split(
    const double* values, double shift, double* heads, double* tails, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        heads[i] = (values[i] + shift) - shift
        tails[i] = values[i] - heads[i]


cdef void add_parts(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef const Split* job = <const Split*> context
    cdef Py_ssize_t i, j, count = panel.count
    cdef double* heads = panel.scratch
    cdef double* tails = heads + PANEL
    cdef double* item_heads = tails + PANEL
    cdef double* item_tails = item_heads + PANEL
    cdef const double* column
    for i in range(count):
        j = job.index[panel.first + i] if job.index else panel.first + i
        item_heads[i] = job.multipliers[j]
    split(item_heads, job.multiplier_shift, heads, tails, count)
    for j in range(panel.columns.count):
        column = panel.columns.values + j * PANEL
        split(column, job.column_shifts[j], item_heads, item_tails, count)
        totals[MAXIMA + 2 * j] += dot(heads, item_heads, count)
        totals[MAXIMA + 2 * j + 1] += dot(heads, item_tails, count) + dot(tails, column, count)


cdef Status find_precise_balance(
    const HingeSum* problem,
    const Rows* rows,
    const double* multipliers,
    double* out,
    Control* control,
) noexcept nogil:
    cdef Py_ssize_t j, columns = problem.columns, size = MAXIMA + 2 * columns
    cdef Arena arena = new_arena()
    cdef Sweeper sweeper = new_sweeper(problem, size, &arena, control)
    cdef double* shifts = take_doubles(&arena, MAXIMA + columns)
    cdef double* totals = take_doubles(&arena, size)
    cdef double norm = dot(multipliers, multipliers, problem.rows)
    cdef Split job = Split(rows.index, multipliers, shift_for(norm), shifts)
    cdef Status status = NO_MEMORY if arena.failed else CANCELLED
    if not arena.failed and measure_columns(&sweeper, shifts):
        for j in range(columns):
            shifts[j] = shift_for(shifts[j] * problem.rows)
        if sweep(&sweeper, rows, add_parts, &job, 3 * columns, totals, size):
            status = OK
            for j in range(columns):
                out[j] = totals[MAXIMA + 2 * j] - problem.slope[j]
                out[j] += totals[MAXIMA + 2 * j + 1]
    close_arena(&arena)
    return status


cdef bint may_cancel(const Primal* primal) noexcept nogil:
    cdef const double* multipliers = primal.point.multipliers
    cdef double norm = sqrt(dot(multipliers, multipliers, primal.dual.size))
    return not DBL_EPSILON * norm * total_square(primal, primal.problem.columns) < 1e-6 * primal.tol


cdef void uncentre(const Primal* primal, double* balance, double sign) noexcept nogil:
    cdef Py_ssize_t width = primal.features.count
    cdef double surplus = balance[width] + (balance[width + 1] if primal.groups == 2 else 0)
    add_scaled(balance, sign * surplus / primal.scale, primal.centre, width)


cdef Status balance_rows(const Primal* primal, const Rows* rows, double* out) noexcept nogil:
    cdef const double* multipliers = primal.point.multipliers
    if not may_cancel(primal):
        return OK if find_balance(&primal.sweeper, rows, multipliers, out) else CANCELLED
    # Centring rounds the features, so the precise sum is taken first and centred after.
    cdef Primal raw = primal[0]
    raw.centre = primal.uncentred_slope  # which is zero on the features
    raw.problem.context, raw.problem.slope = &raw, primal.uncentred_slope
    cdef Status status = find_precise_balance(
        &raw.problem, rows, multipliers, out, primal.sweeper.control
    )
    uncentre(primal, out, -1)
    return status
