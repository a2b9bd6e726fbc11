# From the decision values of class pairs to scores and probabilities of classes. Pairs go in the
# order (0, 1), (0, 2) … (1, 2) …, and a value is positive for the pair's first class.

from ...kernels.probability cimport Coupling
from ...runtime.control cimport Control
from ...runtime.status cimport Status


# Decision values of rows that the machines were not trained on. The rows are grouped by class.
cdef struct HeldOut:
    Py_ssize_t classes
    const Py_ssize_t* starts  # of each class's rows, and then their end
    const double* values  # classes × rows: the value of the pair of that class and the row's own
    const double* weights


cdef Status fit_sigmoids(
    Control* control, const HeldOut* held, double* slopes, double* offsets
) noexcept nogil

cdef Status couple_rows(Control* control, const Coupling* job, Py_ssize_t rows) noexcept nogil

# Each class's votes, plus less than a third for the sum of its decision values, to break ties.
cdef void score_row(const double* values, Py_ssize_t classes, double* out) noexcept nogil
