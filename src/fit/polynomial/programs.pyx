from libc.math cimport INFINITY, fabs, isfinite, sqrt
from libc.string cimport memset

from ...runtime.arena cimport take_doubles, take_zeroed
from ...runtime.control cimport should_stop
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED, STALLED, has_result
from ...solvers.interior.interior cimport Effort, HingeSum, Optimum, minimise_hinge_sum
from ...solvers.linalg cimport dot, solve_upper
from .factor cimport Factor, drop_dependent, factor_sample
from .model cimport clear_coefficients, copy_polynomial, list_terms, new_polynomial
from .nodes cimport exact_mapping, spread_nodes, unmap
from .rows cimport FIXED, GAP, LEARNED, Rows, fill_rows
from .source cimport Source
from .wild cimport stretch_for_wild_values


cdef double TOLERANCE = 1e-10
cdef double LOOSE_TOLERANCE = 1e-6  # where rounding denies the other
cdef double MARGIN_RIDGE = 1e-6
cdef double CURVE_RIDGE = 1e-9
cdef double SLIGHT_RIDGE = 1e-12


cdef Rows pose(const Programs* programs, Form form, int side, double margin) noexcept nogil:
    cdef Py_ssize_t count = programs.sample.rows
    cdef Rows rows
    rows.sample, rows.basis = programs.sample, &programs.basis
    rows.orthonormal, rows.u = programs.orthonormal, programs.u
    rows.form, rows.side, rows.margin = form, side, margin
    rows.limits = 1 + min(count // 64, <Py_ssize_t> (2 * sqrt(count))) if form == GAP else 0
    return rows


cdef void read_curve(
    const Programs* programs, const Rows* rows, double objective, Curve* curve
) noexcept nogil:
    cdef Py_ssize_t terms = programs.basis.count, j, k
    cdef const double* g = programs.unknowns
    cdef double* coef = curve.polynomial.coef
    cdef double v = g[terms] if rows.form == LEARNED else 1
    copy_polynomial(programs.polynomial, &curve.polynomial)
    for j in range(terms):
        for k in range(j + 1):
            coef[programs.basis.terms[k].index] += g[j] / v * rows.orthonormal[j * terms + k]
    unmap(&curve.polynomial, programs.u)
    curve.size, curve.ridge = sqrt(dot(g + 1, g + 1, terms - 1)) / fabs(v), 0
    for j in range(terms + (rows.form == LEARNED)):
        curve.ridge += programs.curvature[j] * g[j] * g[j] / 2
    curve.objective = objective - curve.ridge
    if rows.form == GAP:
        curve.margin, curve.loss = -curve.objective, 0
    else:
        curve.margin, curve.loss = rows.margin / fabs(v), curve.objective / fabs(v)
    if v < 0:
        curve.side = -curve.side


cdef Status minimise(
    const Programs* programs, const HingeSum* problem, Effort effort, Optimum* out
) noexcept nogil:
    cdef const Source* source = programs.sample.source
    if source == NULL:
        return minimise_hinge_sum(problem, effort, out, programs.control)
    return source.minimise(source.context, problem, effort.tolerance, out)


cdef Status solve(
    Programs* programs, Form form, double margin, double ridge, Curve* curve
) noexcept nogil:
    cdef Rows rows = pose(programs, form, curve.side, margin)
    cdef Py_ssize_t terms = programs.basis.count, j
    for j in range(1, terms):
        programs.curvature[j] = ridge
    programs.curvature[terms] = MARGIN_RIDGE if form == LEARNED else 0
    cdef HingeSum problem = HingeSum(
        rows.sample.rows + rows.limits, terms + (form != FIXED), fill_rows, &rows,
        programs.curvature, NULL,
    )
    if form == GAP:
        problem.slope = programs.slope
    cdef Optimum optimum = Optimum(programs.unknowns, NULL, 0, 0)
    cdef Effort effort = Effort(TOLERANCE, -1, False)
    cdef Status status = minimise(programs, &problem, effort, &optimum)
    if status == STALLED and ridge > SLIGHT_RIDGE:
        effort.tolerance = LOOSE_TOLERANCE
        status = minimise(programs, &problem, effort, &optimum)
    programs.iterations += optimum.iterations
    if has_result(status):
        read_curve(programs, &rows, optimum.objective, curve)
    return status


cdef Status learn_margin(Programs* programs, Curve* curve) noexcept nogil:
    return solve(programs, LEARNED, 1, CURVE_RIDGE, curve)


cdef Status hold_margin(Programs* programs, double margin, Curve* curve) noexcept nogil:
    return solve(programs, FIXED, margin, CURVE_RIDGE / margin, curve)


cdef double gap_bound(const Curve* curve) noexcept nogil:
    # Weigh a separating curve's gaps by the learned multipliers, which add up to at least the loss.
    cdef double ridge = MARGIN_RIDGE + CURVE_RIDGE * curve.size * curve.size
    return ridge / curve.loss if curve.loss > 0 else INFINITY


cdef Status solve_linear(Programs* programs, Form form, double margin, Curve* curve) noexcept nogil:
    return solve(programs, form, margin, SLIGHT_RIDGE, curve)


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


cdef Status set_up_programs(
    const Sample* sample, const double* emphasis, Polynomial* polynomial, Programs* programs,
    Arena* arena, Control* control,
) noexcept nogil:
    cdef Status status = spread_nodes(sample, emphasis, polynomial, control)
    cdef Mapping y = exact_mapping(sample, sample.columns)
    cdef Factor factor
    programs.sample, programs.polynomial, programs.control = sample, polynomial, control
    programs.basis, programs.iterations = list_terms(polynomial, arena), 0
    clear_coefficients(polynomial)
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
    programs.slope[terms] = -1
    stretch_for_wild_values(sample, &programs.u)
    return invert(&factor, terms, programs.orthonormal, control)


cdef Curve new_curve(const Programs* programs, Arena* arena) noexcept nogil:
    return Curve(1, new_polynomial(programs.polynomial, arena), 0, 0, 0, 0, 0)
