from libc.math cimport INFINITY, copysign, fabs, isfinite, sqrt
from libc.string cimport memcpy, memset

from ...kernels.polynomial cimport polynomial_kernels
from ...runtime.arena cimport take_doubles, take_zeroed
from ...runtime.control cimport should_stop
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED, has_result
from ...solvers.interior cimport PANEL, Effort, HingeSum, Optimum, minimise_hinge_sum
from ...solvers.linalg cimport dot, solve_upper
from .factor cimport Factor, drop_dependent, factor_sample
from .model cimport list_terms, tabulate
from .nodes cimport exact_mapping, spread_nodes, unmap


cdef double TOLERANCE = 1e-10
cdef double MARGIN_RIDGE = 1e-6
cdef double CURVE_RIDGE = 1e-9
# The other two problems are linear. They get a ridge only to choose a moderate curve among the
# optimal ones, and it is weakened for as long as it costs more than this share of the optimum.
cdef double RIDGE_COST = 1e-8
cdef double[3] LINEAR_RIDGES = [1e-12, 1e-18, 1e-24]


cdef enum Form:
    FIXED
    LEARNED
    GAP


# The unknowns are g and then, unless the margin is fixed, v or γ, which an exact penalty limits.
# That penalty is shared among rows that follow the sample's, so that a subset of rows has its part.
cdef struct Rows:
    const Programs* programs
    Form form
    int side
    double margin  # the fixed one, or the widest allowed
    Py_ssize_t limits  # how many rows the penalty has


cdef void write_limit(const Rows* problem, double* row) noexcept nogil:
    cdef Py_ssize_t terms = problem.programs.basis.count, j
    for j in range(terms):
        row[j * PANEL] = 0
    row += terms * PANEL
    if problem.form == LEARNED:  # the loss's slope in v is at most Σ weight · |u|
        row[0], row[PANEL] = 1, 1 / problem.margin
        row[2 * PANEL] = 2 * problem.programs.sample.total_weight / problem.limits
    else:
        row[0], row[PANEL], row[2 * PANEL] = -1, -problem.margin, 2.0 / problem.limits


cdef void fill_rows(
    const void* context, const Py_ssize_t* rows, Py_ssize_t count, double* panel
) noexcept nogil:
    cdef const Rows* problem = <const Rows*> context
    cdef const Programs* programs = problem.programs
    cdef const Sample* sample = programs.sample
    cdef Py_ssize_t terms = programs.basis.count, i, j
    cdef Py_ssize_t[PANEL] padded
    cdef Py_ssize_t last = sample.rows, limits = 0  # the row after the sample's is a filler
    for i in range(count):
        padded[i] = min(rows[i], last)
        limits += rows[i] >= last
    for i in range(count, PANEL):
        padded[i] = last
    rows = padded

    cdef double* rest = panel + terms * PANEL
    cdef double* costs = rest + (1 if problem.form == FIXED else 2) * PANEL
    cdef double[PANEL] lift  # −z u
    cdef double side = problem.side, margin = problem.margin
    for i in range(PANEL):
        costs[i], lift[i] = sample.weights[rows[i]], sample.y[rows[i]]
    for i in range(PANEL):
        panel[i], costs[i] = -side * copysign(1, costs[i]), fabs(costs[i])
    polynomial_kernels().multiply(panel, lift, programs.u.node, programs.u.scale, PANEL, lift)
    tabulate(&programs.basis, sample.x, sample.stride, rows, PANEL, panel)
    for j in range(terms - 1, 0, -1):
        polynomial_kernels().combine(
            programs.orthonormal + j * terms, j + 1, panel, PANEL, panel + j * PANEL
        )

    if problem.form == FIXED:
        for i in range(PANEL):
            rest[i] = margin + lift[i]
        return
    if problem.form == LEARNED:
        for i in range(PANEL):
            rest[i], rest[PANEL + i] = -lift[i], 1
    else:
        for i in range(PANEL):
            rest[i], rest[PANEL + i], costs[i] = -1, lift[i], 1
    for i in range(count if limits else 0):
        if rows[i] == last:
            write_limit(problem, panel + i)


cdef inline double squared_size(const Programs* programs, const double* g) noexcept nogil:
    return dot(g + 1, g + 1, programs.basis.count - 1)


