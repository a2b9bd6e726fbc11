from libc.math cimport INFINITY, NAN, fabs, isfinite, isinf


cdef double find_bias(
    const Dual* dual, const double* residual, int group, double* violation
) noexcept nogil:
    """The mean residual of the free variables, or else the middle of the optimal interval."""
    # Tables stand in for branches, which the multipliers' pattern would defeat.
    cdef double[2] barred = [INFINITY, 0]
    cdef double highest = -INFINITY, lowest = INFINITY, total = 0, free = 0
    cdef bint rises, falls
    cdef Py_ssize_t i
    for i in range(dual.size):
        if dual.split and (dual.bound[i] < 0) != group:
            continue
        rises = can_rise(dual.beta[i], dual.bound[i])
        falls = can_fall(dual.beta[i], dual.bound[i])
        highest = max(highest, residual[i] - barred[rises])
        lowest = min(lowest, residual[i] + barred[falls])
        if rises & falls:
            total, free = total + residual[i], free + 1
    violation[0] = max(violation[0], highest - lowest)
    if free > 0:
        return total / free
    if isinf(highest) or isinf(lowest):
        return lowest if isinf(highest) else highest
    return 0.5 * (highest + lowest)


cdef void certify(const Dual* dual, const double* residual, Certificate* out) noexcept nogil:
    cdef double linear = 0, quadratic = 0, gap = 0, shortfall, hinge, worst = 0
    cdef Py_ssize_t i
    out.violation = 0
    out.bias[0] = find_bias(dual, residual, 0, &out.violation)
    out.bias[1] = find_bias(dual, residual, 1, &out.violation) if dual.split else out.bias[0]
    for i in range(dual.size):
        linear += dual.beta[i] * dual.target[i]
        quadratic += dual.beta[i] * (dual.target[i] - residual[i])
        # Summed by variable, the gap has no negative term, so nothing cancels.
        shortfall = residual[i] - out.bias[dual.bound[i] < 0]
        if isinf(dual.bound[i]):
            gap -= dual.beta[i] * shortfall
            worst = max(worst, shortfall if dual.bound[i] > 0 else -shortfall)
        else:
            hinge = dual.bound[i] * shortfall
            gap += 0.5 * (hinge + fabs(hinge)) - dual.beta[i] * shortfall
    if worst > 0:
        # A hard margin's primal point is feasible only once it is scaled to clear every row.
        gap += 0.5 * quadratic * (1 / (1 - worst) ** 2 - 1) if worst < 1 else INFINITY
    out.norm_squared = quadratic
    out.objective = linear - 0.5 * quadratic
    out.gap = max(gap, 0.0)
    if not isfinite(quadratic):
        out.violation = NAN
