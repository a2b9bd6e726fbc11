from libc.math cimport copysign, sqrt

from ...kernels.coordinate cimport row_cost
from ..dual cimport group_of
from .linear_rows cimport Subset


cdef inline double pressure(const Ascent* ascent, Py_ssize_t i) noexcept nogil:
    """How hard a variable is pushed to move; negative if it is held against a bound."""
    cdef double beta = ascent.dual.beta[i], bound = ascent.dual.bound[i]
    cdef double slope = ascent.residual[i] - ascent.bias[group_of(ascent.dual, i)]
    cdef double outward = slope * copysign(1, bound)
    # A table stands in for branches, which the multipliers' pattern would defeat.
    cdef double[2] barred = [0, 1e300]
    return max(outward - barred[beta == bound], -outward - barred[beta == 0])


cdef inline void keep_if(
    Subset* subset, bint wanted, const Ascent* ascent, Py_ssize_t i
) noexcept nogil:
    subset.index[subset.count] = i
    subset.count += wanted
    subset.cost += wanted * row_cost(ascent.rows.row + i)


cdef void watch_all(Ascent* ascent) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(ascent.rows.count):
        ascent.watched.index[i] = i
    ascent.watched.count, ascent.watched.cost = ascent.rows.count, ascent.rows.cost


cdef Errors measure(const Ascent* ascent) noexcept nogil:
    cdef double worst = 0, squares = 0, error
    cdef Py_ssize_t k, count = 0
    for k in range(ascent.watched.count):
        error = pressure(ascent, ascent.watched.index[k])
        worst = max(worst, error)
        count += error > 0
        error = 0.5 * (error + abs(error))
        squares += error * error
    return Errors(worst, sqrt(squares / max(count, 1)))


cdef void choose_unsettled(Ascent* ascent, double margin, double reach) noexcept nogil:
    cdef Subset watched = Subset(ascent.watched.index, 0, 0)
    cdef Subset working = Subset(ascent.working.index, 0, 0)
    cdef Py_ssize_t i, k
    cdef double push
    for k in range(ascent.watched.count):
        i = watched.index[k]
        push = pressure(ascent, i)
        keep_if(&watched, push >= -margin, ascent, i)
        keep_if(&working, push >= -reach, ascent, i)
    ascent.watched, ascent.working = watched, working


cdef void keep_travellers(Ascent* ascent) noexcept nogil:
    cdef Subset travellers = Subset(ascent.working.index, 0, 0)
    cdef Py_ssize_t k, count = ascent.working.count
    cdef double total = 0
    for k in range(count):
        total += ascent.travel[k]
    for k in range(count):
        keep_if(&travellers, ascent.travel[k] * count > 2 * total, ascent, travellers.index[k])
    ascent.working = travellers
