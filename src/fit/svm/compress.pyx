from libc.stdint cimport INT32_MAX, int32_t, int64_t

from ...runtime.arena cimport take, take_doubles
from ...runtime.matrix cimport is_sparse, read_row


cdef enum:
    SAMPLE_CELLS = 8192

cdef double MOST_FILLED = 0.2


cdef Py_ssize_t count_filled(const Matrix* matrix, Py_ssize_t count, double* spare) noexcept nogil:
    """Over `count` evenly spaced rows."""
    cdef Py_ssize_t filled = 0, k, j
    cdef const double* row
    for k in range(count):
        row = read_row(matrix, k if count == matrix.rows else k * matrix.rows // count, spare)
        for j in range(matrix.columns):
            filled += row[j] != 0
    return filled


cdef Matrix compressed(const Matrix* matrix, Arena* arena) noexcept nogil:
    if is_sparse(matrix) or not 32 < matrix.columns < INT32_MAX:
        return matrix[0]
    cdef Py_ssize_t sample = min(matrix.rows, 2 + SAMPLE_CELLS // matrix.columns, 16), i, j
    cdef double* spare = take_doubles(arena, matrix.columns)
    cdef double most = MOST_FILLED * matrix.columns
    if arena.failed or count_filled(matrix, sample, spare) > most * sample:
        return matrix[0]
    cdef Py_ssize_t filled = count_filled(matrix, matrix.rows, spare)
    if filled > 1.25 * most * matrix.rows:
        return matrix[0]

    cdef double* values = take_doubles(arena, filled + 1)
    cdef int32_t* indices = <int32_t*> take(arena, filled + 1, sizeof(int32_t))
    cdef int64_t* starts = <int64_t*> take(arena, matrix.rows + 1, sizeof(int64_t))
    cdef const double* row
    cdef Py_ssize_t at = 0
    if arena.failed:
        return matrix[0]
    starts[0] = 0
    for i in range(matrix.rows):
        row = read_row(matrix, i, spare)
        for j in range(matrix.columns):
            values[at], indices[at] = row[j], <int32_t> j
            at = min(at + (row[j] != 0), filled)  # another thread may be writing to the input
        starts[i + 1] = at
    return Matrix(matrix.rows, matrix.columns, values, False, 0, 0, starts, indices)
