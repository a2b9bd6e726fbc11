"""Lets float32 guide the search, and float64 decide whether it is done.

After the search, the residuals of the support vectors are recomputed in float64. So is that of
every other variable, unless a worst-case bound on its rounding error proves it clear of the margin:
it then has no part in the violation, the bias, the objective or the gap. If the check fails, the
search goes on from the corrected residuals, and in the end in float64.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, isnan, sqrt
from libc.stdint cimport INT64_MAX
from libc.string cimport memcpy, memset

from ...kernels.function cimport PRECOMPUTED
from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles, take_indices, take_zeroed
from ...runtime.control cimport report
from ...runtime.status cimport ITERATION_LIMIT, NO_MEMORY, OK, OVERFLOWED, STALLED, has_result
from .decomposition cimport Plan, decompose
from ..dual cimport can_fall, can_rise, certify
from ..gram cimport kernel_self_sums, kernel_sums
from ..points cimport Subset, diagonal_value
from .level cimport Level, new_level


cdef enum:
    QUICK_ROUNDS = 3
    ROUNDS = 8

cdef double HARMLESS_ROUNDING = 1e-6  # in a residual, whatever the tolerance


cdef struct Check:
    const Points* points
    const Dual* dual
    Control* control
    double* residual  # exact where `known`, for the multipliers in `beta`
    double* beta
    char* known
    # Room for two lists of rows, each with a number.
    Py_ssize_t* sources
    double* weights
    Py_ssize_t source_count
    Py_ssize_t* targets
    double* sums


cdef enum:
    UNKNOWN = 0
    KNOWN = 1
    WANTED = 2


cdef Check new_check(
    const Points* points, const Dual* dual, Arena* arena, Control* control
) noexcept nogil:
    cdef Py_ssize_t size = dual.size
    return Check(
        points,
        dual,
        control,
        take_doubles(arena, size),
        <double*> take_zeroed(arena, size, sizeof(double)),
        <char*> take_zeroed(arena, size, 1),
        take_indices(arena, size),
        take_doubles(arena, size),
        0,
        take_indices(arena, size),
        take_doubles(arena, size),
    )


cdef void list_sources(Check* check, bint moves_only) noexcept nogil:
    cdef const Dual* dual = check.dual
    cdef Py_ssize_t count = 0, i
    cdef double weight
    for i in range(dual.size):
        weight = (check.beta[i] if moves_only else 0) - dual.beta[i]
        if weight != 0 and count and check.sources[count - 1] == dual.row[i]:
            check.weights[count - 1] += weight
        elif weight != 0:
            check.sources[count], check.weights[count] = dual.row[i], weight
            count += 1
    check.source_count = count


cdef Status add_sums(Check* check, char mark) noexcept nogil:
    """Adds the sources' sum to each marked variable. The support vectors may be marked alone."""
    cdef const Dual* dual = check.dual
    cdef Py_ssize_t count = 0, i
    cdef bint same = True
    cdef Status status
    for i in range(dual.size):
        if check.known[i] == mark and not (count and check.targets[count - 1] == dual.row[i]):
            same = same and count < check.source_count and check.sources[count] == dual.row[i]
            check.targets[count], check.sums[count] = dual.row[i], 0
            count += 1
    cdef Subset sources = Subset(check.points, check.sources, check.source_count)
    cdef Subset targets = Subset(check.points, check.targets, count)
    if same and count == check.source_count:
        status = kernel_self_sums(sources, check.weights, check.sums, check.control)
    else:
        status = kernel_sums(targets, sources, check.weights, check.sums, False, check.control)
    count = 0
    for i in range(dual.size):
        if check.known[i] == mark:
            count += check.targets[count] != dual.row[i]
            if mark == WANTED:
                check.residual[i], check.known[i] = dual.target[i], KNOWN
            check.residual[i] += check.sums[count]
    return status


cdef void want_twins(Check* check) noexcept nogil:
    cdef const Py_ssize_t* row = check.dual.row
    cdef Py_ssize_t i
    for i in range(1, check.dual.size):
        if row[i] == row[i - 1] and check.known[i] + check.known[i - 1] == WANTED + UNKNOWN:
            if check.known[i] != KNOWN:
                check.known[i] = check.known[i - 1] = WANTED


cdef bint want_doubtful(Check* check, const Level* search) noexcept nogil:
    """Marks the variables that their error bound does not keep clear of the known extremes."""
    cdef const Dual* dual = check.dual
    cdef double[2] highest = [-INFINITY, -INFINITY]
    cdef double[2] lowest = [INFINITY, INFINITY]
    cdef double error
    cdef bint found = False, clear
    cdef Py_ssize_t i
    cdef int group
    for i in range(dual.size):
        group = dual.split and dual.bound[i] < 0
        if check.known[i] and can_rise(dual.beta[i], dual.bound[i]):
            highest[group] = max(highest[group], check.residual[i])
        if check.known[i] and can_fall(dual.beta[i], dual.bound[i]):
            lowest[group] = min(lowest[group], check.residual[i])
    for i in range(dual.size):
        if check.known[i]:
            continue
        group, clear = dual.split and dual.bound[i] < 0, False
        if search != NULL:
            check.residual[i], error = search.residual[i], search.slack[i] + search.drift
            if dual.bound[i] > 0:
                clear = check.residual[i] + error < min(highest[group], lowest[group])
            else:
                clear = check.residual[i] - error > max(highest[group], lowest[group])
        if not clear:
            check.known[i], found = WANTED, True
    return found


