from libc.math cimport copysign, fabs, frexp, isfinite, ldexp, sqrt

from ...kernels.algebra cimport algebra
from ...runtime.arena cimport take_doubles
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED
from ..hinge_sum cimport PANEL
from ..interior.sweep cimport MAXIMA, measure_columns, new_sweeper, sampled_row
from ..linalg cimport dot


cdef void fill_rows(
    const void* context, const Py_ssize_t* variables, Py_ssize_t count, double* panel
) noexcept nogil:
    cdef const Primal* primal = <const Primal*> context
    cdef Py_ssize_t i, j, width = primal.features.count
    cdef double* bias = panel + width * PANEL
    cdef double* threshold = bias + primal.groups * PANEL
    cdef double* cost = threshold + PANEL
    cdef double level = primal.level, inverse = 1 / primal.scale
    cdef Py_ssize_t rows[PANEL]
    cdef double factor[PANEL]
    rows[0] = 0
    for i in range(count):
        j = variables[i]
        rows[i] = primal.features.row[j]
        threshold[i], cost[i] = primal.dual.target[j], primal.cost[j]
    primal.features.fill(primal.features.context, rows, count, panel)
    for i in range(count):
        bias[i], cost[i] = copysign(1, cost[i]), fabs(cost[i])
        threshold[i], factor[i] = bias[i] * (threshold[i] - level), bias[i] * inverse
    for i in range(count if primal.groups == 2 else 0):
        bias[i], bias[PANEL + i] = max(bias[i], 0.0), min(bias[i], 0.0)
    for j in range(width):
        algebra().shift_and_scale(panel + j * PANEL, primal.centre[j], factor, count)


cdef double centre_of(const double* values, Py_ssize_t count) noexcept nogil:
    """The mean, and exactly the value of a constant."""
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(count):
        total += values[i] - values[0]
    return values[0] + total / count


cdef bint standardise(Primal* primal, double* panel) noexcept nogil:
    """Chooses the centres and the scale from a sample. Returns false on overflow."""
    cdef Py_ssize_t i, j, count = min(primal.dual.size, <Py_ssize_t> PANEL)
    cdef Py_ssize_t rows[PANEL]
    cdef double targets[PANEL]
    cdef double largest = 0
    cdef double* column
    cdef int exponent
    rows[0], targets[0] = 0, 0
    for i in range(count):
        j = sampled_row(i, <double> primal.dual.size / count)
        rows[i], targets[i] = primal.features.row[j], primal.dual.target[j]
    primal.level = centre_of(targets, count)
    primal.features.fill(primal.features.context, rows, count, panel)
    for j in range(primal.features.count):
        column = panel + j * PANEL
        primal.centre[j] = centre_of(column, count)
        for i in range(count):
            column[i] -= primal.centre[j]
        largest = max(largest, dot(column, column, count) / count)
        if not isfinite(largest + primal.centre[j] * primal.centre[j]):
            return False
    frexp(sqrt(largest), &exponent)
    primal.scale = ldexp(1, max(exponent, -200))
    return True


cdef void state_problem(Primal* primal, double* curvature, double* slope) noexcept nogil:
    cdef const Dual* dual = primal.dual
    cdef Py_ssize_t i, width = primal.features.count
    cdef double unit = primal.scale * primal.scale, rising = 0, falling = 0
    cdef double sums[2]
    for i in range(dual.size):
        primal.cost[i] = unit * dual.bound[i]
        rising += max(dual.beta[i], 0.0)
        falling += min(dual.beta[i], 0.0)
    # Sums that cancel but for rounding were meant to cancel.
    if fabs(rising + falling) <= 1e-11 * rising:
        falling = -rising
    sums[0], sums[1] = (rising, falling) if dual.split else (rising + falling, 0.0)
    for i in range(width):
        curvature[i], slope[i] = 1, -(rising + falling) * primal.scale * primal.centre[i]
    for i in range(primal.groups):
        curvature[width + i], slope[width + i] = 0, unit * sums[i]
    for i in range(width + primal.groups):
        primal.uncentred_slope[i] = 0 if i < width else slope[i]
    primal.problem = HingeSum(dual.size, width + primal.groups, fill_rows, primal, curvature, slope)


cdef Status state_primal(
    const Features* features, Dual* dual, double tol, Primal* out, Arena* arena, Control* control
) noexcept nogil:
    cdef Py_ssize_t columns = features.count + 1 + dual.split
    cdef double* terms = take_doubles(arena, 2 * columns)
    cdef double* panel = take_doubles(arena, (columns + 2) * PANEL)
    out.features, out.dual, out.tol, out.groups = features, dual, tol, 1 + dual.split
    out.centre, out.cost = take_doubles(arena, columns), take_doubles(arena, dual.size)
    out.uncentred_slope = take_doubles(arena, columns)
    out.squares = take_doubles(arena, MAXIMA + columns)
    out.point = Optimum(take_doubles(arena, columns), take_doubles(arena, dual.size), 0, 0)
    out.shortfall = take_doubles(arena, dual.size + columns)
    out.other_w = take_doubles(arena, MAXIMA + columns)
    if arena.failed:
        return NO_MEMORY
    if not standardise(out, panel):
        return OVERFLOWED
    state_problem(out, terms, terms + columns)
    out.sweeper = new_sweeper(&out.problem, MAXIMA + columns, arena, control)
    if arena.failed:
        return NO_MEMORY
    return OK if measure_columns(&out.sweeper, out.squares) else CANCELLED
