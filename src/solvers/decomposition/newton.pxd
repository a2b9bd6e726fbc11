from ...runtime.control cimport Control
from ...runtime.status cimport Status


# The free variables of a working set.
cdef struct FreeSet:
    Py_ssize_t size
    Py_ssize_t first_group  # how many of them share the first fixed sum; the rest share a second
    double* curvature  # size × size, lower triangle; overwritten
    double* residual  # overwritten
    const double* bound
    double* beta


# DEGENERATE, with beta untouched, if the curvature is not positive definite.
cdef Status newton_steps(FreeSet* free, Control* control) noexcept nogil
