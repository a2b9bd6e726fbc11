from ..runtime.status cimport UNSUPPORTED


cdef Status solve_coordinate(
    const Matrix* X, Dual* dual, const Limits* limits, double* coef, Certificate* out,
    Control* control,
) noexcept nogil:
    return UNSUPPORTED
