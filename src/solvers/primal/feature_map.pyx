from libc.string cimport memset

from ...kernels.algebra cimport algebra
from ...runtime.matrix cimport Matrix, dense_item, is_sparse
from ..hinge_sum cimport PANEL


cdef void fill_columns(
    const void* context, const Py_ssize_t* rows, Py_ssize_t count, double* panel
) noexcept nogil:
    cdef Matrix X = (<const Matrix*> context)[0]
    cdef const double* starts[PANEL]
    cdef Py_ssize_t i, j
    if is_sparse(&X):
        for j in range(X.columns):
            memset(panel + j * PANEL, 0, count * sizeof(double))
        for i in range(count):
            for j in range(X.starts[rows[i]], X.starts[rows[i] + 1]):
                panel[X.indices[j] * PANEL + i] = (<const double*> X.values)[j]
    elif X.column_stride == 1 and not X.single:
        for i in range(count):
            starts[i] = <const double*> X.values + rows[i] * X.row_stride
        algebra().transpose(panel, PANEL, starts, count, X.columns)
    elif X.column_stride == 1:
        for i in range(count):
            for j in range(X.columns):
                panel[j * PANEL + i] = dense_item(&X, rows[i], j)
    else:
        for j in range(X.columns):
            for i in range(count):
                panel[j * PANEL + i] = dense_item(&X, rows[i], j)
