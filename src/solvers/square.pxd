# The whole kernel matrix of some points with themselves, in float64.

from ..kernels.tiles cimport Points
from ..runtime.control cimport Control
from ..runtime.status cimport Status


# `out` holds count × count values. A NULL index stands for 0, 1, 2, and so on.
cdef Status kernel_square(
    const Points* points, const Py_ssize_t* index, Py_ssize_t count, double* out, Control* control
) noexcept nogil
