"""The primal of a Dual over features φ, which is a hinge sum:

    minimise  ½‖w‖² + Σ_g sum_g·b_g + Σ_i |bound_i| max(0, s_i (target_i − w·φ_i − b_g(i)))

where s_i is the sign of bound_i, and each group g has a bias. Row i's multiplier is |β_i|. The
features and the targets are centred, which moves only the biases, and the features are scaled to
about 1, which scales the costs.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, copysign, fabs, frexp, isfinite, ldexp, sqrt
from libc.string cimport memcpy, memset

from ...kernels.algebra cimport algebra
from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles
from ...runtime.status cimport (
    CANCELLED,
    DIVERGED,
    INFEASIBLE,
    ITERATION_LIMIT,
    NO_MEMORY,
    NOT_SEPARABLE,
    OK,
    OVERFLOWED,
    STALLED,
    has_result,
)
from ..dual cimport certify, group_of
from ..hinge_sum cimport PANEL, Effort, HingeSum, Optimum
from ..interior.interior cimport minimise_hinge_sum
from ..linalg cimport add_scaled, dot
from .polish cimport Polish, is_free, polish
from .precise cimport find_precise_balance
from ..interior.sweep cimport (
    MAXIMA,
    Rows,
    Sweeper,
    all_rows,
    find_balance,
    list_shortfalls,
    measure_columns,
    new_sweeper,
    sampled_row,
)

cdef double TOLERANCE = 1e-8  # the interior point need only tell which rows are free


cdef struct Primal:
    const Features* features
    Dual* dual
    int groups
    double sums[2]
    double* centre
    double* origin  # zeros for the features, then the slopes of the biases
    double level  # the targets' centre
    double scale  # of the features; a power of two, so that multipliers convert exactly
    HingeSum problem
    Sweeper sweeper
    Optimum point
    double* squares
    double* balance
    double* cost  # signed as the bounds are
    double* residual
    double tol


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
    for i in range(dual.size):
        primal.cost[i] = unit * dual.bound[i]
        rising += max(dual.beta[i], 0.0)
        falling += min(dual.beta[i], 0.0)
    # Sums that cancel but for rounding were meant to cancel.
    if fabs(rising + falling) <= 1e-11 * rising:
        falling = -rising
    primal.sums[0], primal.sums[1] = (rising, falling) if dual.split else (rising + falling, 0.0)
    for i in range(width):
        curvature[i], slope[i] = 1, -(rising + falling) * primal.scale * primal.centre[i]
    for i in range(primal.groups):
        curvature[width + i], slope[width + i] = 0, unit * primal.sums[i]
    for i in range(width + primal.groups):
        primal.origin[i] = 0 if i < width else slope[i]
    primal.problem = HingeSum(dual.size, width + primal.groups, fill_rows, primal, curvature, slope)


cdef void restore_sums(Primal* primal) noexcept nogil:
    """Rounding multipliers to their bounds upsets the sums. Free ones make it good if they can."""
    cdef double* multipliers = primal.point.multipliers
    cdef const double* cost = primal.cost
    cdef double missing, total, change
    cdef Py_ssize_t i
    cdef int group
    cdef int free_ones
    for group in range(primal.groups):
        missing, total = primal.problem.slope[primal.features.count + group], 0
        for i in range(primal.dual.size):
            change = multipliers[i] * (group_of(primal.dual, i) == group)
            missing, total = missing - copysign(change, cost[i]), total + change
        for free_ones in range(1, -1, -1):
            for i in range(primal.dual.size):
                if fabs(missing) <= 1e-13 * total:
                    break
                if is_free(multipliers[i], cost[i]) != free_ones:
                    continue
                if group_of(primal.dual, i) == group:
                    change = multipliers[i]
                    multipliers[i] += missing * copysign(1, cost[i])
                    multipliers[i] = min(max(multipliers[i], 0.0), fabs(cost[i]))
                    missing -= (multipliers[i] - change) * copysign(1, cost[i])


cdef double mean_square(const Primal* primal, Py_ssize_t columns) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t j
    for j in range(columns):
        total += primal.squares[j]
    return total


cdef bint may_cancel(const Primal* primal) noexcept nogil:
    """Whether rounding in Σ β_i φ_i could come anywhere near the tolerance."""
    cdef const double* multipliers = primal.point.multipliers
    cdef double norm = sqrt(dot(multipliers, multipliers, primal.dual.size))
    return not DBL_EPSILON * norm * mean_square(primal, primal.problem.columns) < 1e-6 * primal.tol


cdef inline double surplus_of(const Primal* primal, const double* balance) noexcept nogil:
    """How far rounding has left Σ β_i off its total."""
    cdef const double* sums = balance + primal.features.count
    return sums[0] + (sums[1] if primal.groups == 2 else 0)


cdef Status balance_rows(void* context, const Rows* rows, double* out) noexcept nogil:
    """Centring rounds the features, so a precise sum is taken first and centred after."""
    cdef const Primal* primal = <const Primal*> context
    cdef const double* multipliers = primal.point.multipliers
    if not may_cancel(primal):
        return OK if find_balance(&primal.sweeper, rows, multipliers, out) else CANCELLED
    cdef Primal uncentred = primal[0]
    cdef HingeSum problem = primal.problem
    uncentred.centre, problem.context, problem.slope = primal.origin, &uncentred, primal.origin
    cdef Status status = find_precise_balance(
        &problem, rows, multipliers, out, primal.sweeper.control
    )
    add_scaled(out, -surplus_of(primal, out) / primal.scale, primal.centre, primal.features.count)
    return status


cdef Status finish(Primal* primal, bint converged) noexcept nogil:
    """Where rounding defeats the polish, the interior point's w is the better model."""
    cdef double tol = primal.tol
    cdef Polish job = Polish(
        &primal.sweeper, primal.groups, primal.squares, primal.cost, tol, balance_rows, primal
    )
    cdef Rows rows = all_rows(&primal.problem)
    cdef size_t size = primal.problem.columns * sizeof(double)
    memcpy(primal.balance, primal.point.w, size)
    cdef Status status = polish(&job, &primal.point, primal.residual)
    if status == STALLED and converged:
        memcpy(primal.point.w, primal.balance, size)
        if not list_shortfalls(&primal.sweeper, &rows, primal.point.w, primal.residual):
            return CANCELLED
    return status


