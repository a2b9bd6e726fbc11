# Single passes that tell whether a caller's numbers can be trusted.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from .matrix cimport Matrix

ctypedef fused word:
    uint32_t
    uint64_t

ctypedef fused offset:
    int32_t
    int64_t

ctypedef fused index:
    int32_t
    int64_t


cdef inline bint run_is_finite(const word* bits, Py_ssize_t count, Py_ssize_t step) noexcept nogil:
    # Adding one to the exponent carries into the sign only for NaN and infinity.
    cdef int top = 8 * sizeof(word) - 1
    cdef word one = (<word> 1) << (52 if sizeof(word) == 8 else 23)
    cdef word exponent = ((<word> 1) << top) - one
    cdef word carries = 0
    cdef Py_ssize_t i
    for i in range(count):
        carries |= (bits[i * step] & exponent) + one
    return not carries >> top


cdef inline bint grid_is_finite(const word* bits, const Matrix* matrix) noexcept nogil:
    cdef Py_ssize_t runs = matrix.rows, jump = matrix.row_stride, i
    cdef Py_ssize_t count = matrix.columns, step = matrix.column_stride
    if count == 1 or (runs > 1 and 0 < jump < step):
        runs, jump, count, step = count, step, runs, jump
    if step == 1 and (runs == 1 or jump == count):
        return run_is_finite(bits, count * runs, 1)
    for i in range(runs):
        if not run_is_finite(bits + i * jump, count, step):
            return False
    return True


cdef inline bint dense_is_finite(const Matrix* matrix) noexcept nogil:
    if matrix.single:
        return grid_is_finite(<const uint32_t*> matrix.values, matrix)
    return grid_is_finite(<const uint64_t*> matrix.values, matrix)


cdef inline bint rows_are_canonical(
    const offset* starts, const index* indices, Py_ssize_t rows, Py_ssize_t stored,
    int64_t columns,
) noexcept nogil:
    cdef Py_ssize_t row, at, first, end
    cdef int disorder = 0
    if rows < 0 or starts[0] != 0 or starts[rows] != stored:
        return False
    for row in range(rows):
        first, end = starts[row], starts[row + 1]
        if not first <= end <= stored:
            return False
        if first < end and (indices[first] < 0 or indices[end - 1] >= columns):
            return False
        for at in range(first + 1, end):
            disorder |= indices[at] <= indices[at - 1]
    return not disorder
