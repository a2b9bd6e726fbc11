# Explicit features, which a solver asks for a panel at a time.

from ..hinge_sum cimport FillRows


cdef struct Features:
    Py_ssize_t count
    FillRows fill  # writes only the features, and is given the rows in `row`
    const void* context
    const Py_ssize_t* row  # one for each of the dual's variables


# The features that are simply the columns of a Matrix, which is the context.
cdef void fill_columns(
    const void* context, const Py_ssize_t* rows, Py_ssize_t count, double* panel
) noexcept nogil
