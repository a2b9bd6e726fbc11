"""The dual of dual.pxd for the linear kernel, K(x, z) = x·z, on wide and sparse data.

With w = Σ β_i x_i at hand, a step on one multiplier costs a pass over one row. A single multiplier
cannot move while the sum is fixed, so the sum enters through an augmented Lagrangian,

    maximise  Σ target_i β_i − ½ ‖w‖² − bias × excess − ½ penalty × excess²,

where the excess is how far the sum is off. After each round bias += penalty × excess, which drives
the excess to zero and leaves the bias unpenalised. A round sweeps over the multipliers that
may move, then over the few that moved most, and then looks at the residuals of all that are not
firmly held on a bound. The answer is certified only after the sum has been restored, and w and
every residual recomputed.
"""

from libc.math cimport INFINITY, ceil, exp, fabs, isfinite, isinf, log
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from ...kernels.coordinate cimport Variable
from ...runtime.arena cimport (
    Arena,
    close_arena,
    new_arena,
    take,
    take_doubles,
    take_indices,
    take_zeroed,
)
from ...runtime.control cimport report
from ...runtime.status cimport (
    CANCELLED,
    ITERATION_LIMIT,
    NO_MEMORY,
    OK,
    OVERFLOWED,
    STALLED,
    has_result,
)
from ..dual cimport certify, group_of
from ..linalg cimport dot
from .ascent cimport Ascent
from .balance cimport restore_sums
from .linear_rows cimport Subset, combine_rows, export_weights, find_residuals, gather_rows
from .sweeps cimport Round, run_round
from .watch cimport Errors, choose_unsettled, keep_travellers, measure, watch_all

cdef double FIRST_SWEEPS = 5
# Each round restarts the momentum, and the best length is not known, so it keeps growing.
cdef double ROUND_GROWTH = 1.4
cdef double WATCH_MARGIN = 2  # times the error: how firmly held a variable must be to go unwatched
cdef double UNWATCHED_PASSES = 4  # the work after which all variables are looked at again


cdef struct Schedule:
    double goal  # the error at which to try for a certificate
    double sweeps  # in the next round
    double least_penalty
    double drift  # of the bias in the last round
    double excess  # a round ago, in the group that drifted most
    double slack  # how far the bias may yet move before it frees a variable that is not watched
    double next_look  # the work at which all are looked at in any case
    # The best error must halve each time the work doubles.
    double best
    double due_error
    double due_work


cdef Status prepare(Ascent* ascent, const Matrix* X, Arena* arena) noexcept nogil:
    cdef const Dual* dual = ascent.dual
    cdef Py_ssize_t i
    cdef Status status = gather_rows(X, dual, &ascent.rows, arena, ascent.control)
    if status != OK:
        return status
    ascent.w = take_doubles(arena, ascent.rows.width)
    ascent.shift = <double*> take_zeroed(arena, 2 * ascent.rows.width, sizeof(double))
    ascent.residual = take_doubles(arena, dual.size)
    ascent.travel = take_doubles(arena, dual.size)
    ascent.watched.index = take_indices(arena, dual.size)
    ascent.working.index = take_indices(arena, dual.size)
    ascent.order = take_indices(arena, dual.size)
    ascent.variables = <Variable*> take(arena, dual.size, sizeof(Variable))
    if arena.failed:
        return NO_MEMORY
    for i in range(dual.size):
        ascent.total[group_of(dual, i)] += dual.beta[i]
    return OK


cdef bint update_residuals(Ascent* ascent, Subset variables) noexcept nogil:
    return find_residuals(
        &ascent.rows, variables, ascent.dual.target, ascent.w, ascent.residual, ascent.control
    )