cdef Status solve(
    Programs* programs, Rows rows, double ridge, double* w, double* objective
) noexcept nogil:
    cdef Py_ssize_t terms = programs.basis.count, count = programs.sample.rows, j
    cdef bint is_free = rows.form != FIXED
    if is_free:
        rows.limits = 1 + min(count // 64, <Py_ssize_t> (2 * sqrt(count)))
    for j in range(terms):
        programs.curvature[j] = ridge if j else 0
    programs.curvature[terms] = MARGIN_RIDGE if rows.form == LEARNED else 0
    cdef HingeSum problem = HingeSum(
        count + rows.limits, terms + is_free, fill_rows, &rows, programs.curvature, NULL
    )
    if rows.form == GAP:
        problem.slope = programs.slope
    cdef Optimum optimum = Optimum(w, NULL, 0, 0)
    cdef Status status = minimise_hinge_sum(
        &problem, Effort(TOLERANCE, -1, False), &optimum, programs.control
    )
    programs.iterations += optimum.iterations
    objective[0] = optimum.objective
    return status


cdef Status solve_linear(Programs* programs, Rows rows, Curve* curve) noexcept nogil:
    cdef Status status = OK, attempt
    cdef double ridge, objective, cost
    cdef int k
    for k in range(3):
        ridge = LINEAR_RIDGES[k]
        attempt = solve(programs, rows, ridge, programs.trial, &objective)
        if attempt == CANCELLED or attempt == NO_MEMORY or not (k or has_result(attempt)):
            return attempt
        cost = ridge * squared_size(programs, programs.trial) / 2
        objective -= cost
        if k and not (
            has_result(attempt) and curve.objective - objective > RIDGE_COST * fabs(objective)
        ):
            break
        status, curve.objective = attempt, objective
        memcpy(curve.g, programs.trial, (programs.basis.count + 1) * sizeof(double))
        if cost <= RIDGE_COST * fabs(objective) or (rows.form == FIXED and objective < 1e-3 * cost):
            break
    return status


cdef Status fix_margin(Programs* programs, double margin, Curve* curve) noexcept nogil:
    if not isfinite(margin * margin):
        return OVERFLOWED
    cdef Status status = solve_linear(programs, Rows(programs, FIXED, curve.side, margin, 0), curve)
    curve.margin, curve.loss = margin, curve.objective
    return status


cdef Status widen_gap(Programs* programs, double widest, Curve* curve) noexcept nogil:
    cdef Status status = solve_linear(programs, Rows(programs, GAP, curve.side, widest, 0), curve)
    curve.margin, curve.loss = -curve.objective, 0
    return status


cdef Status learn_margin(Programs* programs, Curve* curve) noexcept nogil:
    cdef Py_ssize_t terms = programs.basis.count, j
    cdef Status status = solve(
        programs, Rows(programs, LEARNED, curve.side, WIDEST, 0), CURVE_RIDGE, curve.g,
        &curve.objective,
    )
    cdef double v = curve.g[terms]
    cdef double ridges = (MARGIN_RIDGE * v * v + CURVE_RIDGE * squared_size(programs, curve.g)) / 2
    curve.margin, curve.loss = 1 / v, (curve.objective - ridges) / v
    for j in range(terms):
        curve.g[j] /= v
    return status


cdef double gap_bound(const Programs* programs, const Curve* curve) noexcept nogil:
    # Weigh a separating curve's gaps by the learned multipliers, which add up to at least the loss.
    cdef double pull = MARGIN_RIDGE + CURVE_RIDGE * squared_size(programs, curve.g)
    return pull / curve.loss if curve.loss > 0 else INFINITY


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
    const Sample* sample, Polynomial* polynomial, Programs* programs, Arena* arena, Control* control
) noexcept nogil:
    cdef Status status = spread_nodes(sample, polynomial, control)
    cdef Mapping y = exact_mapping(sample, sample.columns)
    cdef Factor factor
    programs.sample, programs.control, programs.iterations = sample, control, 0
    programs.basis = list_terms(polynomial, arena)
    if status == OK:
        status = factor_sample(sample, &programs.basis, y, True, &factor, arena, control)
    if status == OK:
        status = drop_dependent(&factor, &programs.basis, control)
    if status != OK:
        return status

    cdef Py_ssize_t terms = programs.basis.count, j
    cdef const double* moments = factor.L + terms * factor.width
    cdef double spread = sqrt(dot(moments + 1, moments + 1, terms))
    programs.u = Mapping(y.node + moments[0] / y.scale, y.scale / spread if spread > 0 else 1)
    programs.likely_side = guess_side(sample, &factor)
    programs.curvature = take_doubles(arena, terms + 1)
    programs.trial = take_doubles(arena, terms + 1)
    programs.slope = <double*> take_zeroed(arena, terms + 1, sizeof(double))
    programs.orthonormal = <double*> take_zeroed(arena, terms * terms, sizeof(double))
    if arena.failed:
        return NO_MEMORY
    programs.slope[terms] = -1
    factor.L[0] = 1  # as it is but for rounding
    for j in range(terms):
        if j % 16 == 15 and should_stop(control):
            return CANCELLED
        programs.orthonormal[j * terms + j] = 1
        solve_upper(factor.L, j + 1, factor.width, programs.orthonormal + j * terms)
    return OK if isfinite(programs.u.scale) else OVERFLOWED


cdef Curve new_curve(const Programs* programs, Arena* arena) noexcept nogil:
    return Curve(1, take_doubles(arena, programs.basis.count + 1), 0, 0, 0)


cdef void write_curve(
    const Programs* programs, const Curve* curve, Polynomial* polynomial
) noexcept nogil:
    cdef Py_ssize_t terms = programs.basis.count, j, k
    memset(polynomial.coef, 0, polynomial.terms * sizeof(double))
    memset(polynomial.remainders, 0, polynomial.terms * sizeof(double))
    for j in range(terms):
        for k in range(j + 1):
            polynomial.coef[programs.basis.terms[k].index] += (
                curve.g[j] * programs.orthonormal[j * terms + k]
            )
    unmap(polynomial, programs.u)
