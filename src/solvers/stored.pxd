# Sums over kernel values that are already in memory, a row at a time.

from ..runtime.control cimport Control
from ..runtime.matrix cimport Matrix
from ..runtime.status cimport Status
from .points cimport Subset


cdef struct RowSums:
    bint single
    const void** rows
    const double* weights
    Py_ssize_t count
    const Py_ssize_t* place  # of each sum within the rows; NULL for 0, 1, 2, and so on
    Py_ssize_t size
    double* out


# out[i] += Σ_k weights[k] · rows[k][place[i]]
cdef Status add_row_sums(const RowSums* sums, Control* control) noexcept nogil


cdef inline bint has_whole_rows(const Matrix* symmetric) noexcept nogil:
    return symmetric.column_stride == 1 or symmetric.row_stride == 1


# kernel_sums() of a matrix that has whole rows. The z are few, so their rows are streamed.
cdef Status stored_sums(
    Subset x, Subset z, const double* weights, double* out, Control* control
) noexcept nogil
