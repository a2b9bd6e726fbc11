from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, copysign, isfinite

from ...runtime.status cimport CANCELLED, ITERATION_LIMIT, NOT_SEPARABLE, OK, OVERFLOWED, STALLED
from ..dual cimport Dual, certify
from ..interior.sweep cimport Rows, all_rows, list_shortfalls
from ..linalg cimport dot
from .balance cimport balance_rows, may_cancel, uncentre
from .statement cimport total_square


cdef void certify_at(Primal* primal, const double* scaled_w, Certificate* out) noexcept nogil:
    """Certifies on the centred features from the shortfalls there, and undoes the centring."""
    cdef const Dual* dual = primal.dual
    cdef double* residual = primal.shortfall
    cdef Py_ssize_t i, width = primal.features.count
    for i in range(dual.size):
        residual[i] *= copysign(1, dual.bound[i])
    certify(dual, residual, out)
    cdef double offset = primal.level - dot(scaled_w, primal.centre, width) / primal.scale
    out.bias[0] += offset + scaled_w[width]
    out.bias[1] += offset + scaled_w[width + primal.groups - 1]
    out.norm_squared = dot(scaled_w, scaled_w, width) / (primal.scale * primal.scale)
    out.objective = dot(dual.beta, dual.target, dual.size) - 0.5 * out.norm_squared


cdef Status certify_multipliers(Primal* primal, Certificate* out) noexcept nogil:
    """Rebuilds w into primal.other_w, as a user who adds up the multipliers would find it."""
    cdef Rows rows = all_rows(&primal.problem)
    cdef Status status = balance_rows(primal, &rows, primal.other_w)
    cdef Py_ssize_t j
    if status != OK:
        return status
    uncentre(primal, primal.other_w, 1)
    for j in range(primal.features.count, primal.problem.columns):
        primal.other_w[j] = primal.point.w[j]
    if not list_shortfalls(&primal.sweeper, &rows, primal.other_w, primal.shortfall):
        return CANCELLED
    certify_at(primal, primal.other_w, out)
    return OK


cdef Status certify_point(Primal* primal, bint is_polished, Certificate* out) noexcept nogil:
    """The point's own w is the model, but the multipliers must meet the tolerance too."""
    cdef Certificate rebuilt
    certify_at(primal, primal.point.w, out)
    if is_polished and not may_cancel(primal):
        return OK
    cdef Status status = certify_multipliers(primal, &rebuilt)
    if status == OK:
        out.violation = max(rebuilt.violation, out.violation)
    return status


cdef double kernel_rounding(const Primal* primal) noexcept nogil:
    """What this solver is spared, but a sum over the kernel's own values would suffer. That sum
    takes one class after the other, so it grows to about Σ|β| times a value before it cancels."""
    cdef Py_ssize_t i, width = primal.features.count
    cdef double offset = dot(primal.centre, primal.centre, width) / (primal.scale * primal.scale)
    cdef double total = 0
    for i in range(primal.dual.size):
        total += primal.point.multipliers[i]
    return 2 * DBL_EPSILON * total * (offset + total_square(primal, width))


cdef bint closes_hard_margin(const Dual* dual, double violation) noexcept nogil:
    """Whether every bound is infinite, and an error of this size can exchange any two targets."""
    cdef double lowest = INFINITY, highest = -INFINITY
    cdef Py_ssize_t i
    for i in range(dual.size):
        if isfinite(dual.bound[i]):
            return False
        lowest, highest = min(lowest, dual.target[i]), max(highest, dual.target[i])
    return violation > highest - lowest


cdef Status judge_primal(
    Primal* primal, Status claimed, double* w, Certificate* out
) noexcept nogil:
    cdef const double* scaled_w = primal.point.w
    cdef Status status
    cdef Py_ssize_t j
    if claimed == ITERATION_LIMIT:
        status, scaled_w = certify_multipliers(primal, out), primal.other_w
    else:
        status = certify_point(primal, claimed == OK, out)
    if status != OK:
        return status
    if w == NULL:
        out.violation = max(kernel_rounding(primal), out.violation)
    for j in range(primal.features.count if w else 0):
        w[j] = scaled_w[j] / primal.scale
    if not isfinite(out.violation + out.objective + out.bias[0]):
        return OVERFLOWED
    if out.violation <= primal.tol:
        return OK
    if claimed == ITERATION_LIMIT:
        return claimed
    return NOT_SEPARABLE if not w and closes_hard_margin(primal.dual, out.violation) else STALLED