cdef Status certify_afresh(Ascent* ascent, Certificate* out) noexcept nogil:
    cdef const Dual* dual = ascent.dual
    cdef double total = ascent.total[0] + ascent.total[1]
    watch_all(ascent)
    if not combine_rows(&ascent.rows, dual.beta, total, ascent.w, ascent.control):
        return CANCELLED
    if dot(ascent.w, ascent.w, ascent.rows.width) == 0:  # as at the usual start
        memcpy(ascent.residual, dual.target, dual.size * sizeof(double))
    elif not update_residuals(ascent, ascent.watched):
        return CANCELLED
    certify(dual, ascent.residual, out)
    return OK if isfinite(out.violation) else OVERFLOWED


cdef Status settle(Ascent* ascent, Certificate* out) noexcept nogil:
    cdef Status status = restore_sums(ascent)
    ascent.work += ascent.rows.cost
    return certify_afresh(ascent, out) if status == OK else status


cdef bint sweep_travellers(Ascent* ascent, double sweeps, double work, double goal) noexcept nogil:
    """Spends this work on them, if it buys many more sweeps than a round has."""
    keep_travellers(ascent)
    if not 0 < ascent.working.cost * sweeps < work / 3:
        return True
    if not update_residuals(ascent, ascent.working):
        return False
    return run_round(ascent, Round(1, work, goal, INFINITY))


cdef bint improve(Ascent* ascent, Errors errors, Schedule* schedule) noexcept nogil:
    # Far below the present error, a working set chosen now would be out of date.
    cdef double goal = max(schedule.goal / 2, errors.worst / 16)
    cdef double reach = errors.typical / 3, before = ascent.work
    cdef double margin = WATCH_MARGIN * (errors.worst + schedule.drift)
    choose_unsettled(ascent, margin, reach)
    schedule.slack = min(schedule.slack, margin)
    # No round may cost much more than all those before it.
    schedule.sweeps = min(schedule.sweeps, FIRST_SWEEPS + before / max(ascent.working.cost, 1.0))
    if not run_round(ascent, Round(schedule.sweeps, 2 * ascent.watched.cost, goal, reach)):
        return False
    schedule.sweeps *= ROUND_GROWTH
    return sweep_travellers(ascent, schedule.sweeps, (ascent.work - before) / 3, goal)


cdef bint look_around(Ascent* ascent, Schedule* schedule) noexcept nogil:
    schedule.slack -= schedule.drift
    if ascent.work >= schedule.next_look or schedule.slack < 0:
        watch_all(ascent)
    ascent.work += ascent.watched.cost
    if ascent.watched.count == ascent.rows.count:
        schedule.slack = INFINITY
        schedule.next_look = ascent.work + UNWATCHED_PASSES * ascent.rows.cost
    return update_residuals(ascent, ascent.watched)


cdef void move_bias(Ascent* ascent, Schedule* schedule) noexcept nogil:
    cdef int group
    schedule.drift = 0
    for group in range(2):
        ascent.bias[group] += ascent.penalty * ascent.excess[group]
        schedule.drift = max(schedule.drift, ascent.penalty * fabs(ascent.excess[group]))


cdef void adapt_penalty(Ascent* ascent, Errors errors, Schedule* schedule) noexcept nogil:
    """A large penalty shortens every step, so it is raised only while the bias lags behind."""
    cdef double excess = ascent.excess[fabs(ascent.excess[1]) > fabs(ascent.excess[0])]
    cdef bint persists = excess * schedule.excess > 0.2 * schedule.excess * schedule.excess
    if persists and schedule.drift > errors.typical:
        ascent.penalty *= 4
    else:
        ascent.penalty = max(schedule.least_penalty, ascent.penalty / 2)
    schedule.excess = excess


