from libc.float cimport DBL_EPSILON
from libc.math cimport fabs
from libc.stdlib cimport qsort

from ...runtime.arena cimport Arena, close_arena, new_arena, take
from ...runtime.status cimport NO_MEMORY, OK
from ..dual cimport Dual, can_fall, can_rise, group_of


cdef struct Candidate:
    double loss  # of objective, for each unit moved
    Py_ssize_t index


cdef int by_loss(const void* first, const void* second) noexcept nogil:
    cdef const Candidate* a = <const Candidate*> first
    cdef const Candidate* b = <const Candidate*> second
    if a.loss != b.loss:
        return 1 if a.loss > b.loss else -1
    return 1 if a.index > b.index else -1


cdef inline bint is_free(const Dual* dual, Py_ssize_t i) noexcept nogil:
    return (dual.beta[i] != 0) & (dual.beta[i] != dual.bound[i])


cdef inline double move(Dual* dual, Py_ssize_t i, double step, double rounding) noexcept nogil:
    """Moves as far as the bounds allow, onto one that only rounding misses. Returns how far."""
    cdef double before = dual.beta[i], bound = dual.bound[i]
    cdef double after = min(max(before + step, min(bound, 0.0)), max(bound, 0.0))
    if min(fabs(after), fabs(bound - after)) <= rounding:
        after = 0 if fabs(after) < fabs(bound - after) else bound
    dual.beta[i] = after
    return after - before


cdef double spread(Ascent* ascent, int group, double excess, double rounding) noexcept nogil:
    """Shares the excess among the free multipliers, and returns what they had no room for."""
    cdef Dual* dual = ascent.dual
    cdef const double* norm_squared = ascent.rows.norm_squared
    cdef double ease = 0, share
    cdef Py_ssize_t i
    for i in range(dual.size):
        if is_free(dual, i) and group_of(dual, i) == group:
            ease += 1 / (norm_squared[i] + ascent.penalty)
    share = -excess / ease
    for i in range(dual.size):
        if is_free(dual, i) and group_of(dual, i) == group:
            excess += move(dual, i, share / (norm_squared[i] + ascent.penalty), rounding)
    return excess


cdef Status fill_in_turn(Ascent* ascent, int group, double excess, double rounding) noexcept nogil:
    """Hands the excess to the multipliers that lose least by taking it."""
    cdef Dual* dual = ascent.dual
    cdef Arena arena = new_arena()
    cdef Candidate* candidates = <Candidate*> take(&arena, dual.size, sizeof(Candidate))
    cdef Py_ssize_t i, count = 0
    cdef double sign = 1 if excess > 0 else -1
    if arena.failed:
        return NO_MEMORY
    has_room = can_fall if excess > 0 else can_rise
    for i in range(dual.size):
        if group_of(dual, i) == group and has_room(dual.beta[i], dual.bound[i]):
            candidates[count] = Candidate(sign * ascent.residual[i], i)
            count += 1
    qsort(candidates, count, sizeof(Candidate), by_loss)
    for i in range(count):
        if fabs(excess) <= rounding:
            break
        excess += move(dual, candidates[i].index, -excess, rounding)
    close_arena(&arena)
    return OK


cdef Status restore_sums(Ascent* ascent) noexcept nogil:
    cdef const Dual* dual = ascent.dual
    cdef double excess, rounding
    cdef Py_ssize_t i
    cdef int group, attempt
    for group in range(1 + dual.split):
        excess, rounding = -ascent.total[group], 0
        for i in range(dual.size):
            if group_of(dual, i) == group:
                excess += dual.beta[i]
                rounding += 4 * DBL_EPSILON * fabs(dual.beta[i])
        for attempt in range(4):
            if attempt == 0 or fabs(excess) > rounding:
                excess = spread(ascent, group, excess, rounding)
        if fabs(excess) > rounding and fill_in_turn(ascent, group, excess, rounding) != OK:
            return NO_MEMORY
        ascent.excess[group] = 0
    return OK
