from libc.math cimport sqrt

from ..kernels.algebra cimport Strip, algebra
from ..runtime.control cimport should_stop
from ..runtime.pool cimport run_tasks, workers_for


cdef enum:
    BLOCK = 12  # columns factored together
    TASK_ROWS = 48


cdef struct BlockColumn:
    double* A
    Py_ssize_t size
    Py_ssize_t stride
    Py_ssize_t first
    Py_ssize_t width
    double inverse[BLOCK]  # of each diagonal item of L, or 0


cdef double dot(const double* a, const double* b, Py_ssize_t count) noexcept nogil:
    return algebra().dot(a, b, count)


cdef void add_scaled(
    double* target, double scale, const double* source, Py_ssize_t count
) noexcept nogil:
    algebra().add_scaled(target, scale, source, count)


cdef void subtract_earlier_columns(
    const BlockColumn* block, Py_ssize_t row, Py_ssize_t count
) noexcept nogil:
    cdef double* rows = block.A + row * block.stride
    algebra().add_products(
        rows + block.first,
        block.stride,
        -1,
        Strip(rows, count, block.stride),
        Strip(block.A + block.first * block.stride, block.width, block.stride),
        block.first,
    )


cdef inline void finish_column(
    const BlockColumn* block, Py_ssize_t j, Py_ssize_t row, Py_ssize_t end
) noexcept nogil:
    cdef const double* pivot_row = block.A + (block.first + j) * block.stride + block.first
    cdef double* items
    cdef double value
    cdef Py_ssize_t i, k
    for i in range(row, end):
        items = block.A + i * block.stride + block.first
        value = items[j]
        for k in range(j):
            value -= items[k] * pivot_row[k]
        items[j] = value * block.inverse[j]


cdef Py_ssize_t factor_diagonal(BlockColumn* block, double floor) noexcept nogil:
    cdef double* corner = block.A + block.first * (block.stride + 1)
    cdef double least[BLOCK]
    cdef double* items
    cdef double pivot
    cdef Py_ssize_t j, k, rank = 0
    for j in range(block.width):
        least[j] = max(floor * corner[j * (block.stride + 1)], 0.0)
    subtract_earlier_columns(block, block.first, block.width)
    for j in range(block.width):
        items = corner + j * block.stride
        pivot = items[j]
        for k in range(j):
            pivot -= items[k] * items[k]
        items[j] = block.inverse[j] = 0
        if pivot > least[j]:
            items[j] = sqrt(pivot)
            block.inverse[j] = 1 / items[j]
            rank += 1
        finish_column(block, j, block.first + j + 1, block.first + block.width)
    return rank


cdef void factor_below(void* context, Py_ssize_t index, int worker) noexcept nogil:
    cdef const BlockColumn* block = <const BlockColumn*> context
    cdef Py_ssize_t j, row = block.first + block.width + index * TASK_ROWS
    cdef Py_ssize_t end = min(row + TASK_ROWS, block.size)
    subtract_earlier_columns(block, row, end - row)
    for j in range(block.width):
        finish_column(block, j, row, end)


cdef Py_ssize_t cholesky(
    double* A, Py_ssize_t size, Py_ssize_t stride, double floor, Control* control
) noexcept nogil:
    cdef BlockColumn block
    cdef Py_ssize_t below, tasks, rank = 0
    cdef int workers
    block.A, block.size, block.stride, block.first = A, size, stride, 0
    while block.first < size:
        block.width = min(<Py_ssize_t> BLOCK, size - block.first)
        rank += factor_diagonal(&block, floor)
        below = size - block.first - block.width
        tasks = (below + TASK_ROWS - 1) // TASK_ROWS
        workers = workers_for(control, tasks, below * (2.0 * block.first + 100))
        if not run_tasks(control, workers, factor_below, &block, tasks):
            return -1
        if tasks > 1 and should_stop(control):
            return -1
        block.first += block.width
    return rank


cdef void solve_lower(
    const double* L, Py_ssize_t size, Py_ssize_t stride, double* x
) noexcept nogil:
    cdef const double* row
    cdef Py_ssize_t i
    for i in range(size):
        row = L + i * stride
        x[i] = (x[i] - dot(row, x, i)) / row[i] if row[i] != 0 else 0


cdef void solve_upper(
    const double* L, Py_ssize_t size, Py_ssize_t stride, double* x
) noexcept nogil:
    cdef const double* row
    cdef Py_ssize_t i
    for i in range(size - 1, -1, -1):
        row = L + i * stride
        x[i] = x[i] / row[i] if row[i] != 0 else 0
        add_scaled(x, -x[i], row, i)


cdef void solve_cholesky(
    const double* L, Py_ssize_t size, Py_ssize_t stride, double* x
) noexcept nogil:
    solve_lower(L, size, stride, x)
    solve_upper(L, size, stride, x)
