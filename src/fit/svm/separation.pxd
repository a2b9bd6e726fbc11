# A guess, from a few rows of each, whether two classes lie so far apart that a handful of support
# vectors will do. SMO then ends after a few kernel rows, long before any other method.

from ...kernels.tiles cimport Points
from ...runtime.control cimport Control
from .reduction cimport Training


cdef bint far_apart(
    const Training* training, const Points* points, const Py_ssize_t* groups, Control* control
) noexcept nogil
