from libc.math cimport copysign, fabs, sqrt
from libc.string cimport memset

from ...kernels.polynomial cimport polynomial_kernels
from ...runtime.arena cimport close_arena, new_arena, take_doubles, take_indices, take_zeroed
from ...runtime.control cimport should_stop
from ...runtime.pool cimport run_tasks, workers_for
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK
from ...solvers.linalg cimport add_scaled, dot
from .model cimport block_rows, tabulate


cdef enum:
    MOST_PARTS = 16
    LEAST_PART_ROWS = 4096


cdef double NEGLIGIBLE = 1e-250  # a squared length that products could take below float64's range
cdef double DEPENDENT = 1e-11  # the share of a term's length that earlier terms do not explain


cdef void reflect(
    double* L, Py_ssize_t width, double* block, Py_ssize_t count, Py_ssize_t j, double squared
) noexcept nogil:
    """Householder's reflection that moves column j of the block, of that squared length, into L."""
    cdef const double* column = block + j * count
    cdef double top = L[j * width + j], length = sqrt(top * top + squared), head = top + length
    cdef double share
    cdef Py_ssize_t k
    L[j * width + j] = length
    for k in range(j + 1, width):
        share = (head * L[k * width + j] + dot(column, block + k * count, count)) / (length * head)
        L[k * width + j] = share * head - L[k * width + j]
        add_scaled(block + k * count, -share, column, count)


cdef bint absorb(
    double* L, Py_ssize_t width, double* block, Py_ssize_t count, Control* control
) noexcept nogil:
    """Adds the block's rows to L and spoils the block. False if cancelled."""
    cdef double squared
    cdef Py_ssize_t j
    for j in range(width):
        if j % 16 == 0 and should_stop(control):
            return False
        squared = dot(block + j * count, block + j * count, count)
        if squared > NEGLIGIBLE:
            reflect(L, width, block, count, j, squared)
    return True


cdef struct Job:
    const Sample* sample
    const Basis* basis
    Mapping y
    Py_ssize_t width
    Py_ssize_t parts
    double* factors  # one for each part
    double* blocks  # one for each worker
    Control* control


cdef void fill_block(
    const Job* job, Py_ssize_t first, Py_ssize_t count, double* block
) noexcept nogil:
    cdef const Sample* sample = job.sample
    cdef double* y = block + job.basis.count * count
    cdef Py_ssize_t i
    for i in range(count):
        block[i] = fabs(sample.weights[first + i])
    if sample.weighted:
        for i in range(count):
            block[i] = sqrt(block[i])
    tabulate(job.basis, sample.x + first, sample.stride, NULL, count, block)
    polynomial_kernels().multiply(block, sample.y + first, job.y.node, job.y.scale, count, y)
    if job.width > job.basis.count + 1:
        for i in range(count):
            y[count + i] = copysign(block[i], sample.weights[first + i])


cdef void factor_part(void* context, Py_ssize_t part, int worker) noexcept nogil:
    cdef const Job* job = <Job*> context
    cdef Py_ssize_t width = job.width, rows = block_rows(width), count, index
    cdef Py_ssize_t blocks = (job.sample.stride - 1) // rows + 1
    cdef double* block = job.blocks + worker * width * rows
    for index in range(blocks * part // job.parts, blocks * (part + 1) // job.parts):
        count = min(rows, job.sample.stride - index * rows)
        fill_block(job, index * rows, count, block)
        if not absorb(job.factors + part * width * width, width, block, count, job.control):
            return


cdef Status factor_sample(
    const Sample* sample, const Basis* basis, Mapping y, bint with_classes, Factor* factor,
    Arena* arena, Control* control,
) noexcept nogil:
    cdef Py_ssize_t width = basis.count + 1 + with_classes, size = width * width, parts = 1, at
    if sample.source != NULL:
        factor[0] = Factor(width, take_doubles(arena, size))
        if arena.failed:
            return NO_MEMORY
        return sample.source.factor(sample.source.context, y.node, y.scale, width, factor.L)
    while parts < MOST_PARTS and sample.rows >= 2 * parts * max(LEAST_PART_ROWS, 16 * width):
        parts *= 2
    cdef int workers = workers_for(control, parts, sample.rows * <double> size)
    cdef Job job
    job.sample, job.basis, job.y, job.control = sample, basis, y, control
    job.width, job.parts = width, parts
    job.factors = <double*> take_zeroed(arena, parts * size, sizeof(double))
    job.blocks = take_doubles(arena, workers * width * block_rows(width))
    if arena.failed:
        return NO_MEMORY
    if not run_tasks(control, workers, factor_part, &job, parts):
        return CANCELLED
    # The rows of a factor are the columns of a block with the same sum of aaᵀ.
    for at in range(1, parts):
        if not absorb(job.factors, width, job.factors + at * size, width, control):
            return CANCELLED
    cdef double root = sqrt(sample.total_weight)
    for at in range(size):
        job.factors[at] /= root
    factor[0] = Factor(width, job.factors)
    return OK


cdef bint find_independent(
    Factor* factor, const Basis* basis, double* L, Py_ssize_t* places, Control* control
) noexcept nogil:
    """Factors again, into L, skipping dependent terms. The others get their new places."""
    cdef Py_ssize_t width = factor.width, kept = 0, j
    cdef double* column
    cdef double squared, explained
    for j in range(width):
        if j % 16 == 15 and should_stop(control):
            return False
        column = factor.L + j * width
        squared, explained = dot(column, column, width), dot(L + j * width, L + j * width, j)
        if 0 < j < basis.count and (
            places[basis.terms[j].parent] < 0
            or squared <= max(DEPENDENT * DEPENDENT * explained, NEGLIGIBLE)
        ):
            places[j] = -1
            continue
        places[j] = kept
        kept += 1
        if squared > NEGLIGIBLE:
            reflect(L, width, factor.L, width, j, squared)
    return True


cdef void close_ranks(
    Factor* factor, Basis* basis, const double* L, const Py_ssize_t* places
) noexcept nogil:
    cdef Py_ssize_t width = factor.width, j, k
    factor.width = places[width - 1] + 1
    memset(factor.L, 0, factor.width * factor.width * sizeof(double))
    for j in range(width):
        if places[j] < 0:
            continue
        for k in range(j + 1):
            if places[k] >= 0:
                factor.L[places[j] * factor.width + places[k]] = L[j * width + k]
        if j < basis.count:
            basis.terms[places[j]] = basis.terms[j]
            basis.terms[places[j]].parent = places[basis.terms[j].parent]
    basis.count -= width - factor.width


cdef Status drop_dependent(Factor* factor, Basis* basis, Control* control) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef double* L = <double*> take_zeroed(&arena, factor.width * factor.width, sizeof(double))
    cdef Py_ssize_t* places = take_indices(&arena, factor.width)
    cdef Status status = OK
    if arena.failed:
        status = NO_MEMORY
    elif find_independent(factor, basis, L, places, control):
        close_ranks(factor, basis, L, places)
    else:
        status = CANCELLED
    close_arena(&arena)
    return status
