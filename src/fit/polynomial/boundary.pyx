from libc.math cimport INFINITY, copysign, fabs
from libc.string cimport memset

from ...kernels.polynomial cimport Points, polynomial_kernels
from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, has_result
from ...solvers.descent cimport descend_hinge, scale_losses
from .model cimport Basis, evaluate, list_terms, tabulate
from .nodes cimport Mapping, repeat_nodes, unit_mapping, unmap
from .programs cimport (
    WIDEST,
    Curve,
    Programs,
    fix_margin,
    gap_bound,
    learn_margin,
    new_curve,
    set_up_programs,
    widen_gap,
    write_curve,
)
from .sample cimport Sample, as_matrix, take_pilot, take_sample
from .threshold cimport best_cut


# Lengths in standard deviations of y, or shares of an optimum, under which the solver's own error
# could decide.
cdef double UNSURE = 1e-7
cdef double LEAST_GAP = 1e-10


cdef inline bint is_capped(const Curve* curve) noexcept nogil:
    return curve.margin > 0.9999 * <double> WIDEST


cdef inline bint is_lossless(const Programs* programs, const Curve* curve) noexcept nogil:
    return curve.loss <= LEAST_GAP * programs.sample.total_weight


cdef Status solve_side(Programs* programs, double margin, Curve* curve) noexcept nogil:
    if margin == AUTO:
        return learn_margin(programs, curve)
    cdef Status status = fix_margin(programs, margin * programs.u.scale, curve)
    return OK if has_result(status) and is_lossless(programs, curve) else status  # none is lower


cdef Status choose_side(
    Programs* programs, BoundarySettings settings, Curve* curve, Curve* spare
) noexcept nogil:
    """Solves with the upper class that was asked for, or with the one that does better."""
    curve.side = programs.likely_side if settings.above == AUTO else 2 * settings.above - 1
    cdef Status status = solve_side(programs, settings.margin, curve)
    # The learned problem is convex across both sides, so an optimum within its limit is final.
    if not has_result(status) or settings.above != AUTO or (
        not is_capped(curve) if settings.margin == AUTO else is_lossless(programs, curve)
    ):
        return status
    spare.side = -curve.side
    cdef Status other = solve_side(programs, settings.margin, spare)
    if not has_result(other):
        return other
    if spare.objective >= curve.objective * (1 - UNSURE):
        return status
    curve[0], spare[0] = spare[0], curve[0]
    return other


cdef Status find_curve(
    Programs* programs, BoundarySettings settings, Curve* curve, Curve* spare
) noexcept nogil:
    cdef Status status = choose_side(programs, settings, curve, spare)
    if not has_result(status):
        return status
    cdef double least = 0
    if settings.margin != AUTO:
        least = curve.margin
        if not is_lossless(programs, curve):
            return status
    elif gap_bound(curve) < UNSURE * 10 or (
        is_capped(curve) and is_lossless(programs, curve)
    ):
        return status

    spare.side = curve.side
    cdef Status widened = widen_gap(programs, max(<double> WIDEST, 2 * least), spare)
    if widened == CANCELLED or widened == NO_MEMORY:
        return widened
    if not has_result(widened) or spare.margin <= least + LEAST_GAP:
        return status
    curve[0], spare[0] = spare[0], curve[0]
    return OK


cdef Status measure_heights(
    const Sample* sample, const Polynomial* curve, double** heights, Arena* arena, Control* control
) noexcept nogil:
    cdef Matrix table = as_matrix(sample)
    heights[0] = take_doubles(arena, sample.rows)
    return NO_MEMORY if arena.failed else evaluate(curve, &table, heights[0], control)


cdef Status find_lift(
    const Sample* sample, const double* heights, int side, double unit, double* lift,
    Control* control,
) noexcept nogil:
    cdef double grain = unit * UNSURE, overhang = unit / 100
    if sample.source != NULL:
        return sample.source.cut(sample.source.context, side, grain, overhang, lift)
    return best_cut(
        heights, sample.weights, sample.rows, sample.rows, side, grain, overhang, lift, control
    )


cdef void lift_and_score(
    const Sample* sample, const double* heights, double lift, Boundary* out
) noexcept nogil:
    """Raises the curve, over which the rows stood at those heights, and measures the result."""
    cdef double side = 2 * out.above - 1, margin = out.margin, loss = 0, clearance = INFINITY
    cdef double height, shortfall
    cdef Py_ssize_t row
    for row in range(sample.rows):
        height = heights[row] - lift
        shortfall = margin - side * copysign(1, sample.weights[row]) * height
        loss += fabs(sample.weights[row]) * (shortfall + fabs(shortfall))
        clearance = min(clearance, fabs(height))
    out.curve.coef[0] += lift
    out.loss, out.clearance = loss / (2 * sample.total_weight), clearance


