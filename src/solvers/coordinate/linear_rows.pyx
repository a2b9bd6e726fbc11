from libc.math cimport isfinite
from libc.string cimport memset

from ...kernels.coordinate cimport DENSE_MULTIPLE, coordinate_kernels, row_cost
from ...runtime.arena cimport take, take_doubles, take_zeroed
from ...runtime.control cimport should_stop
from ...runtime.matrix cimport is_sparse, read_row
from ...runtime.pool cimport Task, run_tasks, workers_for
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED
from ..linalg cimport add_scaled, dot


cdef enum:
    BLOCK = 256  # rows in a task, or between looks at the clock
    CENTRE_SAMPLE = 256


# Numbered as they are met, the rare columns of a sparse row share cache lines.
cdef struct Numbering:
    int32_t* number  # of each column of X, from 1; 0 until it is met
    int32_t* column  # the inverse
    int32_t width
    int32_t* next_indices  # room for the rows still to come


cdef struct Copy:
    const Matrix* X
    const Dual* dual
    LinearRows* rows


cdef struct Products:
    const LinearRows* rows
    Subset variables
    const double* target
    const double* w
    double* residual


cdef inline bint repeats_row(const Dual* dual, Py_ssize_t i) noexcept nogil:
    return i > 0 and dual.row[i] == dual.row[i - 1]


cdef inline bint interrupted(Py_ssize_t i, Control* control) noexcept nogil:
    return i % BLOCK == 0 and should_stop(control)


cdef bint run_blocks(
    Task task, void* job, Py_ssize_t count, double cost, Control* control
) noexcept nogil:
    cdef Py_ssize_t blocks = (count + BLOCK - 1) // BLOCK
    # The helpers fall asleep between passes, and waking them takes longer than a short pass.
    cdef int workers = workers_for(control, blocks, cost) if cost > 3e5 else 1
    return run_tasks(control, workers, task, job, blocks)


cdef inline Row renumber(
    Numbering* numbering, const Matrix* X, Py_ssize_t row, double* norm_squared
) noexcept nogil:
    cdef Py_ssize_t j, first = X.starts[row], length = X.starts[row + 1] - first
    cdef const double* values = <const double*> X.values + first
    cdef const int32_t* sources = X.indices + first
    cdef int32_t* indices = numbering.next_indices
    cdef int32_t* number = numbering.number
    cdef int32_t source, width = numbering.width
    cdef double total = 0
    for j in range(length):
        source = sources[j]
        if number[source] == 0:
            numbering.column[width] = source
            width += 1
            number[source] = width
        indices[j] = number[source] - 1
        total += values[j] * values[j]
    numbering.width, numbering.next_indices, norm_squared[0] = width, indices + length, total
    return Row(values, indices, length)


cdef Status gather_sparse(
    const Matrix* X, const Dual* dual, LinearRows* rows, Arena* arena, Control* control
) noexcept nogil:
    cdef Py_ssize_t i, stored = 0
    for i in range(dual.size):
        if not repeats_row(dual, i):
            stored += X.starts[dual.row[i] + 1] - X.starts[dual.row[i]]
    cdef Numbering numbering = Numbering(
        <int32_t*> take_zeroed(arena, X.columns, sizeof(int32_t)),
        <int32_t*> take(arena, min(stored, X.columns), sizeof(int32_t)),
        0,
        <int32_t*> take(arena, stored, sizeof(int32_t)),
    )
    if arena.failed:
        return NO_MEMORY
    for i in range(dual.size):
        if interrupted(i, control):
            return CANCELLED
        if repeats_row(dual, i):
            rows.row[i] = rows.row[i - 1]
        else:
            rows.row[i] = renumber(&numbering, X, dual.row[i], rows.norm_squared + i)
    rows.width, rows.column = numbering.width, numbering.column
    return OK


cdef void copy_block(void* context, Py_ssize_t block, int worker) noexcept nogil:
    cdef const Copy* job = <const Copy*> context
    cdef const double* centre = job.rows.centre
    cdef const double* source
    cdef double* copy
    cdef Py_ssize_t i, j, columns = job.X.columns
    for i in range(block * BLOCK, min((block + 1) * BLOCK, job.dual.size)):
        if not repeats_row(job.dual, i):
            copy = <double*> job.rows.row[i].values
            source = read_row(job.X, job.dual.row[i], copy)
            for j in range(columns):
                copy[j] = source[j] - centre[j]
            memset(copy + columns, 0, (job.rows.width - columns) * sizeof(double))
            job.rows.norm_squared[i] = dot(copy, copy, job.rows.width)


cdef Status gather_dense(
    const Matrix* X, const Dual* dual, LinearRows* rows, Arena* arena, Control* control
) noexcept nogil:
    cdef Py_ssize_t i, distinct = 0, sample = min(dual.size, <Py_ssize_t> CENTRE_SAMPLE)
    cdef Py_ssize_t width = (X.columns + DENSE_MULTIPLE - 1) // DENSE_MULTIPLE * DENSE_MULTIPLE
    cdef Copy job = Copy(X, dual, rows)
    for i in range(dual.size):
        distinct += not repeats_row(dual, i)
    cdef double* copy = take_doubles(arena, distinct * width)
    cdef double* centre = <double*> take_zeroed(arena, width, sizeof(double))
    if arena.failed:
        return NO_MEMORY
    for i in range(sample):
        add_scaled(
            centre, 1.0 / sample, read_row(X, dual.row[i * dual.size // sample], copy), X.columns
        )
    distinct = 0
    for i in range(dual.size):
        distinct += not repeats_row(dual, i)
        rows.row[i] = Row(copy + (distinct - 1) * width, NULL, width)
    rows.width, rows.centre = width, centre
    return OK if run_blocks(copy_block, &job, dual.size, distinct * width, control) else CANCELLED


cdef Status gather_rows(
    const Matrix* X, const Dual* dual, LinearRows* rows, Arena* arena, Control* control
) noexcept nogil:
    cdef Row* row = <Row*> take(arena, dual.size, sizeof(Row))
    cdef Py_ssize_t i
    rows[0] = LinearRows(row, take_doubles(arena, dual.size), dual.size, 0, 0, NULL, NULL)
    gather = gather_sparse if is_sparse(X) else gather_dense
    cdef Status status = gather(X, dual, rows, arena, control)
    for i in range(dual.size if status == OK else 0):
        rows.cost += row_cost(row + i)
        rows.norm_squared[i] = rows.norm_squared[i - repeats_row(dual, i)]
        if not isfinite(rows.norm_squared[i]):
            return OVERFLOWED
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


cdef void find_block(void* context, Py_ssize_t block, int worker) noexcept nogil:
    cdef const Products* job = <Products*> context
    cdef Py_ssize_t first = block * BLOCK
    cdef Py_ssize_t count = min(<Py_ssize_t> BLOCK, job.variables.count - first)
    coordinate_kernels().find_residuals(
        job.rows.row, job.variables.index + first, count, job.w, job.target, job.residual
    )


cdef bint find_residuals(
    const LinearRows* rows, Subset variables, const double* target, const double* w,
    double* residual, Control* control,
) noexcept nogil:
    cdef Products job = Products(rows, variables, target, w, residual)
    return run_blocks(find_block, &job, variables.count, variables.cost, control)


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
