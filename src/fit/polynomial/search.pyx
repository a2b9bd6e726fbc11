from libc.math cimport INFINITY, isfinite

from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED, has_result
from .programs cimport new_curve, set_up_programs, solve
from .refine cimport solve_linear
from .rows cimport FIXED, GAP, LEARNED


# Lengths, in standard deviations of y
cdef double WIDEST = 4  # without a limit, the margin is infinite wherever x alone decides
cdef double STEEP = 1000  # the size of a curve that is as good as a vertical line
cdef double NARROW = 0.04  # the gap that such a curve makes do with
cdef double LEAST_GAP = 1e-10

cdef double UNSURE = 1e-7  # a length, or a share of an optimum, within the solver's own error


cdef inline bint is_capped(const Curve* curve) noexcept nogil:
    return curve.margin > 0.9999 * WIDEST


cdef inline bint is_lossless(const Search* search, const Curve* curve) noexcept nogil:
    return curve.loss <= LEAST_GAP * search.programs.sample.total_weight


cdef inline bint is_fatal(Status status) noexcept nogil:
    return status == CANCELLED or status == NO_MEMORY


cdef inline void take_spare(Search* search) noexcept nogil:
    search.best, search.spare = search.spare, search.best


cdef Status set_up_search(
    Search* search, const Sample* sample, Polynomial* polynomial, Arena* arena, Control* control
) noexcept nogil:
    cdef Status status = set_up_programs(sample, NULL, polynomial, &search.programs, arena, control)
    search.best = new_curve(&search.programs, arena)
    search.spare = new_curve(&search.programs, arena)
    return NO_MEMORY if arena.failed else status


cdef Status solve_side(Search* search, int side, Curve* curve) noexcept nogil:
    cdef double margin = search.margin * search.programs.u.scale
    curve.side = side
    if search.margin == AUTO:
        return solve(&search.programs, LEARNED, WIDEST, curve)
    if not isfinite(margin * margin):
        return OVERFLOWED
    cdef Status status = solve_linear(&search.programs, FIXED, margin, curve)
    return OK if has_result(status) and is_lossless(search, curve) else status  # none is lower


cdef double least_loss(Search* search, int side, double margin, double rows) noexcept nogil:
    """A lower bound on the loss at a fixed margin: that of so many rows, if they are few enough."""
    cdef Programs part = search.programs
    cdef Sample first = part.sample[0]
    if 2 * rows > first.rows or first.source != NULL:
        return 0
    first.rows, part.sample, search.spare.side = <Py_ssize_t> rows, &first, side
    cdef Status status = solve(&part, FIXED, margin, &search.spare)
    search.programs.iterations = part.iterations
    return search.spare.loss if status == OK else 0


cdef bint is_plainly_worse(Search* search, int side) noexcept nogil:
    """On the wrong side of classes that y tells apart, a few rows cost more than all do now."""
    cdef const Sample* sample = search.programs.sample
    cdef double loss = search.best.loss, mean_weight = sample.total_weight / sample.rows
    cdef double rows = 6 * search.programs.basis.count + 5 * loss / mean_weight
    return least_loss(search, side, search.best.margin, rows) > 1.2 * loss


cdef Status find_side(Search* search, bint* is_clear) noexcept nogil:
    cdef int side = search.programs.likely_side if search.above == AUTO else 2 * search.above - 1
    cdef Status status = solve_side(search, side, &search.best)
    if not has_result(status) or search.above != AUTO:
        return status
    if search.margin == AUTO:
        # The learned problem is convex across both sides, so an optimum within its limit is final.
        if not is_capped(&search.best):
            return status
    elif is_clear == NULL:
        if is_lossless(search, &search.best) or is_plainly_worse(search, -side):
            return status
    cdef Status other = solve_side(search, -side, &search.spare)
    if not has_result(other):
        return other
    if search.spare.objective < search.best.objective * (1 - UNSURE):
        take_spare(search)
        status = other
    if is_clear != NULL:
        is_clear[0] = (
            search.spare.loss > 3 * search.best.loss + search.programs.sample.total_weight / 50
        )
    return status


cdef bint may_widen(Search* search) noexcept nogil:
    cdef const Curve* curve = &search.best
    if search.margin != AUTO:
        return is_lossless(search, curve)
    if is_capped(curve) and is_lossless(search, curve):
        return False
    # Weighing a separating curve's gaps by the learned multipliers bounds them by this.
    if 2 * curve.ridge * curve.margin * curve.margin < 10 * UNSURE * curve.loss:
        return False
    return least_loss(search, curve.side, 0, 50 * search.programs.basis.count) < NARROW


cdef Status flatten(Search* search, double gap) noexcept nogil:
    """Where x alone barely separates, a wide gap takes huge coefficients and gains next to nothing.

    Takes instead the smallest curve that has this gap, which may have the other class on top.
    """
    cdef double smallest = INFINITY
    cdef int side = search.best.side, turn
    cdef Status status
    for turn in range(2 if search.above == AUTO else 1):
        search.spare.side = -side if turn else side
        status = solve(&search.programs, GAP, gap, &search.spare)
        if is_fatal(status):
            return status
        if has_result(status) and search.spare.margin > 0.9 * gap and search.spare.size < smallest:
            smallest = search.spare.size
            take_spare(search)
    return OK


cdef Status find_curve(Search* search) noexcept nogil:
    cdef Status status = find_side(search, NULL), widened
    if not has_result(status):
        return status
    cdef double least = 0 if search.margin == AUTO else search.best.margin
    cdef double widest = max(WIDEST, 2 * least)
    if may_widen(search):
        search.spare.side = search.best.side
        widened = solve_linear(&search.programs, GAP, widest, &search.spare)
        if is_fatal(widened):
            return widened
        if has_result(widened) and search.spare.margin > least + LEAST_GAP:
            take_spare(search)
            status = OK

    search.capped = search.margin == AUTO and is_capped(&search.best)
    if search.capped:
        search.best.margin = WIDEST
    if (
        search.best.size > STEEP
        and search.best.margin > 0.99 * widest
        and is_lossless(search, &search.best)
    ):
        search.capped = search.margin == AUTO
        return flatten(search, max(NARROW, 2 * least))
    return status