cdef Status optimise(Primal* primal, const Limits* limits, Control* control) noexcept nogil:
    cdef Optimum* point = &primal.point
    cdef Effort effort = Effort(TOLERANCE, limits.max_iter, False)
    cdef Status status = minimise_hinge_sum(&primal.problem, effort, point, control)
    cdef Py_ssize_t i
    if status == DIVERGED:
        # The caller's start is feasible, so rounding did this. The active set can begin there.
        memset(point.w, 0, primal.problem.columns * sizeof(double))
        for i in range(primal.dual.size):
            point.multipliers[i] = fabs(primal.dual.beta[i]) * primal.scale * primal.scale
    elif not (has_result(status) or status == INFEASIBLE):
        return status
    restore_sums(primal)
    if not measure_columns(&primal.sweeper, primal.squares):
        return CANCELLED
    return status if status == ITERATION_LIMIT else finish(primal, status == OK)


cdef void write_beta(Primal* primal) noexcept nogil:
    cdef double inverse = 1 / (primal.scale * primal.scale)
    cdef double* beta = primal.dual.beta
    cdef Py_ssize_t i
    for i in range(primal.dual.size):
        # Adding zero turns −0 into 0.
        beta[i] = copysign(inverse * primal.point.multipliers[i], primal.cost[i]) + 0.0


cdef void certify_at(Primal* primal, const double* scaled_w, Certificate* out) noexcept nogil:
    """Certifies on the centred features from the shortfalls there, and undoes the centring."""
    cdef const Dual* dual = primal.dual
    cdef Py_ssize_t i, width = primal.features.count
    for i in range(dual.size):
        primal.residual[i] *= copysign(1, dual.bound[i])
    certify(dual, primal.residual, out)
    cdef double offset = primal.level - dot(scaled_w, primal.centre, width) / primal.scale
    out.bias[0] += offset + scaled_w[width]
    out.bias[1] += offset + scaled_w[width + primal.groups - 1]
    out.norm_squared = dot(scaled_w, scaled_w, width) / (primal.scale * primal.scale)
    out.objective = dot(dual.beta, dual.target, dual.size) - 0.5 * out.norm_squared


