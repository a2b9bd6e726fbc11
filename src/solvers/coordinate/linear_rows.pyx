from libc.string cimport memset

from ...kernels.coordinate cimport DENSE_MULTIPLE, coordinate_kernels, row_cost
from ...runtime.arena cimport take, take_doubles, take_zeroed
from ...runtime.control cimport should_stop
from ...runtime.matrix cimport is_sparse, read_row
from ...runtime.pool cimport run_tasks, workers_for
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK


cdef enum:
    BLOCK = 256  # rows in a task, or between looks at the clock


cdef inline bint repeats_row(const Dual* dual, Py_ssize_t i) noexcept nogil:
    return i > 0 and dual.row[i] == dual.row[i - 1]


cdef inline bint interrupted(Py_ssize_t i, Control* control) noexcept nogil:
    return i % BLOCK == 0 and should_stop(control)


cdef Status gather_sparse(
    const Matrix* X, const Dual* dual, LinearRows* rows, Arena* arena, Control* control
) noexcept nogil:
    cdef Py_ssize_t i, j, first, length, stored = 0
    cdef int32_t width = 0, source
    for i in range(dual.size):
        if not repeats_row(dual, i):
            stored += X.starts[dual.row[i] + 1] - X.starts[dual.row[i]]
    cdef int32_t* indices = <int32_t*> take(arena, stored, sizeof(int32_t))
    cdef int32_t* column = <int32_t*> take(arena, min(stored, X.columns), sizeof(int32_t))
    cdef int32_t* number = <int32_t*> take_zeroed(arena, X.columns, sizeof(int32_t))  # from 1
    if arena.failed:
        return NO_MEMORY
    for i in range(dual.size):
        if interrupted(i, control):
            return CANCELLED
        if repeats_row(dual, i):
            rows.row[i] = rows.row[i - 1]
            continue
        first = X.starts[dual.row[i]]
        length = X.starts[dual.row[i] + 1] - first
        # Numbered as they are met, the rare columns of a row share cache lines.
        for j in range(length):
            source = X.indices[first + j]
            if number[source] == 0:
                column[width] = source
                width += 1
                number[source] = width
            indices[j] = number[source] - 1
        rows.row[i] = Row(<const double*> X.values + first, indices, length)
        indices += length
    rows.width, rows.column = width, column
    return OK


cdef Status gather_dense(
    const Matrix* X, const Dual* dual, LinearRows* rows, Arena* arena, Control* control
) noexcept nogil:
    cdef Py_ssize_t i, j, distinct = 0
    cdef Py_ssize_t width = (X.columns + DENSE_MULTIPLE - 1) // DENSE_MULTIPLE * DENSE_MULTIPLE
    for i in range(dual.size):
        distinct += not repeats_row(dual, i)
    cdef double* copy = take_doubles(arena, distinct * width)
    cdef double* centre = <double*> take_zeroed(arena, width, sizeof(double))
    cdef const double* source
    if arena.failed:
        return NO_MEMORY
    for i in range(dual.size):
        if interrupted(i, control):
            return CANCELLED
        source = read_row(X, dual.row[i], copy)
        for j in range(X.columns):
            centre[j] += source[j]
    for j in range(X.columns):
        centre[j] /= dual.size
    for i in range(dual.size):
        if interrupted(i, control):
            return CANCELLED
        if repeats_row(dual, i):
            rows.row[i] = rows.row[i - 1]
            continue
        source = read_row(X, dual.row[i], copy)
        for j in range(X.columns):
            copy[j] = source[j] - centre[j]
        memset(copy + X.columns, 0, (width - X.columns) * sizeof(double))
        rows.row[i] = Row(copy, NULL, width)
        copy += width
    rows.width, rows.centre = width, centre
    return OK


cdef Status gather_rows(
    const Matrix* X, const Dual* dual, LinearRows* rows, Arena* arena, Control* control
) noexcept nogil:
    cdef Status status
    cdef Py_ssize_t i
    rows[0] = LinearRows(<Row*> take(arena, dual.size, sizeof(Row)), dual.size, 0, 0, NULL, NULL)
    if is_sparse(X):
        status = gather_sparse(X, dual, rows, arena, control)
    else:
        status = gather_dense(X, dual, rows, arena, control)
    if status == OK:
        for i in range(dual.size):
            rows.cost += row_cost(rows.row + i)
    return status


cdef bint combine_rows(
    const LinearRows* rows, const double* beta, double total, double* w, Control* control
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(rows.width):
        w[i] = 0 if rows.centre == NULL else total * rows.centre[i]
    for i in range(rows.count):
        if interrupted(i, control):
            return False
        if beta[i] != 0:
            coordinate_kernels().add(rows.row + i, beta[i], w)
    return True


cdef struct Products:
    const LinearRows* rows
    const double* target
    const double* w
    double* residual


cdef void find_block(void* context, Py_ssize_t block, int worker) noexcept nogil:
    cdef const Products* job = <Products*> context
    cdef const Row* row = job.rows.row
    cdef double product = 0
    cdef Py_ssize_t i, first = block * BLOCK
    dot = coordinate_kernels().dot
    for i in range(first, min(first + BLOCK, job.rows.count)):
        if i == first or row[i].values != row[i - 1].values or row[i].length != row[i - 1].length:
            product = dot(row + i, job.w)
        job.residual[i] = job.target[i] - product


cdef bint find_residuals(
    const LinearRows* rows, const double* target, const double* w, double* residual,
    Control* control,
) noexcept nogil:
    cdef Products job = Products(rows, target, w, residual)
    cdef Py_ssize_t blocks = (rows.count + BLOCK - 1) // BLOCK
    # The helpers fall asleep between passes, and waking them takes longer than a short pass.
    cdef int workers = workers_for(control, blocks, rows.cost) if rows.cost > 1e6 else 1
    return run_tasks(control, workers, find_block, &job, blocks)


cdef double export_weights(
    const LinearRows* rows, const double* w, double* coef, Py_ssize_t columns
) noexcept nogil:
    cdef double offset = 0
    cdef Py_ssize_t j
    if rows.centre == NULL:
        memset(coef, 0, columns * sizeof(double))
        for j in range(rows.width):
            coef[rows.column[j]] = w[j]
        return 0
    for j in range(columns):
        coef[j] = w[j]
        offset += rows.centre[j] * w[j]
    return offset
