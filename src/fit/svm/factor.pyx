"""A pivoted Cholesky factor K ≈ GGᵀ, exact to rounding, whose rows serve as explicit features.

Each round takes the largest remaining diagonal item from every stretch of rows as a candidate, so
that one pass over G serves many pivots.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport isfinite, sqrt
from libc.string cimport memcpy

from ...kernels.algebra cimport Strip, algebra
from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles, take_indices
from ...runtime.control cimport report, should_stop
from ...runtime.matrix cimport Matrix, dense_matrix
from ...runtime.pool cimport run_tasks, workers_for
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED, UNSUPPORTED
from ...solvers.gram cimport kernel_block
from ...solvers.points cimport Subset, diagonal_value
from ...solvers.primal.feature_map cimport Features, fill_columns
from ...solvers.primal.primal cimport solve_primal


cdef enum:
    CANDIDATES = 24
    TASK_ROWS = 48
    MOST_RANK = 4096
    SQUARE_MATRICES = 6  # of the rank's size, that solving on the factor takes

cdef double PIVOT_SHARE = 0.1  # of the largest diagonal item, for a candidate to serve
cdef double MOST_NOISE = 1e-4  # negative diagonal items beyond this share are no rounding


cdef struct Factor:
    const Points* points
    Py_ssize_t count  # of distinct rows
    Py_ssize_t* rows
    Py_ssize_t* place  # of each variable's row among them
    Py_ssize_t rank
    Py_ssize_t capacity  # also the stride of G
    double* G
    double* diagonal  # of K − GGᵀ
    double* original  # K's own
    Py_ssize_t candidates
    Py_ssize_t chosen[CANDIDATES]
    double* heads  # the candidates' rows of G
    double* block  # their rows of K − GGᵀ


cdef inline double remaining(const Factor* factor, Py_ssize_t i, double noise) noexcept nogil:
    """Row i's diagonal item, or zero once it is rounding."""
    return factor.diagonal[i] if factor.diagonal[i] > noise * factor.original[i] else 0


cdef double measure_noise(const Factor* factor) noexcept nogil:
    """Negative diagonal items show how far the kernel's values can be trusted."""
    cdef double noise = DBL_EPSILON * (2 + sqrt(factor.rank))
    cdef Py_ssize_t i
    for i in range(factor.count):
        if -2 * factor.diagonal[i] > noise * factor.original[i]:
            noise = -2 * factor.diagonal[i] / factor.original[i]
    return noise