cdef Status certify_multipliers(Primal* primal, Certificate* out) noexcept nogil:
    """Rebuilds w from the multipliers, into primal.balance."""
    cdef Rows rows = all_rows(&primal.problem)
    cdef Status status = balance_rows(primal, &rows, primal.balance)
    cdef Py_ssize_t j
    if status != OK:
        return status
    # Whoever adds up the multipliers will not centre the features first.
    cdef double surplus = surplus_of(primal, primal.balance)
    add_scaled(primal.balance, surplus / primal.scale, primal.centre, primal.features.count)
    for j in range(primal.features.count, primal.problem.columns):
        primal.balance[j] = primal.point.w[j]
    if not list_shortfalls(&primal.sweeper, &rows, primal.balance, primal.residual):
        return CANCELLED
    certify_at(primal, primal.balance, out)
    return OK


cdef double kernel_rounding(const Primal* primal) noexcept nogil:
    """What this solver is spared, but a sum over the kernel's own values would suffer. That sum
    takes one class after the other, so it grows to about Σ|β| times a value before it cancels."""
    cdef Py_ssize_t i, width = primal.features.count
    cdef double offset = dot(primal.centre, primal.centre, width) / (primal.scale * primal.scale)
    cdef double total = 0
    for i in range(primal.dual.size):
        total += primal.point.multipliers[i]
    return 2 * DBL_EPSILON * total * (offset + mean_square(primal, width))


cdef bint closes_hard_margin(const Dual* dual, double violation) noexcept nogil:
    """Whether every bound is infinite, and an error of this size can exchange any two targets."""
    cdef double lowest = INFINITY, highest = -INFINITY
    cdef Py_ssize_t i
    for i in range(dual.size):
        if isfinite(dual.bound[i]):
            return False
        lowest, highest = min(lowest, dual.target[i]), max(highest, dual.target[i])
    return violation > highest - lowest


cdef Status conclude(Primal* primal, Status status, double* w, Certificate* out) noexcept nogil:
    cdef const double* best = primal.balance if status == ITERATION_LIMIT else primal.point.w
    cdef Certificate rebuilt
    cdef Status checked = OK
    cdef Py_ssize_t j
    if status == INFEASIBLE:
        return NOT_SEPARABLE
    if status == ITERATION_LIMIT:
        checked = certify_multipliers(primal, out)
    else:
        certify_at(primal, best, out)
        if status != OK or may_cancel(primal):
            rebuilt.violation = 0
            checked = certify_multipliers(primal, &rebuilt)
            out.violation = max(rebuilt.violation, out.violation)
    if checked != OK:
        return checked
    if w == NULL:
        out.violation = max(kernel_rounding(primal), out.violation)
    for j in range(primal.features.count if w else 0):
        w[j] = best[j] / primal.scale
    if not isfinite(out.violation + out.objective + out.bias[0]):
        return OVERFLOWED
    if out.violation <= primal.tol:
        return OK
    if status == ITERATION_LIMIT:
        return status
    return NOT_SEPARABLE if not w and closes_hard_margin(primal.dual, out.violation) else STALLED


cdef Status solve_primal(
    const Features* features,
    Dual* dual,
    const Limits* limits,
    double* w,
    Certificate* out,
    Control* control,
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Py_ssize_t columns = features.count + 1 + dual.split
    cdef double* terms = take_doubles(&arena, 2 * columns)
    cdef double* panel = take_doubles(&arena, (columns + 2) * PANEL)
    cdef Status status = NO_MEMORY
    cdef Primal primal
    primal.features, primal.dual, primal.groups = features, dual, 1 + dual.split
    primal.centre = take_doubles(&arena, columns)
    primal.squares = take_doubles(&arena, MAXIMA + columns)
    primal.balance = take_doubles(&arena, MAXIMA + columns)
    primal.cost = take_doubles(&arena, dual.size)
    primal.residual = take_doubles(&arena, dual.size + columns)
    primal.origin, primal.tol = take_doubles(&arena, columns), limits.tol
    primal.point = Optimum(take_doubles(&arena, columns), take_doubles(&arena, dual.size), 0, 0)
    if not arena.failed:
        status = OK if standardise(&primal, panel) else OVERFLOWED
    if status == OK:
        state_problem(&primal, terms, terms + columns)
        primal.sweeper = new_sweeper(&primal.problem, MAXIMA + columns, &arena, control)
        status = NO_MEMORY if arena.failed else optimise(&primal, limits, control)
        out.iterations += primal.point.iterations
    if has_result(status) or status == INFEASIBLE:
        write_beta(&primal)
        status = conclude(&primal, status, w, out)
    close_arena(&arena)
    return status
