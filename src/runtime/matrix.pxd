# A caller's table of numbers, borrowed and never changed.

from libc.stdint cimport int32_t, int64_t


cdef struct Matrix:
    Py_ssize_t rows
    Py_ssize_t columns
    const void* values
    # Dense: float32 or float64, with strides counted in items.
    bint single
    Py_ssize_t row_stride
    Py_ssize_t column_stride
    # CSR, when `starts` is not NULL: float64, and each row's indices strictly increase.
    const int64_t* starts
    const int32_t* indices


cdef inline bint is_sparse(const Matrix* matrix) noexcept nogil:
    return matrix.starts != NULL


cdef inline Matrix dense_matrix(
    const double* values, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    return Matrix(rows, columns, values, False, columns, 1, NULL, NULL)


cdef inline Py_ssize_t item_bytes(bint single) noexcept nogil:
    return 4 if single else 8


cdef inline const void* dense_address(
    const Matrix* matrix, Py_ssize_t row, Py_ssize_t column
) noexcept nogil:
    cdef Py_ssize_t at = row * matrix.row_stride + column * matrix.column_stride
    return <const char*> matrix.values + at * item_bytes(matrix.single)


cdef inline double dense_item(
    const Matrix* matrix, Py_ssize_t row, Py_ssize_t column
) noexcept nogil:
    cdef Py_ssize_t at = row * matrix.row_stride + column * matrix.column_stride
    if matrix.single:
        return (<const float*> matrix.values)[at]
    return (<const double*> matrix.values)[at]


cdef inline const double* read_row(
    const Matrix* matrix, Py_ssize_t row, double* spare
) noexcept nogil:
    """A row as dense float64: where it lies if it has that form, or else written to `spare`."""
    cdef Py_ssize_t j
    cdef Py_ssize_t first = row * matrix.row_stride
    if is_sparse(matrix):
        for j in range(matrix.columns):
            spare[j] = 0
        for j in range(matrix.starts[row], matrix.starts[row + 1]):
            spare[matrix.indices[j]] = (<const double*> matrix.values)[j]
    elif matrix.single:
        for j in range(matrix.columns):
            spare[j] = (<const float*> matrix.values)[first + j * matrix.column_stride]
    elif matrix.column_stride == 1:
        return <const double*> matrix.values + first
    else:
        for j in range(matrix.columns):
            spare[j] = (<const double*> matrix.values)[first + j * matrix.column_stride]
    return spare
