from libc.math cimport INFINITY, fabs, isfinite, sqrt
from libc.string cimport memcpy, memset

from ...runtime.arena cimport close_arena, new_arena, take_doubles, take_zeroed
from ...runtime.control cimport should_stop
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED, STALLED, has_result
from ...solvers.interior.interior cimport Effort, HingeSum, Optimum, minimise_hinge_sum
from ...solvers.linalg cimport dot, solve_upper
from .factor cimport Factor, drop_dependent, factor_sample
from .model cimport evaluate, list_terms
from .nodes cimport exact_mapping, spread_nodes, unmap
from .rows cimport FIXED, GAP, LEARNED, Form, Rows, fill_rows
from .sample cimport as_matrix
from .source cimport Source


cdef enum:
    MOST_REFINEMENTS = 8


cdef double TOLERANCE = 1e-10
cdef double LOOSE_TOLERANCE = 1e-6  # where rounding denies the other
cdef double MARGIN_RIDGE = 1e-6
cdef double CURVE_RIDGE = 1e-9
cdef double SLIGHT_RIDGE = 1e-12
cdef double SLIGHT_SHARE = 1e-8  # of a linear program's optimum
cdef double WILD = 3  # standard deviations
cdef double SQUEEZED = 1e-2  # of the standard deviation


