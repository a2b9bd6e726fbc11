# Horner's rule and the hinge loss over whole arrays, on as many threads as they deserve.

from ...kernels.polynomial cimport Points
from ...runtime.control cimport Control
from ...runtime.status cimport Status


cdef Status horner(
    const double* coef, Py_ssize_t terms, const double* x, Py_ssize_t count, double* out,
    Control* control,
) noexcept nogil

# Writes the mean hinge loss's gradient and then the loss itself: zeros if there are no points.
# DEGENERATE if an x or a y is not finite, or a z is not ±1.
cdef Status mean_hinge(
    const Points* points, const double* coef, double margin, double* out, Control* control
) noexcept nogil
