# The whole kernel matrix of some points with themselves, in float64.

from ..runtime.control cimport Control
from ..runtime.status cimport Status
from .points cimport Subset


cdef Status kernel_square(Subset x, double* out, Control* control) noexcept nogil
