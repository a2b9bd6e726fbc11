# The dual that every support vector machine reduces to, in signed multipliers β = y·α:
#
#     maximise    Σ target_i β_i − ½ ΣΣ β_i β_j K(row_i, row_j)
#     subject to  β_i between 0 and bound_i, and Σ β_i as it was at the start.
#
# With `split` (the ν forms), the variables with a positive bound and those with a negative one each
# keep their own sum. The residual of a variable is target_i − Σ_j β_j K(row_i, row_j). At the
# optimum no variable that can rise has a larger residual than one, in its group, that can fall.

from libc.stdint cimport int64_t


cdef struct Dual:
    Py_ssize_t size
    const Py_ssize_t* row  # two variables share a row in regression, and then they are neighbours
    const double* target
    const double* bound  # never 0; ±inf for a hard margin
    bint split
    double* beta  # a feasible start on the way in, the solution on the way out


cdef struct Limits:
    double tol  # on the KKT violation
    int64_t max_iter  # negative for none
    double memory  # bytes for kernel values and factors


cdef struct Certificate:
    double bias[2]  # of the positive and the negative group; equal unless split
    double violation
    double objective
    double gap
    double norm_squared  # ‖w‖², that is βᵀKβ
    int64_t iterations  # solvers add to it; certify() leaves it alone


cdef inline int group_of(const Dual* dual, Py_ssize_t i) noexcept nogil:
    return dual.split & (dual.bound[i] < 0)


cdef inline bint can_rise(double beta, double bound) noexcept nogil:
    return beta < max(bound, 0.0)


cdef inline bint can_fall(double beta, double bound) noexcept nogil:
    return beta > min(bound, 0.0)


# The bias, KKT violation, objective and gap of dual.beta, from its float64 residuals.
cdef void certify(const Dual* dual, const double* residual, Certificate* out) noexcept nogil
