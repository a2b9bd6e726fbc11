"""A few rows of very many columns would be packed into panels larger than any cache, and then
hardly used. So their products are added up a slab of columns at a time, and the kernel comes last.
"""

from ..kernels.function cimport LINEAR, RBF
from ..kernels.tiles cimport Points, tile_kernels
from ..runtime.arena cimport Arena, close_arena, new_arena, take_doubles
from ..runtime.matrix cimport Matrix, dense_address, is_sparse
from ..runtime.pool cimport run_tasks, workers_for
from ..runtime.status cimport CANCELLED, NO_MEMORY, OK, UNSUPPORTED
from .gram cimport kernel_block
from .points cimport make_ready


cdef enum:
    SLAB_COLUMNS = 384
    MOST_ROWS = 320
    MOST_PARTS = 8


cdef struct Job:
    const Points* points
    const Py_ssize_t* index
    Py_ssize_t count
    Py_ssize_t parts
    Py_ssize_t slabs  # in each part
    double* totals  # a square for each part, and then a spare one for each worker
    Control* control
    bint failed


cdef Status multiply_slab(const Job* job, Py_ssize_t number, double* out) noexcept nogil:
    cdef Matrix slab = job.points.matrix[0]
    cdef Points points = job.points[0]
    cdef Py_ssize_t first = number * slab.columns // (job.parts * job.slabs)
    slab.columns = (number + 1) * slab.columns // (job.parts * job.slabs) - first
    slab.values = dense_address(&slab, 0, first)
    points.kernel.kind, points.matrix = LINEAR, &slab
    if points.centre != NULL:
        points.centre += first
    cdef Arena arena = new_arena()
    cdef Subset rows = Subset(&points, job.index, job.count)
    cdef Status status = make_ready(&points, False, &arena, job.control)
    if status == OK:
        status = kernel_block(rows, rows, out, False, job.control)
    close_arena(&arena)
    return status


cdef inline void add_square(const double* square, Py_ssize_t size, double* total) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(size):
        total[k] += square[k]


cdef void part_task(void* context, Py_ssize_t part, int worker) noexcept nogil:
    cdef Job* job = <Job*> context
    cdef Py_ssize_t size = job.count * job.count, slab
    cdef double* total = job.totals + part * size
    cdef double* spare = job.totals + (job.parts + worker) * size
    for slab in range(job.slabs):
        if multiply_slab(job, part * job.slabs + slab, spare if slab else total) != OK:
            job.failed = True
            return
        if slab:
            add_square(spare, size, total)


cdef bint expand_distances(double* products, Py_ssize_t count, double gamma) noexcept nogil:
    """Turns x·z into −½‖x − z‖², unless that would cancel too many digits."""
    cdef double* half = products + count * count
    cdef Py_ssize_t i, j
    for i in range(count):
        half[i] = 0.5 * products[i * count + i]
        if not 2 * gamma * half[i] <= tile_kernels(False).expansion_limit:
            return False
    for i in range(count):
        for j in range(count):
            products[i * count + j] -= half[i] + half[j]
    return True


cdef Status by_slabs(Job* job, double* out, Arena* arena) noexcept nogil:
    cdef const Points* points = job.points
    cdef Py_ssize_t size = job.count * job.count, columns = points.matrix.columns, part
    job.parts = min(2 * (1 + columns // (4 * SLAB_COLUMNS)), <Py_ssize_t> MOST_PARTS)
    job.slabs = 1 + columns // (job.parts * SLAB_COLUMNS)
    cdef int workers = workers_for(job.control, job.parts, <double> job.count * columns)
    job.totals = take_doubles(arena, (job.parts + workers) * size + tile_kernels(False).strip)
    if arena.failed:
        return NO_MEMORY
    if not run_tasks(job.control, workers, part_task, job, job.parts):
        return CANCELLED
    if job.failed:
        return NO_MEMORY
    for part in range(1, job.parts):
        add_square(job.totals + part * size, size, job.totals)
    if points.kernel.kind == RBF and not expand_distances(
        job.totals, job.count, points.kernel.gamma
    ):
        return UNSUPPORTED
    tile_kernels(False).apply_kernel(&points.kernel, job.totals, out, size)
    return OK


cdef Status kernel_square(Subset x, double* out, Control* control) noexcept nogil:
    cdef Job job = Job(x.points, x.index, x.count, 0, 0, NULL, control, False)
    cdef Arena arena = new_arena()
    cdef Status status = UNSUPPORTED
    cdef const Matrix* X = x.points.matrix
    if X.rows <= MOST_ROWS and X.columns >= SLAB_COLUMNS + 6 * X.rows and not is_sparse(X):
        status = by_slabs(&job, out, &arena)
        close_arena(&arena)
    return kernel_block(x, x, out, False, control) if status == UNSUPPORTED else status
