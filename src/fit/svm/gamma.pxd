from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status


# 1 / (columns · variance of all cells), each row counted by its weight (which may be NULL); or 1
# where that variance is zero.
cdef Status scale_gamma(
    const Matrix* X, const double* weight, double* gamma, Control* control
) noexcept nogil
