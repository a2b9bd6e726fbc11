# What a fit would ask for, for a caller that plans several fits to the same rows.

from ...kernels.function cimport Kernel
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status


cdef struct Appetite:
    double memory  # the bytes beyond which more cache would hardly speed it up
    bint keeps_values  # a kernel value takes longer to compute than to read


cdef Status find_appetite(const Kernel* kernel, const Matrix* X, Appetite* out) noexcept nogil