cdef Status run_check(Check* check, const Level* search, Certificate* out) noexcept nogil:
    cdef const Dual* dual = check.dual
    cdef Py_ssize_t moved = 0, support = 0, i
    cdef Status status = OK
    for i in range(dual.size):
        moved += dual.beta[i] != check.beta[i]
        support += dual.beta[i] != 0
    # Starting afresh halves its work by symmetry, unless the values are only read.
    if (1 if check.points.kernel.kind == PRECOMPUTED else 2) * moved < support:
        list_sources(check, True)
        status = add_sums(check, KNOWN)
    else:
        memset(check.known, UNKNOWN, dual.size)
    memcpy(check.beta, dual.beta, dual.size * sizeof(double))

    list_sources(check, False)
    for i in range(dual.size):
        if dual.beta[i] != 0 and not check.known[i]:
            check.known[i] = WANTED
    want_twins(check)
    while status == OK:
        status = add_sums(check, WANTED)
        if not want_doubtful(check, search):
            break
    if status != OK:
        return status
    certify(dual, check.residual, out)
    return OVERFLOWED if isnan(out.violation) else OK


cdef void allow_for_rounding(const Check* check, Certificate* out) noexcept nogil:
    """A check on kernel values that have lost the data to rounding proves no more than that."""
    cdef const Dual* dual = check.dual
    cdef double squares = 0
    cdef Py_ssize_t i
    for i in range(dual.size):
        if dual.beta[i] != 0:
            squares += (dual.beta[i] * diagonal_value(check.points, dual.row[i])) ** 2
    cdef double rounding = DBL_EPSILON * sqrt(squares)
    if rounding > HARMLESS_ROUNDING:
        out.violation = max(out.violation, rounding)


cdef Status certify_afresh(
    const Points* points, const Dual* dual, Certificate* out, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Check check = new_check(points, dual, &arena, control)
    cdef Status status = NO_MEMORY if arena.failed else run_check(&check, NULL, out)
    if status == OK:
        allow_for_rounding(&check, out)
    close_arena(&arena)
    return status


cdef void start_search(const Dual* dual, Level* search) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(dual.size):
        search.row[i], search.bound[i], search.beta[i] = dual.row[i], dual.bound[i], dual.beta[i]
        search.residual[i] = dual.target[i]
        search.before[i] = search.slack[i] = search.place[i] = 0


cdef bint has_moved(const Level* search) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(search.size):
        if search.beta[i] != search.before[i]:
            return True
    return False


cdef void correct_search(const Check* check, Level* search) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(search.size):
        search.before[i] = search.beta[i]
        search.residual[i] = check.residual[i]
        search.slack[i] = 0 if check.known[i] else search.slack[i] + search.drift
    search.drift = 0


cdef void sweep_crumbs(Level* search) noexcept nogil:
    """A multiplier that only rounding keeps off a bound would count as free, and set the bias."""
    cdef double largest = 0, crumb
    cdef Py_ssize_t i
    for i in range(search.size):
        largest = max(largest, fabs(search.beta[i]))
    for i in range(search.size):
        crumb = min(1e-13 * largest, 1e-9 * fabs(search.bound[i]))
        if fabs(search.beta[i]) < crumb:
            search.beta[i] = 0
        elif fabs(search.beta[i] - search.bound[i]) < crumb:
            search.beta[i] = search.bound[i]


cdef Status search_and_check(
    const Space* space, Plan* plan, Level* search, Check* check, double tol, Certificate* out
) noexcept nogil:
    cdef Status searched, status
    cdef double aim = tol * (0.95 if plan.single else 1)
    cdef int attempt
    if space.exact.kernel.kind == PRECOMPUTED and has_moved(search):
        # The start costs the check no more than the search, and then it need only follow the moves.
        status = run_check(check, NULL, out)
        if status != OK:
            return status
        correct_search(check, search)
    out.violation = 0.1
    for attempt in range(ROUNDS):
        plan.single = plan.single and attempt < QUICK_ROUNDS
        plan.points = &space.quick if plan.single else &space.exact
        # One float32 search gains at most about four digits.
        plan.tol = max(aim, 1e-4 * out.violation) if plan.single else aim
        searched = decompose(plan, search, check.control)
        if not has_result(searched):
            return searched
        sweep_crumbs(search)
        memcpy(check.dual.beta, search.beta, search.size * sizeof(double))
        status = run_check(check, search, out)
        report(check.control, "float64 check", plan.steps, out.violation)
        if status != OK or out.violation <= tol:
            return status
        if searched == ITERATION_LIMIT:
            return searched
        correct_search(check, search)
        aim *= 0.8
    return STALLED


cdef Status solve_by_decomposition(
    const Space* space, Dual* dual, const Limits* limits, Certificate* out, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Level search = new_level(dual.size, &arena)
    cdef Check check = new_check(&space.exact, dual, &arena, control)
    cdef Plan plan = Plan(
        NULL,
        space.has_quick,
        dual.split,
        space.shrinking,
        limits.tol,
        limits.memory,
        0,
        INT64_MAX if limits.max_iter < 0 else limits.max_iter,
    )
    cdef Status status = NO_MEMORY
    if not arena.failed:
        start_search(dual, &search)
        status = search_and_check(space, &plan, &search, &check, limits.tol, out)
    if has_result(status):
        allow_for_rounding(&check, out)
    out.iterations += plan.steps
    close_arena(&arena)
    return status
