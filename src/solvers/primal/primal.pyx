"""Solves the dual in dual.pxd through its primal, the hinge sum in statement.pxd.

The interior-point method comes near the optimum, an active-set method lands on it (polish), and the
answer is then judged as a solution of the dual (verdict).
"""

from libc.math cimport copysign, fabs
from libc.string cimport memcpy, memset

from ...runtime.arena cimport Arena, close_arena, new_arena
from ...runtime.status cimport (
    CANCELLED,
    DIVERGED,
    INFEASIBLE,
    ITERATION_LIMIT,
    NOT_SEPARABLE,
    OK,
    STALLED,
    has_result,
)
from ..dual cimport group_of
from ..hinge_sum cimport Effort, Optimum
from ..interior.interior cimport minimise_hinge_sum
from ..interior.sweep cimport Rows, all_rows, list_shortfalls
from .polish cimport is_free, polish
from .statement cimport Primal, state_primal
from .verdict cimport judge_primal

cdef double TOLERANCE = 1e-8  # the interior point need only tell which rows are free


cdef void restore_sum(Primal* primal, int group) noexcept nogil:
    """Rounding multipliers to their bounds upsets a sum. Free ones make it good if they can."""
    cdef double* multipliers = primal.point.multipliers
    cdef const double* cost = primal.cost
    cdef double missing = primal.problem.slope[primal.features.count + group], total = 0, old, sign
    cdef Py_ssize_t i
    cdef int free_ones
    for i in range(primal.dual.size):
        old = multipliers[i] * (group_of(primal.dual, i) == group)
        missing, total = missing - copysign(old, cost[i]), total + old
    for free_ones in range(1, -1, -1):
        for i in range(primal.dual.size):
            if fabs(missing) <= 1e-13 * total:
                return
            if is_free(multipliers[i], cost[i]) == free_ones and group_of(primal.dual, i) == group:
                old, sign = multipliers[i], copysign(1, cost[i])
                multipliers[i] = min(max(old + sign * missing, 0.0), fabs(cost[i]))
                missing -= sign * (multipliers[i] - old)


cdef Status finish(Primal* primal, bint converged) noexcept nogil:
    """Where rounding defeats the polish, the interior point's w is the better model."""
    cdef Rows rows = all_rows(&primal.problem)
    cdef size_t size = primal.problem.columns * sizeof(double)
    memcpy(primal.other_w, primal.point.w, size)
    cdef Status status = polish(primal)
    if status == STALLED and converged:
        memcpy(primal.point.w, primal.other_w, size)
        if not list_shortfalls(&primal.sweeper, &rows, primal.point.w, primal.shortfall):
            return CANCELLED
    return status


cdef Status optimise(Primal* primal, const Limits* limits, Control* control) noexcept nogil:
    cdef Optimum* point = &primal.point
    cdef Effort effort = Effort(TOLERANCE, limits.max_iter, False)
    cdef Status status = minimise_hinge_sum(&primal.problem, effort, point, control)
    cdef Py_ssize_t i
    cdef int group
    if status == DIVERGED:
        # The caller's start is feasible, so rounding did this. The active set can begin there.
        memset(point.w, 0, primal.problem.columns * sizeof(double))
        for i in range(primal.dual.size):
            point.multipliers[i] = fabs(primal.dual.beta[i]) * primal.scale * primal.scale
    elif not (has_result(status) or status == INFEASIBLE):
        return status
    for group in range(primal.groups):
        restore_sum(primal, group)
    return status if status == ITERATION_LIMIT else finish(primal, status == OK)


cdef void write_beta(Primal* primal) noexcept nogil:
    cdef double inverse = 1 / (primal.scale * primal.scale)
    cdef double* beta = primal.dual.beta
    cdef Py_ssize_t i
    for i in range(primal.dual.size):
        # Adding zero turns −0 into 0.
        beta[i] = copysign(inverse * primal.point.multipliers[i], primal.cost[i]) + 0.0


cdef Status solve_primal(
    const Features* features,
    Dual* dual,
    const Limits* limits,
    double* w,
    Certificate* out,
    Control* control,
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Primal primal
    cdef Status status = state_primal(features, dual, limits.tol, &primal, &arena, control)
    if status == OK:
        status = optimise(&primal, limits, control)
        out.iterations += primal.point.iterations
    if has_result(status) or status == INFEASIBLE:
        write_beta(&primal)
        status = NOT_SEPARABLE if status == INFEASIBLE else judge_primal(&primal, status, w, out)
    close_arena(&arena)
    return status
