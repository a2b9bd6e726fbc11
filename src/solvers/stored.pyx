from ..kernels.scans cimport scan_kernels
from ..runtime.arena cimport Arena, close_arena, new_arena, take, take_zeroed
from ..runtime.matrix cimport dense_address, item_bytes
from ..runtime.pool cimport run_tasks, workers_for
from ..runtime.status cimport CANCELLED, NO_MEMORY, OK


cdef enum:
    MOST_TASK_COLUMNS = 1024
    MOST_SKIPPED = 4  # reading a whole stretch beats picking one value in this many


cdef inline Py_ssize_t task_count(const RowSums* sums) noexcept nogil:
    """Even, so that a short row still divides between threads."""
    return 2 * (1 + sums.size // (2 * MOST_TASK_COLUMNS))


cdef void sums_task(void* context, Py_ssize_t task, int _worker) noexcept nogil:
    cdef const RowSums* sums = <const RowSums*> context
    cdef Py_ssize_t columns = 16 * (1 + sums.size // (16 * task_count(sums)))
    cdef Py_ssize_t first = task * columns, stop = min(first + columns, sums.size)
    scan_kernels(sums.single).add_rows(
        sums.rows, sums.weights, sums.count, sums.place, first, stop, sums.out
    )


cdef Status run_sums(const RowSums* sums, Control* control) noexcept nogil:
    cdef Py_ssize_t tasks = task_count(sums)
    cdef int workers = workers_for(control, tasks, <double> sums.count * sums.size)
    return OK if run_tasks(control, workers, sums_task, <void*> sums, tasks) else CANCELLED


cdef Status sum_stretch(
    const RowSums* sums, Py_ssize_t first, Py_ssize_t size, Arena* arena, Control* control
) noexcept nogil:
    """Sums every value of a stretch of the rows with vectors, and then picks the wanted sums."""
    cdef RowSums whole = sums[0]
    cdef Py_ssize_t k
    whole.place, whole.size = NULL, size
    whole.rows = <const void**> take(arena, sums.count, sizeof(void*))
    whole.out = <double*> take_zeroed(arena, size, sizeof(double))
    if arena.failed:
        return NO_MEMORY
    for k in range(sums.count):
        whole.rows[k] = <const char*> sums.rows[k] + first * item_bytes(sums.single)
    cdef Status status = run_sums(&whole, control)
    for k in range(sums.size):
        sums.out[k] += whole.out[sums.place[k] - first]
    return status


cdef Status add_row_sums(const RowSums* sums, Control* control) noexcept nogil:
    if sums.place == NULL or sums.size == 0 or sums.count < 8:
        return run_sums(sums, control)
    cdef Py_ssize_t first = sums.place[0], last = first, i
    for i in range(sums.size):
        first, last = min(first, sums.place[i]), max(last, sums.place[i])
    if last - first >= MOST_SKIPPED * sums.size:
        return run_sums(sums, control)
    cdef Arena arena = new_arena()
    cdef Status status = sum_stretch(sums, first, last + 1 - first, &arena, control)
    close_arena(&arena)
    return status


cdef Status stored_sums(
    Subset x, Subset z, const double* weights, double* out, Control* control
) noexcept nogil:
    cdef const Matrix* K = z.points.matrix
    cdef Arena arena = new_arena()
    cdef const void** rows = <const void**> take(&arena, z.count, sizeof(void*))
    cdef RowSums sums = RowSums(K.single, rows, weights, z.count, x.index, x.count, out)
    cdef bint by_row = K.column_stride == 1
    cdef Py_ssize_t k
    if arena.failed:
        return NO_MEMORY
    for k in range(z.count):
        rows[k] = dense_address(K, z.index[k] * by_row, z.index[k] * (not by_row))
    cdef Status status = add_row_sums(&sums, control)
    close_arena(&arena)
    return status