cdef Schedule first_schedule(
    const Ascent* ascent, double tol, double violation, double patience
) noexcept nogil:
    cdef const Dual* dual = ascent.dual
    cdef double logs = 0, room = 0, width = ascent.rows.width, cost = ascent.rows.cost
    cdef Py_ssize_t i, counted = 0, stride = 1 + dual.size // 512
    for i in range(dual.size):
        room += fabs(dual.bound[i])
        if i % stride == 0 and ascent.rows.norm_squared[i] > 0:
            logs += log(ascent.rows.norm_squared[i])
            counted += 1
    # Wait about as long as a factorising solver would take, within reason.
    cdef double passes = 0 if isinf(room) else dual.size * width * width / (4 * cost)
    return Schedule(
        goal=0.6 * tol,
        sweeps=FIRST_SWEEPS,
        # With tight bounds the excess is small, and must still be able to move the bias.
        least_penalty=max(0.15 * exp(logs / max(counted, 1)), 12 * violation / room),
        drift=0,
        excess=0,
        slack=INFINITY,
        next_look=0,
        best=INFINITY,
        due_error=INFINITY,
        due_work=min(max(min(max(passes, 300.0), 3000.0) * cost, 5e7) / 2, patience * cost / 8),
    )


cdef bint has_stalled(Schedule* schedule, double error, double work) noexcept nogil:
    schedule.best = min(schedule.best, error)
    if work < schedule.due_work:
        return False
    if not schedule.best < schedule.due_error:
        return True
    schedule.due_error, schedule.due_work = schedule.best / 2, 2 * work
    return False


cdef inline bint is_solved(const Certificate* out, double tol, double goal) noexcept nogil:
    # Many free multipliers, each within tol, can add up to a poor primal objective.
    return out.violation <= tol and (out.gap <= tol / 2 * fabs(out.objective) or goal < tol / 100)


cdef Status ascend(Ascent* ascent, double tol, double patience, Certificate* out) noexcept nogil:
    cdef Status status = certify_afresh(ascent, out)
    if status != OK or is_solved(out, tol, tol):
        return status
    cdef Schedule schedule = first_schedule(ascent, tol, out.violation, patience)
    cdef double error
    ascent.bias[0], ascent.bias[1] = out.bias[0], out.bias[1]
    ascent.penalty = schedule.least_penalty
    cdef Errors errors = measure(ascent)
    while ascent.work < ascent.most_work:
        if not improve(ascent, errors, &schedule):
            return CANCELLED
        move_bias(ascent, &schedule)
        if not look_around(ascent, &schedule):
            return CANCELLED
        errors = measure(ascent)
        error = errors.worst + schedule.drift
        report(ascent.control, "coordinate", passes_made(ascent), error)
        adapt_penalty(ascent, errors, &schedule)
        if error <= schedule.goal:
            status = settle(ascent, out)
            if status != OK or is_solved(out, tol, schedule.goal):
                return status
            schedule.goal, schedule.slack = schedule.goal / 4, INFINITY
            errors = measure(ascent)
        if has_stalled(&schedule, error, ascent.work) or passes_made(ascent) > patience:
            break
    cdef Status failure = STALLED if ascent.work < ascent.most_work else ITERATION_LIMIT
    status = settle(ascent, out)
    return failure if status == OK and out.violation > tol else status


cdef inline int64_t passes_made(const Ascent* ascent) noexcept nogil:
    return <int64_t> ceil(min(ascent.work, ascent.most_work) / ascent.rows.cost)


cdef void add_offset(const Ascent* ascent, double offset, Certificate* out) noexcept nogil:
    """Moves a certificate from centred rows to the caller's, whose residuals are `offset` less."""
    cdef double total = ascent.total[0] + ascent.total[1]
    out.bias[0] -= offset
    out.bias[1] -= offset
    out.norm_squared += total * offset
    out.objective -= 0.5 * total * offset


cdef Status solve_coordinate(
    const Matrix* X, Dual* dual, const Limits* limits, double patience, double* coef,
    Certificate* out, Control* control,
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Ascent ascent
    memset(&ascent, 0, sizeof(Ascent))
    ascent.dual, ascent.control = dual, control
    cdef Status status = prepare(&ascent, X, &arena)
    if status == OK:
        ascent.most_work = INFINITY if limits.max_iter < 0 else limits.max_iter * ascent.rows.cost
        status = ascend(&ascent, limits.tol, patience, out)
        out.iterations += passes_made(&ascent)
    if has_result(status):
        add_offset(&ascent, export_weights(&ascent.rows, ascent.w, coef, X.columns), out)
    close_arena(&arena)
    return status
