from libc.math cimport isfinite

from ...runtime.arena cimport Arena, close_arena, new_arena, take, take_doubles
from ...runtime.matrix cimport is_sparse, read_row
from ...runtime.pool cimport run_tasks, workers_for
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED


cdef struct Moments:
    double weight
    double total
    double squares


cdef struct Job:
    const Matrix* X
    const double* weight
    double origin
    Py_ssize_t task_rows
    Moments* parts
    double* spare


cdef inline Moments row_moments(
    const double* cells, Py_ssize_t count, double origin
) noexcept nogil:
    cdef double[4] total = [0, 0, 0, 0]
    cdef double[4] squares = [0, 0, 0, 0]
    cdef Py_ssize_t whole = count - count % 4, j, k
    cdef Moments rest = Moments(1, 0, 0)
    for j in range(0, whole, 4):
        for k in range(4):
            total[k] += cells[j + k] - origin
            squares[k] += (cells[j + k] - origin) * (cells[j + k] - origin)
    for j in range(whole, count):
        rest.total += cells[j] - origin
        rest.squares += (cells[j] - origin) * (cells[j] - origin)
    rest.total += (total[0] + total[1]) + (total[2] + total[3])
    rest.squares += (squares[0] + squares[1]) + (squares[2] + squares[3])
    return rest


cdef void moments_task(void* context, Py_ssize_t task, int worker) noexcept nogil:
    cdef Job* job = <Job*> context
    cdef Matrix X = job.X[0]
    cdef Moments part = Moments(0, 0, 0), one
    cdef Py_ssize_t row, stored = X.columns
    cdef const double* cells
    cdef double weight
    for row in range(task * job.task_rows, min((task + 1) * job.task_rows, X.rows)):
        weight = 1 if job.weight == NULL else job.weight[row]
        if weight == 0:
            continue
        if is_sparse(&X):
            cells = <const double*> X.values + X.starts[row]
            stored = X.starts[row + 1] - X.starts[row]
        else:
            cells = read_row(&X, row, job.spare + worker * (X.columns + 8))
        one = row_moments(cells, stored, job.origin)
        part.weight += weight
        part.total += weight * (one.total - (X.columns - stored) * job.origin)
        part.squares += weight * (one.squares + (X.columns - stored) * job.origin * job.origin)
    job.parts[task] = part


cdef Status variance_about(
    Job* job, Py_ssize_t tasks, int workers, double* variance, Control* control
) noexcept nogil:
    """Also moves the origin to the mean. The variance is accurate if it did not move far."""
    cdef Moments whole = Moments(0, 0, 0)
    cdef Py_ssize_t task
    if not run_tasks(control, workers, moments_task, job, tasks):
        return CANCELLED
    for task in range(tasks):
        whole.weight += job.parts[task].weight * job.X.columns
        whole.total += job.parts[task].total
        whole.squares += job.parts[task].squares
    cdef double shift = whole.total / whole.weight
    variance[0] = whole.squares / whole.weight - shift * shift
    job.origin += shift
    return OK


cdef Status scale_gamma(
    const Matrix* X, const double* weight, double* gamma, Control* control
) noexcept nogil:
    cdef double cells = X.starts[X.rows] if is_sparse(X) else <double> X.rows * X.columns
    cdef Py_ssize_t task_rows = 1 + <Py_ssize_t> (4e4 * X.rows / (cells + 10 * X.rows))
    cdef Py_ssize_t tasks = (X.rows + task_rows - 1) // task_rows
    cdef int workers = workers_for(control, tasks, cells + 10 * X.rows)
    cdef Arena arena = new_arena()
    cdef Job job = Job(
        X,
        weight,
        0,
        task_rows,
        <Moments*> take(&arena, tasks, sizeof(Moments)),
        take_doubles(&arena, 0 if is_sparse(X) else workers * (X.columns + 8)),
    )
    cdef double variance = 0
    cdef Status status = NO_MEMORY
    if not arena.failed:
        status = variance_about(&job, tasks, workers, &variance, control)
    if status == OK and not variance > 0.01 * job.origin * job.origin:
        status = variance_about(&job, tasks, workers, &variance, control)
    close_arena(&arena)
    gamma[0] = 1 / (X.columns * variance) if variance > (1e-15 * job.origin) ** 2 else 1
    return status if status != OK or isfinite(variance + gamma[0]) else OVERFLOWED