cdef Rows pose(const Programs* programs, Form form, int side, double margin) noexcept nogil:
    cdef Py_ssize_t count = programs.sample.rows
    cdef Rows rows
    rows.sample, rows.basis = programs.sample, &programs.basis
    rows.orthonormal, rows.u, rows.spread = programs.orthonormal, programs.u, programs.spread
    rows.form, rows.side, rows.margin = form, side, margin
    rows.limits = 0 if form == FIXED else 1 + min(count // 64, <Py_ssize_t> (2 * sqrt(count)))
    return rows


cdef void read_curve(
    const Programs* programs, const Rows* rows, double objective, Curve* curve
) noexcept nogil:
    cdef Py_ssize_t terms = programs.basis.count, j, k
    cdef const double* g = programs.unknowns
    cdef double v = g[terms] if rows.form == LEARNED else 1, size = dot(g + 1, g + 1, terms - 1)
    memset(curve.coef, 0, programs.polynomial.terms * sizeof(double))
    for j in range(terms):
        for k in range(j + 1):
            curve.coef[programs.basis.terms[k].index] += g[j] / v * rows.orthonormal[j * terms + k]
    curve.size = size / (v * v)
    if rows.form == LEARNED:
        curve.margin, curve.objective = 1 / v, objective
        curve.loss = (objective - (MARGIN_RIDGE * v * v + CURVE_RIDGE * size) / 2) / v
    else:
        curve.objective = objective - SLIGHT_RIDGE * size / 2
        curve.margin = rows.margin if rows.form == FIXED else -curve.objective
        curve.loss = curve.objective if rows.form == FIXED else 0


cdef Status minimise(
    const Programs* programs, const HingeSum* problem, Effort effort, Optimum* out
) noexcept nogil:
    cdef const Source* source = programs.sample.source
    if source == NULL:
        return minimise_hinge_sum(problem, effort, out, programs.control)
    return source.minimise(source.context, problem, effort.tolerance, out)


cdef Status solve(Programs* programs, Rows* rows, Curve* curve) noexcept nogil:
    cdef Py_ssize_t terms = programs.basis.count, j
    for j in range(1, terms):
        programs.curvature[j] = CURVE_RIDGE if rows.form == LEARNED else SLIGHT_RIDGE
    programs.curvature[terms] = MARGIN_RIDGE if rows.form == LEARNED else 0
    cdef HingeSum problem = HingeSum(
        rows.sample.rows + rows.limits, terms + (rows.form != FIXED), fill_rows, rows,
        programs.curvature, NULL,
    )
    if rows.form == GAP:
        problem.slope = programs.slope
    cdef Optimum optimum = Optimum(programs.unknowns, NULL, 0, 0)
    cdef Effort effort = Effort(TOLERANCE, -1, False)
    cdef Status status = minimise(programs, &problem, effort, &optimum)
    if status == STALLED and rows.form == LEARNED:
        effort.tolerance = LOOSE_TOLERANCE
        status = minimise(programs, &problem, effort, &optimum)
    programs.iterations += optimum.iterations
    if has_result(status):
        read_curve(programs, rows, optimum.objective, curve)
    return status


cdef Status invert(
    const Factor* factor, Py_ssize_t terms, double* orthonormal, Control* control
) noexcept nogil:
    cdef Py_ssize_t j
    memset(orthonormal, 0, terms * terms * sizeof(double))
    factor.L[0] = 1  # as it is but for rounding
    for j in range(terms):
        if j % 16 == 15 and should_stop(control):
            return CANCELLED
        orthonormal[j * terms + j] = 1
        solve_upper(factor.L, j + 1, factor.width, orthonormal + j * terms)
    return OK


cdef Status refit_basis(
    const Programs* programs, const Curve* curve, double* orthonormal
) noexcept nogil:
    """A basis that is orthonormal on the rows near the curve, and so keeps that curve small."""
    cdef Arena arena = new_arena()
    cdef Sample near = programs.sample[0]
    cdef Matrix table = as_matrix(&near)
    cdef Factor factor
    cdef Py_ssize_t row
    near.weights = <double*> take_zeroed(&arena, near.stride, sizeof(double))
    near.weighted, near.total_weight, near.source = True, 0, NULL
    if arena.failed:
        return NO_MEMORY
    write_curve(programs, curve)
    cdef Status status = evaluate(programs.polynomial, &table, near.weights, programs.control)
    if status == OK:
        for row in range(near.rows):
            near.weights[row] = 1 / (1 + (near.weights[row] * programs.u.scale) ** 2)
            near.total_weight += near.weights[row]
        status = factor_sample(
            &near, &programs.basis, programs.u, False, &factor, &arena, programs.control
        )
    if status == OK:
        status = invert(&factor, programs.basis.count, orthonormal, programs.control)
    close_arena(&arena)
    return status


cdef inline bint is_hindered(const Rows* rows, const Curve* curve) noexcept nogil:
    """Whether the ridge may have kept the curve from the linear program's optimum."""
    cdef double cost = SLIGHT_RIDGE * curve.size / 2
    if rows.form == FIXED and curve.loss < 1e-3 * cost:
        return False
    return cost > SLIGHT_SHARE * fabs(curve.objective)


cdef Status solve_linear(Programs* programs, Rows rows, Curve* curve) noexcept nogil:
    """An optimal curve may pass some rows at a vast distance, which it takes new bases to reach."""
    cdef Status status = solve(programs, &rows, curve), again = OK
    if not has_result(status) or (status == OK and not is_hindered(&rows, curve)):
        return status
    cdef Arena arena = new_arena()
    cdef Curve trial = new_curve(programs, &arena)
    cdef double* orthonormal = take_doubles(&arena, programs.basis.count * programs.basis.count)
    cdef double gain, slight
    rows.orthonormal = orthonormal
    for _ in range(MOST_REFINEMENTS):
        again = NO_MEMORY if arena.failed else refit_basis(programs, curve, orthonormal)
        if again == OK:
            again = solve(programs, &rows, &trial)
        if not has_result(again):
            break
        gain, slight = curve.objective - trial.objective, SLIGHT_SHARE * fabs(curve.objective)
        if rows.form == GAP and curve.margin > 0 and trial.margin > 0.99 * rows.margin:
            break  # x alone separates, so the gap has no greatest width to be worth a wild curve
        if gain <= slight:
            if again == OK or gain >= -slight:  # two bases agree on the optimum
                status = OK
            break
        status = again
        memcpy(curve.coef, trial.coef, programs.polynomial.terms * sizeof(double))
        curve.margin, curve.loss = trial.margin, trial.loss
        curve.objective, curve.size = trial.objective, trial.size
        if status == OK and not is_hindered(&rows, curve):
            break
    close_arena(&arena)
    return again if again == CANCELLED or again == NO_MEMORY else status


cdef Status fix_margin(Programs* programs, double margin, Curve* curve) noexcept nogil:
    if not isfinite(margin * margin):
        return OVERFLOWED
    return solve_linear(programs, pose(programs, FIXED, curve.side, margin), curve)


cdef Status widen_gap(Programs* programs, double widest, Curve* curve) noexcept nogil:
    return solve_linear(programs, pose(programs, GAP, curve.side, widest), curve)


cdef Status learn_margin(Programs* programs, Curve* curve) noexcept nogil:
    cdef Rows rows = pose(programs, LEARNED, curve.side, WIDEST)
    return solve(programs, &rows, curve)


cdef double gap_bound(const Curve* curve) noexcept nogil:
    # Weigh a separating curve's gaps by the learned multipliers, which add up to at least the loss.
    return (MARGIN_RIDGE + CURVE_RIDGE * curve.size) / curve.loss if curve.loss > 0 else INFINITY


cdef int guess_side(const Sample* sample, const Factor* factor) noexcept nogil:
    """Follows the class's correlation with y: given the terms, or failing that, by itself."""
    cdef Py_ssize_t terms = factor.width - 2
    cdef const double* y = factor.L + terms * factor.width
    cdef const double* z = y + factor.width
    cdef double correlation = y[terms] * z[terms]
    if fabs(correlation) < 1e-12:
        correlation = dot(y + 1, z + 1, terms)
    if fabs(correlation) < 1e-12:
        correlation = z[0] if fabs(z[0]) > 1e-12 else sample.weights[0]
    return 1 if correlation > 0 else -1


cdef void discount_wild_values(Programs* programs) noexcept nogil:
    """A few values such as 999999 can squeeze the rest of u so tightly that the ridge decides.

    Then u is centred on the rest, and stretched until their standard deviation is SQUEEZED.
    """
    cdef const Sample* sample = programs.sample
    cdef Mapping u = programs.u
    cdef double total = 0, mean = 0, squares = 0, value, weight, step
    cdef double least = INFINITY, most = -INFINITY
    cdef Py_ssize_t row
    for row in range(sample.rows):
        value, weight = (sample.y[row] - u.node) * u.scale, fabs(sample.weights[row])
        if fabs(value) > WILD or weight == 0:
            continue
        least, most = min(least, value), max(most, value)
        if most - least > 30 * SQUEEZED:  # ordinary data leave here, after a few rows
            return
        total, step = total + weight, value - mean
        mean += step * weight / total
        squares += weight * step * (value - mean)
    if most > least and squares < SQUEEZED * SQUEEZED * total:
        programs.u.node += mean / u.scale
        programs.spread = SQUEEZED / sqrt(squares / total)
        programs.u.scale *= programs.spread


cdef Status set_up_programs(
    const Sample* sample, Polynomial* polynomial, Programs* programs, Arena* arena, Control* control
) noexcept nogil:
    cdef Status status = spread_nodes(sample, polynomial, control)
    cdef Mapping y = exact_mapping(sample, sample.columns)
    cdef Factor factor
    programs.sample, programs.polynomial, programs.control = sample, polynomial, control
    programs.basis, programs.iterations = list_terms(polynomial, arena), 0
    if status == OK:
        status = factor_sample(sample, &programs.basis, y, True, &factor, arena, control)
    if status == OK:
        status = drop_dependent(&factor, &programs.basis, control)
    if status != OK:
        return status

    cdef Py_ssize_t terms = programs.basis.count
    cdef const double* moments = factor.L + terms * factor.width
    cdef double spread = sqrt(dot(moments + 1, moments + 1, terms))
    programs.u = Mapping(y.node + moments[0] / y.scale, y.scale / spread if spread > 0 else 1)
    programs.likely_side = guess_side(sample, &factor)
    programs.curvature = <double*> take_zeroed(arena, terms + 1, sizeof(double))
    programs.slope = <double*> take_zeroed(arena, terms + 1, sizeof(double))
    programs.unknowns = take_doubles(arena, terms + 1)
    programs.orthonormal = take_doubles(arena, terms * terms)
    if arena.failed:
        return NO_MEMORY
    if not isfinite(programs.u.scale):
        return OVERFLOWED
    programs.slope[terms], programs.spread = -1, 1
    discount_wild_values(programs)
    return invert(&factor, terms, programs.orthonormal, control)


cdef Curve new_curve(const Programs* programs, Arena* arena) noexcept nogil:
    return Curve(1, take_doubles(arena, programs.polynomial.terms), 0, 0, 0, 0)


cdef void write_curve(const Programs* programs, const Curve* curve) noexcept nogil:
    cdef Polynomial* polynomial = programs.polynomial
    memcpy(polynomial.coef, curve.coef, polynomial.terms * sizeof(double))
    memset(polynomial.remainders, 0, polynomial.terms * sizeof(double))
    unmap(polynomial, programs.u)
