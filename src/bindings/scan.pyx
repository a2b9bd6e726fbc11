"""Single passes over a user's input, where NumPy would need several or a temporary array."""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcmp, memcpy

from ..runtime.checks cimport dense_is_finite, rows_are_canonical
from ..runtime.matrix cimport Matrix, dense_address, dense_matrix, read_row
from ..runtime.pool cimport Task, run_tasks, workers_for
from ..runtime.status cimport OK
from .bridge cimport Borrowed, Call, doubles_of, indices_of

import numpy as np


cdef enum:
    TASK_CELLS = 1 << 15


cdef struct Pass:
    Matrix matrix
    Py_ssize_t rows
    Py_ssize_t task_rows
    bint is_finite
    const Py_ssize_t* picked
    double* out


cdef run_pass(Pass* job, Task task, Py_ssize_t rows, int threads):
    job.rows, job.task_rows = rows, 1 + TASK_CELLS // (job.matrix.columns + 1)
    cdef Py_ssize_t tasks = (rows + job.task_rows - 1) // job.task_rows
    cdef Call call = Call(threads)
    cdef int workers = workers_for(&call.control, tasks, 0.5 * rows * job.matrix.columns)
    with nogil:
        run_tasks(&call.control, workers, task, job, tasks)
    call.finish(OK)


cdef void finite_task(void* context, Py_ssize_t task, int _worker) noexcept nogil:
    cdef Pass* job = <Pass*> context
    cdef Matrix part = job.matrix
    cdef Py_ssize_t first = task * job.task_rows
    part.values = dense_address(&part, first, 0)
    part.rows = min(job.task_rows, job.rows - first)
    if not dense_is_finite(&part):
        job.is_finite = False


cdef bint shared_is_finite(Matrix matrix, int threads) except -1:
    cdef Pass job = Pass(matrix, 0, 0, True, NULL, NULL)
    if abs(matrix.row_stride) < abs(matrix.column_stride):  # tasks take what lies together
        job.matrix.rows, job.matrix.columns = matrix.columns, matrix.rows
        job.matrix.row_stride, job.matrix.column_stride = matrix.column_stride, matrix.row_stride
    run_pass(&job, finite_task, job.matrix.rows, threads)
    return job.is_finite


cdef void pick_task(void* context, Py_ssize_t task, int _worker) noexcept nogil:
    cdef Pass* job = <Pass*> context
    cdef Py_ssize_t columns = job.matrix.columns, i
    cdef const double* row
    for i in range(task * job.task_rows, min((task + 1) * job.task_rows, job.rows)):
        row = read_row(&job.matrix, job.picked[i], job.out + i * columns)
        if row != job.out + i * columns:
            memcpy(job.out + i * columns, row, columns * sizeof(double))


def pick_rows(table, rows, int threads):
    """Some rows of a dense table, as float64."""
    cdef Borrowed source = Borrowed(table)
    cdef Py_ssize_t count = len(rows), i
    picked = np.empty((count, source.matrix.columns))
    cdef Pass job = Pass(
        source.matrix, 0, 0, True, indices_of(rows, count), doubles_of(picked, picked.size, True)
    )
    for i in range(count):
        if not 0 <= job.picked[i] < source.matrix.rows:
            raise IndexError(f"there is no row {job.picked[i]}")
    run_pass(&job, pick_task, count, threads)
    return picked


def all_finite(array, int threads=1):
    """For an aligned float32 or float64 array of one or two dimensions, in any layout."""
    cdef Py_buffer view
    cdef Matrix matrix
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    try:
        if view.ndim not in (1, 2) or view.itemsize not in (4, 8):
            raise ValueError("expected float32 or float64 in one or two dimensions")
        matrix = dense_matrix(<const double*> view.buf, view.shape[0], 1)
        matrix.single, matrix.row_stride = view.itemsize == 4, view.strides[0] // view.itemsize
        if view.ndim == 2:
            matrix.columns, matrix.column_stride = view.shape[1], view.strides[1] // view.itemsize
        return dense_is_finite(&matrix) if threads == 1 else shared_is_finite(matrix, threads)
    finally:
        PyBuffer_Release(&view)


cdef const void* start_of(array) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef const void* start = view.buf
    PyBuffer_Release(&view)
    return start


def is_canonical(starts, indices, int64_t columns):
    """Whether CSR rows cover `indices` exactly, each strictly increasing and in range."""
    cdef Py_ssize_t rows = starts.size - 1, stored = indices.size
    if starts.dtype == indices.dtype == np.int32:
        return rows_are_canonical(
            <const int32_t*> start_of(starts), <const int32_t*> start_of(indices),
            rows, stored, columns,
        )
    return starts.dtype == indices.dtype == np.int64 and rows_are_canonical(
        <const int64_t*> start_of(starts), <const int64_t*> start_of(indices), rows, stored, columns
    )


cdef enum:
    SLOT_BITS = 9
    SLOTS = 1 << SLOT_BITS


cdef inline uint64_t mixed(const char* item, Py_ssize_t size) noexcept nogil:
    cdef uint64_t total = 0, piece
    cdef Py_ssize_t at
    for at in range(0, size - 7, 8):
        memcpy(&piece, item + at, 8)
        total = (total ^ piece) * 0x9E3779B97F4A7C15ULL
    for at in range(size & ~7, size):
        total = (total ^ <unsigned char> item[at]) * 0x9E3779B97F4A7C15ULL
    return total


cdef inline Py_ssize_t number_items(
    const Py_buffer* view, Py_ssize_t size, Py_ssize_t* codes, Py_ssize_t* firsts
) noexcept nogil:
    """Numbers items by their bytes. Returns how many differ, or -1 if they fill half the table."""
    cdef Py_ssize_t[SLOTS] table
    cdef Py_ssize_t row, slot, found = 0, stride = view.strides[0]
    cdef const char* items = <const char*> view.buf
    for slot in range(SLOTS):
        table[slot] = -1
    for row in range(view.shape[0]):
        slot = mixed(items + row * stride, size) >> (64 - SLOT_BITS)
        while table[slot] >= 0 and memcmp(
            items + firsts[table[slot]] * stride, items + row * stride, size
        ):
            slot = (slot + 1) % SLOTS
        if table[slot] < 0:
            if found == SLOTS // 2:
                return -1
            table[slot], firsts[found] = found, row
            found += 1
        codes[row] = table[slot]
    return found


def number_labels(labels):
    """Numbers the labels in order of appearance. Returns the codes and each code's first row."""
    cdef Py_buffer view
    cdef Py_ssize_t[SLOTS] firsts
    cdef Py_ssize_t row, found = -1, count = len(labels)
    codes = np.empty(count, np.intp)
    cdef Py_ssize_t* code = indices_of(codes, count, True)
    if labels.dtype.kind in "biufSU":
        PyObject_GetBuffer(labels, &view, PyBUF_STRIDES)
        if view.itemsize == 8:  # a constant size compiles to one comparison
            found = number_items(&view, 8, code, firsts)
        else:
            found = number_items(&view, view.itemsize, code, firsts)
        PyBuffer_Release(&view)
    if found >= 0:
        return codes, [firsts[row] for row in range(found)]
    seen, first_rows = {}, []
    for row, label in enumerate(labels.tolist()):
        code[row] = seen.setdefault(label, len(seen))
        if code[row] == len(first_rows):
            first_rows.append(row)
    return codes, first_rows