cdef double choose_candidates(Factor* factor, double noise) noexcept nogil:
    """Returns the largest remaining diagonal item."""
    cdef Py_ssize_t i, k, best, stretches = min(factor.count, <Py_ssize_t> CANDIDATES)
    cdef double largest = 0
    factor.candidates = 0
    for k in range(stretches):
        best = k * factor.count // stretches
        for i in range(best, (k + 1) * factor.count // stretches):
            if remaining(factor, i, noise) > remaining(factor, best, noise):
                best = i
        if remaining(factor, best, noise) > 0:
            factor.chosen[factor.candidates] = best
            factor.candidates += 1
            largest = max(largest, factor.diagonal[best])
    return largest


cdef void subtract_factor(void* context, Py_ssize_t task, int worker) noexcept nogil:
    cdef const Factor* factor = <const Factor*> context
    cdef Py_ssize_t first = task * TASK_ROWS
    cdef Py_ssize_t count = min(<Py_ssize_t> TASK_ROWS, factor.count - first)
    cdef Strip heads = Strip(factor.heads, factor.candidates, factor.rank)
    cdef Strip rows = Strip(factor.G + first * factor.capacity, count, factor.capacity)
    algebra().add_products(factor.block + first, factor.count, -1, heads, rows, factor.rank)


cdef Status find_block(Factor* factor, Control* control) noexcept nogil:
    cdef Py_ssize_t rows[CANDIDATES]
    cdef Py_ssize_t k, rank = factor.rank, tasks = (factor.count + TASK_ROWS - 1) // TASK_ROWS
    for k in range(factor.candidates):
        rows[k] = factor.rows[factor.chosen[k]]
        memcpy(
            factor.heads + k * rank,
            factor.G + factor.chosen[k] * factor.capacity,
            rank * sizeof(double),
        )
    cdef Status status = kernel_block(
        Subset(factor.points, &rows[0], factor.candidates),
        Subset(factor.points, factor.rows, factor.count),
        factor.block,
        False,
        control,
    )
    cdef int workers = workers_for(control, tasks, 3.0 * factor.count * rank)
    if status == OK and not run_tasks(control, workers, subtract_factor, factor, tasks):
        return CANCELLED
    return status


cdef void add_column(Factor* factor, Py_ssize_t candidate) noexcept nogil:
    cdef Py_ssize_t i, k, pivot = factor.chosen[candidate]
    cdef double* column = factor.block + candidate * factor.count
    cdef double inverse = 1 / sqrt(factor.diagonal[pivot])
    column[pivot] = factor.diagonal[pivot]
    for i in range(factor.count):
        column[i] *= inverse
        factor.G[i * factor.capacity + factor.rank] = column[i]
        factor.diagonal[i] -= column[i] * column[i]
    factor.diagonal[pivot] = 0
    factor.rank += 1
    for k in range(factor.candidates):
        if factor.diagonal[factor.chosen[k]] > 0:
            algebra().add_scaled(
                factor.block + k * factor.count, -column[factor.chosen[k]], column, factor.count
            )


cdef bint add_columns(Factor* factor, double noise, double least) noexcept nogil:
    """Returns false if the factor is full."""
    cdef Py_ssize_t k, best
    cdef double largest
    while True:
        best, largest = -1, least
        for k in range(factor.candidates):
            if remaining(factor, factor.chosen[k], noise) > largest:
                best, largest = k, factor.diagonal[factor.chosen[k]]
        if best < 0 or factor.rank == factor.capacity:
            return best < 0
        add_column(factor, best)


cdef Status factorise(Factor* factor, Control* control) noexcept nogil:
    cdef double noise, largest
    cdef Status status
    cdef Py_ssize_t i
    for i in range(factor.count):
        factor.diagonal[i] = factor.original[i] = diagonal_value(factor.points, factor.rows[i])
        if not isfinite(factor.diagonal[i]):
            return OVERFLOWED
        if factor.diagonal[i] < 0:
            return UNSUPPORTED
    while True:
        noise = measure_noise(factor)
        if not noise <= MOST_NOISE:
            return UNSUPPORTED
        largest = choose_candidates(factor, noise)
        if largest == 0:
            return OK
        report(control, "factor", factor.rank, largest)
        status = CANCELLED if should_stop(control) else find_block(factor, control)
        if status != OK:
            return status
        if not add_columns(factor, noise, PIVOT_SHARE * largest):
            return UNSUPPORTED


cdef void allocate(Factor* factor, const Dual* dual, double memory, Arena* arena) noexcept nogil:
    cdef Py_ssize_t i, count = 0
    factor.rows, factor.place = take_indices(arena, dual.size), take_indices(arena, dual.size)
    for i in range(0 if arena.failed else dual.size):
        count += i == 0 or dual.row[i] != dual.row[i - 1]
        factor.rows[count - 1], factor.place[i] = dual.row[i], count - 1
    # The largest rank for which count·rank + SQUARE_MATRICES·rank² doubles fit.
    cdef double squares = SQUARE_MATRICES, items = memory / sizeof(double)
    cdef double rank = (sqrt(<double> count * count + 4 * squares * items) - count) / (2 * squares)
    factor.count, factor.rank = count, 0
    factor.capacity = min(count, <Py_ssize_t> min(max(rank, 32.0), <double> MOST_RANK))
    factor.G = take_doubles(arena, count * factor.capacity)
    factor.diagonal, factor.original = take_doubles(arena, count), take_doubles(arena, count)
    factor.heads = take_doubles(arena, CANDIDATES * factor.capacity)
    factor.block = take_doubles(arena, CANDIDATES * count)


cdef Status solve_with_factor(
    const Points* points, Dual* dual, const Limits* limits, Certificate* out, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Factor factor
    factor.points = points
    allocate(&factor, dual, limits.memory, &arena)
    cdef Status status = NO_MEMORY if arena.failed else factorise(&factor, control)
    cdef Matrix G = dense_matrix(factor.G, factor.count, factor.capacity)
    cdef Features features = Features(factor.rank, fill_columns, &G, factor.place)
    G.columns = factor.rank
    if status == OK:
        status = solve_primal(&features, dual, limits, NULL, out, control)
    close_arena(&arena)
    return status
