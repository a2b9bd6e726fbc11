from libc.math cimport INFINITY, isfinite

from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED, has_result
from .programs cimport (
    gap_bound,
    hold_margin,
    learn_margin,
    new_curve,
    set_up_programs,
    solve_linear,
)
from .refine cimport solve_and_refine
from .rows cimport FIXED, GAP


# Lengths, in standard deviations of y
cdef double WIDEST = 4  # without a limit, the margin is infinite wherever x alone decides
cdef double ENDLESS = 1e4  # a learned margin whose side the solver's error could decide
cdef double STEEP = 1000  # the size of a curve that is as good as a vertical line
cdef double NARROW = 0.04  # the gap that such a curve makes do with
cdef double LEAST_GAP = 1e-10

cdef double UNSURE = 1e-7  # a length, or a share of an optimum, within the solver's own error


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
    cdef Status status = OVERFLOWED
    curve.side = side
    if search.margin == AUTO:
        status = hold_margin(&search.programs, WIDEST, curve)
    elif isfinite(margin * margin):
        status = solve_and_refine(&search.programs, FIXED, margin, curve)
    return OK if has_result(status) and is_lossless(search, curve) else status  # none is lower


cdef double least_loss(Search* search, int side, double margin, double rows) noexcept nogil:
    """A lower bound on the loss at a fixed margin: that of so many rows, if they are few enough."""
    cdef Programs part = search.programs
    cdef Sample first = part.sample[0]
    if 2 * rows > first.rows or first.source != NULL:
        return 0
    first.rows, part.sample, search.spare.side = <Py_ssize_t> rows, &first, side
    cdef Status status = solve_linear(&part, FIXED, margin, &search.spare)
    search.programs.iterations = part.iterations
    return search.spare.loss if status == OK else 0


cdef bint is_other_side_far_worse(Search* search) noexcept nogil:
    """On the wrong side of classes that y tells apart, a few rows cost more than all do now."""
    cdef const Sample* sample = search.programs.sample
    cdef double loss = search.best.loss, mean_weight = sample.total_weight / sample.rows
    cdef double rows = 6 * search.programs.basis.count + 5 * loss / mean_weight
    return least_loss(search, -search.best.side, search.best.margin, rows) > 1.2 * loss


cdef inline int first_side(const Search* search) noexcept nogil:
    return search.programs.likely_side if search.above == AUTO else 2 * search.above - 1


cdef Status try_other_side(Search* search, Status status) noexcept nogil:
    cdef Status other = solve_side(search, -search.best.side, &search.spare)
    if not has_result(other):
        return other
    if search.spare.objective >= search.best.objective * (1 - UNSURE):
        return status
    take_spare(search)
    return other


cdef Status find_side(Search* search, bint* is_clear) noexcept nogil:
    cdef Status status = solve_side(search, first_side(search), &search.best)
    if not has_result(status) or search.above != AUTO:
        return status
    if is_clear == NULL and (is_lossless(search, &search.best) or is_other_side_far_worse(search)):
        return status
    status = try_other_side(search, status)
    if is_clear != NULL:
        is_clear[0] = (
            search.spare.loss > 3 * search.best.loss + search.programs.sample.total_weight / 50
        )
    return status


cdef Status find_margin(Search* search) noexcept nogil:
    """Learns the margin and the side together, and past the limit solves again at the limit."""
    cdef Curve* best = &search.best
    best.side = first_side(search)
    cdef Status status = learn_margin(&search.programs, best)
    cdef bint has_side = best.margin < ENDLESS and (
        search.above == AUTO or best.side == first_side(search)
    )
    if not has_result(status) or (has_side and best.margin < WIDEST):
        return status
    status = solve_side(search, best.side if has_side else first_side(search), best)
    if has_side or search.above != AUTO or not has_result(status) or is_lossless(search, best):
        return status
    return try_other_side(search, status)


cdef bint may_widen(Search* search) noexcept nogil:
    cdef const Curve* curve = &search.best
    if search.margin != AUTO:
        return is_lossless(search, curve)
    if curve.margin == WIDEST and is_lossless(search, curve):
        return False
    return (
        gap_bound(curve) >= 10 * UNSURE
        and least_loss(search, curve.side, 0, 50 * search.programs.basis.count) < NARROW
    )


cdef Status flatten(Search* search, double gap) noexcept nogil:
    """Where x alone barely separates, a wide gap takes huge coefficients and gains next to nothing.

    Takes instead the smallest curve that has this gap, which may have the other class on top.
    """
    cdef double smallest = INFINITY
    cdef int side = search.best.side, turn
    cdef Status status
    for turn in range(2 if search.above == AUTO else 1):
        search.spare.side = -side if turn else side
        status = solve_linear(&search.programs, GAP, gap, &search.spare)
        if is_fatal(status):
            return status
        if has_result(status) and search.spare.margin > 0.9 * gap and search.spare.size < smallest:
            smallest = search.spare.size
            take_spare(search)
    return OK


cdef Status widen(Search* search, double least, double widest, Status status) noexcept nogil:
    """Takes the curve with the widest gap, if that is more than `least`."""
    search.spare.side = search.best.side
    cdef Status widened = solve_and_refine(&search.programs, GAP, widest, &search.spare)
    if has_result(widened) and search.spare.margin > least + LEAST_GAP:
        take_spare(search)
        return OK
    return widened if is_fatal(widened) else status


cdef Status find_curve(Search* search) noexcept nogil:
    cdef const Curve* best = &search.best
    cdef bint learns = search.margin == AUTO
    cdef Status status = find_margin(search) if learns else find_side(search, NULL)
    cdef double least = 0 if learns else best.margin
    cdef double widest = max(WIDEST, 2 * least)
    if has_result(status) and may_widen(search):
        status = widen(search, least, widest, status)
    if not has_result(status):
        return status

    search.capped = learns and best.margin > 0.9999 * WIDEST
    if search.capped:
        search.best.margin = WIDEST
    if best.size > STEEP and best.margin > 0.99 * widest and is_lossless(search, best):
        search.capped = learns
        return flatten(search, max(NARROW, 2 * least))
    return status
