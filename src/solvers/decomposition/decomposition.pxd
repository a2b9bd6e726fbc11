from libc.stdint cimport int64_t

from ...kernels.tiles cimport Points
from ...runtime.control cimport Control
from ...runtime.status cimport Status
from .level cimport Level


cdef struct Plan:
    const Points* points
    bint single
    bint split
    bint shrinking
    double tol
    double memory
    int64_t steps  # taken so far
    int64_t most_steps


# Brings the residuals up to date with top.before → top.beta, then searches until they meet
# plan.tol. They are only as good as the working precision: the caller checks them.
cdef Status decompose(Plan* plan, Level* top, Control* control) noexcept nogil

# The bytes beyond which more memory would hardly speed up a dual of this size.
cdef double memory_wanted(const Points* points, Py_ssize_t size) noexcept nogil
