# The polynomial of least weighted mean squared error.

from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ...solvers.descent cimport Descent
from .model cimport Polynomial
from .sample cimport Data


cdef struct Regression:
    Polynomial curve  # the caller sets its sizes and arrays
    double* limits  # the caller's: the least of each column and of y, then the greatest
    double loss


# Exact if `descent` is NULL; terms that the data cannot tell from earlier ones then get 0.
cdef Status fit_regression(
    const Data* data, Descent* descent, Regression* out, Control* control
) noexcept nogil