cdef Status fit_exactly(
    const Sample* sample, BoundarySettings settings, Boundary* out, Arena* arena, Control* control
) noexcept nogil:
    cdef Programs programs
    cdef Status status = set_up_programs(sample, &out.curve, &programs, arena, control)
    if status != OK:
        return status
    cdef Curve curve = new_curve(&programs, arena), spare = new_curve(&programs, arena)
    cdef Status solved = NO_MEMORY
    if not arena.failed:
        solved = find_curve(&programs, settings, &curve, &spare)
    if not has_result(solved):
        return solved

    cdef double unit = 1 / programs.u.scale, lift = 0
    cdef double* heights
    write_curve(&programs, &curve)
    out.above, out.iterations = curve.side > 0, programs.iterations
    out.capped = settings.margin == AUTO and is_capped(&curve)
    out.margin = settings.margin
    if settings.margin == AUTO:
        out.margin = unit * (WIDEST if out.capped else curve.margin)
    status = measure_heights(sample, &out.curve, &heights, arena, control)
    if status == OK and out.capped:
        # So wide a margin takes in most rows, and leaves the curve's height to the class sizes.
        status = find_lift(sample, heights, curve.side, unit, &lift, control)
    elif settings.margin == 0:
        # The optimum runs through some rows. They belong under it, whatever the rounding.
        lift = unit * UNSURE * max(curve.loss, 0.0) / sample.total_weight
        lift = max(lift, unit * LEAST_GAP / 100) if curve.margin == 0 else lift
    if status != OK:
        return status
    lift_and_score(sample, heights, lift, out)
    return solved


cdef Status compare_sides(
    const Sample* sample, Boundary* out, bint* is_clear, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Programs programs
    cdef Status status = set_up_programs(sample, &out.curve, &programs, &arena, control)
    cdef Curve curve = new_curve(&programs, &arena), spare = new_curve(&programs, &arena)
    if status == OK and arena.failed:
        status = NO_MEMORY
    if status == OK:
        status = choose_side(&programs, BoundarySettings(out.margin, AUTO, NULL), &curve, &spare)
    if has_result(status):
        status, out.above = OK, curve.side > 0
        if is_clear != NULL and is_lossless(&programs, &curve):  # the other side was not tried
            spare.side = -curve.side
            status = solve_side(&programs, out.margin, &spare)
        if is_clear != NULL:
            is_clear[0] = spare.loss > 3 * curve.loss + sample.total_weight / 50
    close_arena(&arena)
    return OK if has_result(status) else status


cdef Status pick_upper_class(const Sample* sample, Boundary* out, Control* control) noexcept nogil:
    """The side of lower optimal loss. A pilot of rows settles it where it is nowhere near a tie."""
    cdef Arena arena = new_arena()
    cdef Sample pilot
    cdef Status status = OK
    cdef bint is_clear = False
    if take_pilot(sample, &pilot, &arena, control):
        status = compare_sides(&pilot, out, &is_clear, control)
    close_arena(&arena)
    if status != OK or is_clear:
        return status
    return compare_sides(sample, out, NULL, control)


cdef Points map_points(
    const Sample* sample, const Boundary* out, Mapping y, Arena* arena
) noexcept nogil:
    """The rows in [0, 1], with each y moved by the margin so that none is left."""
    cdef Basis basis = list_terms(&out.curve, arena)
    cdef Py_ssize_t stride = sample.stride, row
    cdef Points points = Points(stride, out.curve.terms, stride, NULL, NULL, NULL)
    if sample.columns == 1 and basis.count > 1:
        basis.count, points.stride = 2, 0
    points.y = take_doubles(arena, stride)
    points.z = take_doubles(arena, stride * basis.count)
    if arena.failed:
        return points
    for row in range(stride):
        points.z[row] = 1
    points.x = points.z + stride
    tabulate(&basis, sample.x, stride, NULL, stride, points.z)
    polynomial_kernels().multiply(points.z, sample.y, y.node, y.scale, stride, points.y)
    cdef double side = 2 * out.above - 1, margin = out.margin * y.scale
    for row in range(stride):
        points.z[row] = side * sample.weights[row]
        points.y[row] -= copysign(margin, points.z[row])
    points.count = sample.rows
    return points


cdef Status descend(
    const Sample* sample, Descent* descent, Boundary* out, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Mapping y = unit_mapping(sample, sample.columns)
    repeat_nodes(sample, &out.curve)
    cdef Points points = map_points(sample, out, y, &arena)
    cdef Status status = NO_MEMORY
    if not arena.failed:
        status = descend_hinge(&points, sample.total_weight, descent, out.curve.coef, control)
    close_arena(&arena)
    if status == OK:
        memset(out.curve.remainders, 0, out.curve.terms * sizeof(double))
        unmap(&out.curve, y)
        scale_losses(descent, 1 / y.scale)
        out.iterations = descent.steps
    return status


cdef Status fit_by_descent(
    const Sample* sample, BoundarySettings settings, Boundary* out, Arena* arena, Control* control
) noexcept nogil:
    cdef Status status = OK
    cdef double* heights
    out.above, out.margin, out.capped = settings.above, max(settings.margin, 0.0), False
    if settings.above == AUTO:
        status = pick_upper_class(sample, out, control)
    if status == OK:
        status = descend(sample, settings.descent, out, control)
    if status == OK:
        status = measure_heights(sample, &out.curve, &heights, arena, control)
    if status == OK:
        lift_and_score(sample, heights, 0, out)
    return status


cdef Status fit_boundary(
    const Data* data, BoundarySettings settings, Boundary* out, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Sample sample
    cdef Status status = take_sample(data, out.limits, &sample, &arena, control)
    if status == OK and settings.descent == NULL:
        status = fit_exactly(&sample, settings, out, &arena, control)
    elif status == OK:
        status = fit_by_descent(&sample, settings, out, &arena, control)
    close_arena(&arena)
    return status
