# A guess, from a few rows, whether a problem has few support vectors. SMO then ends after a few
# kernel rows, long before any other method. A wrong guess costs only time.

from ...kernels.tiles cimport Points
from ...runtime.control cimport Control
from .reduction cimport Training


cdef bint looks_easy(
    const Training* training, const Points* points, const Py_ssize_t* groups, Control* control
) noexcept nogil
