from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from ..dual cimport Certificate, Dual, Limits


# Solves `dual` for the linear kernel on the rows of X, and writes w to `coef` (X.columns long).
# STALLED comes promptly, with feasible multipliers, when another solver would do better, and at the
# latest after `patience` passes over the rows.
cdef Status solve_coordinate(
    const Matrix* X, Dual* dual, const Limits* limits, double patience, double* coef,
    Certificate* out, Control* control,
) noexcept nogil
