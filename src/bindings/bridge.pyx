"""Lends arrays to nogil code, lets Ctrl-C reach it, and turns its status into Python's terms.

Callers check the user's input first; the checks here only keep a slip from reaching memory.
"""

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS,
    PyBUF_FORMAT,
    PyBUF_STRIDES,
    PyBUF_WRITABLE,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t
from libc.string cimport strchr, strlen

from ..runtime.control cimport Progress, new_control
from ..runtime.matrix cimport dense_matrix
from ..runtime.status cimport NO_MEMORY

import numpy as np

STATUS_NAMES = (
    "ok",
    "iteration_limit",
    "stalled",
    "not_separable",
    "infeasible",
    "diverged",
    "overflowed",
    "degenerate",
    "unsupported",
)


cdef bint watch_from_python(void* context, const Progress* progress) noexcept nogil:
    with gil:
        try:
            PyErr_CheckSignals()
            if (<Call> context).on_progress is not None:
                (<Call> context).on_progress(
                    progress.stage.decode("ascii"), progress.iterations, progress.error
                )
        except BaseException as error:
            (<Call> context).error = error
            return True
    return False


cdef class Call:
    """One call into nogil code. `on_progress` takes a stage, an iteration count and an error."""

    def __cinit__(self, int threads, on_progress=None):
        self.control = new_control(threads, watch_from_python, <void*> self)
        self.control.wants_progress = on_progress is not None
        self.on_progress = on_progress

    cdef str finish(self, Status status):
        if self.error is not None:
            try:
                raise self.error
            finally:
                self.error = None
        if status == NO_MEMORY:
            raise MemoryError("polysep could not allocate its working memory")
        return STATUS_NAMES[<int> status]


cdef void* items_of(
    array, Py_ssize_t count, const char* codes, Py_ssize_t item_size, bint writable
) except? NULL:
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(
        array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | (PyBUF_WRITABLE if writable else 0)
    )
    cdef void* start = view.buf
    cdef bint fits = (
        view.itemsize == item_size
        and view.len == count * item_size
        and strlen(view.format) == 1
        and strchr(codes, view.format[0]) != NULL
    )
    PyBuffer_Release(&view)
    if not fits:
        raise ValueError(f"expected {count} aligned items of {item_size} bytes, got {array!r}")
    return start


cdef double* doubles_of(array, Py_ssize_t count, bint writable=False) except? NULL:
    return <double*> items_of(array, count, "d", sizeof(double), writable)


cdef Py_ssize_t* indices_of(array, Py_ssize_t count, bint writable=False) except? NULL:
    return <Py_ssize_t*> items_of(array, count, "ilqn", sizeof(Py_ssize_t), writable)


cdef Matrix borrow_dense(array) except *:
    cdef Py_buffer view
    cdef Matrix matrix
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES | PyBUF_FORMAT)
    try:
        if view.ndim != 2 or view.format not in (b"d", b"f"):
            raise ValueError("expected an aligned two-dimensional array of float32 or float64")
        matrix.rows, matrix.columns = view.shape[0], view.shape[1]
        matrix.values = view.buf
        matrix.single = view.itemsize == sizeof(float)
        matrix.row_stride = view.strides[0] // view.itemsize
        matrix.column_stride = view.strides[1] // view.itemsize
        matrix.starts, matrix.indices = NULL, NULL
        return matrix
    finally:
        PyBuffer_Release(&view)


cdef bint is_canonical(const Matrix* matrix, Py_ssize_t stored) noexcept nogil:
    cdef Py_ssize_t row, at
    cdef int32_t previous
    for row in range(matrix.rows):
        if not 0 <= matrix.starts[row] <= matrix.starts[row + 1] <= stored:
            return False
        previous = -1
        for at in range(matrix.starts[row], matrix.starts[row + 1]):
            if matrix.indices[at] <= previous:
                return False
            previous = matrix.indices[at]
        if previous >= matrix.columns:
            return False
    return True


cdef class Borrowed:
    """A Matrix over a float array in any layout, or over a CSR matrix in canonical form."""

    def __cinit__(self, table):
        if isinstance(table, np.ndarray):
            self.owners = table
            self.matrix = borrow_dense(table)
            return
        rows, columns = table.shape
        if columns >= 2**31:
            raise ValueError(f"a sparse matrix can have at most {2**31 - 1} columns; got {columns}")
        self.owners = values, starts, indices = (
            np.ascontiguousarray(table.data, dtype=np.float64),
            np.ascontiguousarray(table.indptr, dtype=np.int64),
            np.ascontiguousarray(table.indices, dtype=np.int32),
        )
        self.matrix = dense_matrix(doubles_of(values, len(values)), rows, columns)
        self.matrix.starts = <int64_t*> items_of(starts, rows + 1, "lq", 8, False)
        self.matrix.indices = <int32_t*> items_of(indices, len(values), "il", 4, False)
        if not is_canonical(&self.matrix, len(values)):
            raise ValueError("the sparse matrix has indices that are out of range or out of order")
