from libc.math cimport pow, tanh
from libc.string cimport memset

from ..kernels.function cimport LINEAR, POLY, PRECOMPUTED, RBF
from ..kernels.tiles cimport TileKernels, get_item, tile_kernels
from ..runtime.arena cimport take, take_zeroed
from ..runtime.matrix cimport dense_item, is_sparse, read_row
from ..runtime.pool cimport run_tasks, workers_for
from ..runtime.status cimport CANCELLED, NO_MEMORY, OK


cdef enum:
    CENTRE_SAMPLE = 64
    WEIGHED_COLUMNS = 1024


cdef const double* sample_centre(const Matrix* matrix, Arena* arena) noexcept nogil:
    cdef Py_ssize_t count = min(matrix.rows, 8 + matrix.rows // 16, <Py_ssize_t> CENTRE_SAMPLE)
    cdef Py_ssize_t i, j
    cdef double* centre = <double*> take_zeroed(arena, 2 * matrix.columns, sizeof(double))
    cdef const double* row
    if arena.failed:
        return NULL
    for i in range(count):
        row = read_row(matrix, i * matrix.rows // count, centre + matrix.columns)
        for j in range(matrix.columns):
            centre[j] += row[j] * (1.0 / count)
    return centre


cdef Points new_points(const Kernel* kernel, const Matrix* matrix, Arena* arena) noexcept nogil:
    cdef Points points = Points(kernel[0], matrix, NULL, False, NULL, NULL, 0)
    points.stay_sparse = (
        is_sparse(matrix)
        and matrix.columns > 32
        and matrix.starts[matrix.rows] <= 0.3 * matrix.rows * matrix.columns
    )
    if kernel.kind == RBF:
        centre_points(&points, arena)
    return points


cdef void centre_points(Points* points, Arena* arena) noexcept nogil:
    if not points.stay_sparse:
        points.centre = sample_centre(points.matrix, arena)


cdef struct Preparation:
    const Points* points
    const TileKernels* kernels
    Py_ssize_t task_rows


cdef void prepare_task(void* context, Py_ssize_t task, int _worker) noexcept nogil:
    cdef Preparation* job = <Preparation*> context
    cdef Py_ssize_t first = task * job.task_rows
    job.kernels.prepare(job.points, first, min(first + job.task_rows, job.points.matrix.rows))


cdef Status make_ready(Points* points, bint single, Arena* arena, Control* control) noexcept nogil:
    cdef Py_ssize_t rows = points.matrix.rows, row
    cdef Py_ssize_t columns = 16 if points.stay_sparse else points.matrix.columns
    cdef Preparation job = Preparation(points, tile_kernels(single), 1 + (1 << 16) // (columns + 8))
    cdef Py_ssize_t tasks = (rows + job.task_rows - 1) // job.task_rows
    if points.kernel.kind == PRECOMPUTED:
        return OK
    points.ready_norms = take(arena, rows, job.kernels.item_size)
    if not points.stay_sparse:
        points.ready = take(arena, rows, columns * job.kernels.item_size)
    if arena.failed:
        return NO_MEMORY
    cdef int workers = workers_for(control, tasks, <double> rows * columns)
    if not run_tasks(control, workers, prepare_task, &job, tasks):
        return CANCELLED
    for row in range(rows):
        points.largest_norm = max(points.largest_norm, get_item(points.ready_norms, row, single))
    return OK


cdef double cycles_per_value(const Points* points, bint single) noexcept nogil:
    # A fixed model of AVX2, since solvers steer by it and must take one path on every run.
    cdef const Matrix* matrix = points.matrix
    cdef double terms = matrix.columns
    if points.kernel.kind == PRECOMPUTED:
        return 2
    if points.stay_sparse and is_sparse(matrix):
        terms = 1.5 * matrix.starts[matrix.rows] / max(matrix.rows, 1)
        terms *= 2 if matrix.columns > 400 else 1  # the panels no longer fit the first-level cache
    return (terms + 10) / (16 if single else 7)


cdef inline double centred_item(
    const Points* points, Py_ssize_t row, Py_ssize_t column, Py_ssize_t* passed
) noexcept nogil:
    """For columns in rising order. `passed` starts at 0 and counts a sparse row's stored items."""
    cdef const Matrix* matrix = points.matrix
    cdef double value = 0
    cdef Py_ssize_t at
    if is_sparse(matrix):
        at = matrix.starts[row] + passed[0]
        if at < matrix.starts[row + 1] and matrix.indices[at] == column:
            value, passed[0] = (<const double*> matrix.values)[at], passed[0] + 1
    else:
        value = dense_item(matrix, row, column)
    return value if points.centre == NULL else value - points.centre[column]


cdef struct Weighing:
    Subset rows
    const double* weights
    double* out
    Py_ssize_t task_columns


cdef void weigh_task(void* context, Py_ssize_t task, int _worker) noexcept nogil:
    cdef Weighing job = (<Weighing*> context)[0]
    cdef Matrix X = job.rows.points.matrix[0]
    cdef const double* centre = job.rows.points.centre
    cdef Py_ssize_t first = task * job.task_columns, k, j, row, passed
    cdef Py_ssize_t stop = min(first + job.task_columns, X.columns)
    cdef double weight
    memset(job.out + first, 0, (stop - first) * sizeof(double))
    for k in range(job.rows.count):
        row, weight, passed = job.rows.index[k], job.weights[k], 0
        if is_sparse(&X) and centre == NULL:
            for j in range(X.starts[row], X.starts[row + 1]):
                job.out[X.indices[j]] += weight * (<const double*> X.values)[j]
        elif is_sparse(&X) or centre == NULL:
            for j in range(first, stop):
                job.out[j] += weight * centred_item(job.rows.points, row, j, &passed)
        else:
            for j in range(first, stop):
                job.out[j] += weight * (dense_item(&X, row, j) - centre[j])


cdef Status weigh_points(
    Subset rows, const double* weights, double* out, Control* control
) noexcept nogil:
    cdef Py_ssize_t columns = rows.points.matrix.columns
    cdef Py_ssize_t span = max(columns, 1) if is_sparse(rows.points.matrix) else WEIGHED_COLUMNS
    cdef Weighing job = Weighing(rows, weights, out, span)
    cdef Py_ssize_t tasks = (columns + span - 1) // span
    cdef int workers = workers_for(control, tasks, <double> rows.count * columns)
    return OK if run_tasks(control, workers, weigh_task, &job, tasks) else CANCELLED


cdef double diagonal_value(const Points* points, Py_ssize_t row) noexcept nogil:
    cdef const Matrix* matrix = points.matrix
    cdef const Kernel* kernel = &points.kernel
    cdef double norm = 0
    cdef Py_ssize_t passed = 0, j
    if kernel.kind == RBF:
        return 1
    if kernel.kind == PRECOMPUTED:
        return dense_item(matrix, row, row)
    if is_sparse(matrix) and points.centre == NULL:
        for j in range(matrix.starts[row], matrix.starts[row + 1]):
            norm += (<const double*> matrix.values)[j] ** 2
    else:
        for j in range(matrix.columns):
            norm += centred_item(points, row, j, &passed) ** 2
    if kernel.kind == LINEAR:
        return norm
    norm = kernel.gamma * norm + kernel.coef0
    return pow(norm, kernel.degree) if kernel.kind == POLY else tanh(norm)


cdef double rounding_of_value(
    const Points* points, Py_ssize_t row, double norm, bint single
) noexcept nogil:
    cdef Py_ssize_t terms = points.matrix.columns
    if points.stay_sparse:
        terms = points.matrix.starts[row + 1] - points.matrix.starts[row]
    return tile_kernels(single).rounding(points.kernel.gamma * norm, terms, points.stay_sparse)
