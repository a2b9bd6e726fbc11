from libc.math cimport INFINITY, copysign, fabs

from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, has_result
from .descended cimport descend, pick_upper_class
from .model cimport copy_polynomial, evaluate, new_polynomial
from .sample cimport Sample, as_matrix, take_fenced, take_sample
from .search cimport Search, find_curve, set_up_search
from .threshold cimport best_cut
from .wild cimport fence_off_wild_values


cdef double GRAIN = 1e-7  # the solver's error, as a share of y's standard deviation or of the loss
cdef double LEAST_LIFT = 1e-12  # of that standard deviation
cdef double CLEARLY_FEWER = 0.95


cdef struct Fit:
    const Sample* sample
    BoundarySettings settings
    Boundary* out
    double* heights  # of the rows over out.curve
    Control* control


cdef Status measure_heights(Fit* fit, Arena* arena) noexcept nogil:
    cdef Matrix table = as_matrix(fit.sample)
    if fit.heights == NULL:
        fit.heights = take_doubles(arena, table.rows)
    return NO_MEMORY if arena.failed else evaluate(&fit.out.curve, &table, fit.heights, fit.control)


cdef void lift_and_score(Fit* fit, double lift) noexcept nogil:
    """Raises the curve, and measures the result."""
    cdef const double* weights = fit.sample.weights
    cdef double* heights = fit.heights
    cdef double side = 2 * fit.out.above - 1, margin = fit.out.margin
    cdef double loss = 0, clearance = INFINITY, shortfall
    cdef Py_ssize_t row
    for row in range(fit.sample.rows):
        heights[row] -= lift
        shortfall = margin - side * copysign(1, weights[row]) * heights[row]
        loss += fabs(weights[row]) * (shortfall + fabs(shortfall))
        clearance = min(clearance, fabs(heights[row]))
    fit.out.curve.coef[0] += lift
    fit.out.loss, fit.out.clearance = loss / (2 * fit.sample.total_weight), clearance


cdef double weigh_errors(const Fit* fit) noexcept nogil:
    cdef double errors = 0, weight
    cdef Py_ssize_t row
    for row in range(fit.sample.rows):
        weight = fit.sample.weights[row]
        errors += fabs(weight) * ((fit.heights[row] > 0) != ((weight > 0) == fit.out.above))
    return errors


cdef Status find_lift(const Fit* fit, const Search* search, double* lift) noexcept nogil:
    cdef const Sample* sample = fit.sample
    cdef double unit = 1 / search.programs.u.scale, grain = unit * GRAIN, overhang = unit / 100
    cdef int side = search.best.side
    lift[0] = 0
    if search.capped:
        # So wide a margin takes in most rows, and leaves the curve's height to the class sizes.
        if sample.source != NULL:
            return sample.source.cut(sample.source.context, side, grain, overhang, lift)
        return best_cut(
            fit.heights, sample.weights, sample.rows, sample.rows, side, grain, overhang, lift,
            fit.control,
        )
    if search.best.margin == 0:
        # The optimum runs through some rows. They belong under it, whatever the rounding.
        lift[0] = max(grain * search.best.loss / sample.total_weight, unit * LEAST_LIFT)
    return OK


cdef Status fit_exactly(Fit* fit, const Sample* rows, Arena* arena) noexcept nogil:
    """Solves for these rows, and scores the curve on the whole sample."""
    cdef Boundary* out = fit.out
    cdef Search search
    cdef double lift
    search.margin, search.above = fit.settings.margin, fit.settings.above
    cdef Status solved = set_up_search(&search, rows, &out.curve, arena, fit.control)
    if solved == OK:
        solved = find_curve(&search)
    if not has_result(solved):
        return solved
    copy_polynomial(&search.best.polynomial, &out.curve)
    out.above, out.capped, out.margin = search.best.side > 0, search.capped, search.margin
    out.iterations += search.programs.iterations
    if search.margin == AUTO:
        out.margin = search.best.margin / search.programs.u.scale
    cdef Status status = measure_heights(fit, arena)
    if status == OK:
        status = find_lift(fit, &search, &lift)
    if status != OK:
        return status
    lift_and_score(fit, lift)
    return solved


cdef Status try_without_wild_rows(Fit* fit, Status solved, Arena* arena) noexcept nogil:
    """Replaces the fit to all rows if the others give one that makes clearly fewer errors.

    So it does too if the first fit stalled. `solved` is that fit's status.
    """
    cdef const Sample* sample = fit.sample
    cdef double* fence = take_doubles(arena, 2 * (sample.columns + 1))
    cdef Boundary first = fit.out[0]
    cdef Sample tame
    first.curve = new_polynomial(&first.curve, arena)
    if arena.failed or not (
        fence_off_wild_values(sample, fence) and take_fenced(sample, fence, &tame, arena)
    ):
        return NO_MEMORY if arena.failed else solved

    cdef double errors = weigh_errors(fit)
    cdef Status status = OK
    copy_polynomial(&fit.out.curve, &first.curve)
    if sample.source != NULL:
        status = sample.source.confine(sample.source.context, fence, sample.columns + 1)
    if status == OK:
        status = fit_exactly(fit, &tame, arena)
    if status == CANCELLED or status == NO_MEMORY:
        return status
    if status == OK and (solved != OK or weigh_errors(fit) < CLEARLY_FEWER * errors):
        return OK
    copy_polynomial(&first.curve, &fit.out.curve)
    first.curve = fit.out.curve
    fit.out[0] = first
    return solved


cdef Status fit_by_descent(Fit* fit, Arena* arena) noexcept nogil:
    cdef Boundary* out = fit.out
    cdef Descent* descent = fit.settings.descent
    cdef Status status = OK
    out.above, out.margin, out.capped = fit.settings.above, max(fit.settings.margin, 0.0), False
    if out.above == AUTO:
        status = pick_upper_class(fit.sample, out.margin, &out.curve, &out.above, fit.control)
    if status == OK:
        status = descend(fit.sample, out.margin, out.above, descent, &out.curve, fit.control)
    if status == OK:
        status = measure_heights(fit, arena)
    if status == OK:
        out.iterations = descent.steps
        lift_and_score(fit, 0)
    return status


cdef Status fit_boundary(
    const Data* data, BoundarySettings settings, Boundary* out, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Sample sample
    cdef Fit fit = Fit(&sample, settings, out, NULL, control)
    cdef Status status = take_sample(data, out.limits, &sample, &arena, control)
    out.iterations = 0
    if status == OK and settings.descent != NULL:
        status = fit_by_descent(&fit, &arena)
    elif status == OK:
        status = fit_exactly(&fit, &sample, &arena)
        if has_result(status) and settings.margin == AUTO:
            status = try_without_wild_rows(&fit, status, &arena)
    close_arena(&arena)
    return status
