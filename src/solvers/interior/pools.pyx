from libc.math cimport fabs, sqrt
from libc.string cimport memcpy, memset

from ...kernels.algebra cimport algebra
from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles, take_zeroed
from ...runtime.status cimport CANCELLED, DIVERGED, NO_MEMORY, OK
from ..hinge_sum cimport PANEL, HingeSum
from .path cimport Outcome, follow_path, path_totals
from .sweep cimport (
    MAXIMA,
    Panel,
    all_rows,
    find_shortfalls,
    new_sweeper,
    sampled_row,
    scrambled,
    sweep,
)


# The pools: one for each cell that the planes cut, then one of wrong rows and one of right ones.
cdef enum:
    PLANES = 8
    WRONG = 1 << PLANES
    RIGHT
    POOLS

cdef double TIED = 1e-6  # a shortfall, as a share of the terms that make it


cdef struct Pools:
    const HingeSum* source
    Py_ssize_t kept
    Py_ssize_t stretch  # one row is kept from each
    char* is_kept
    const double* w
    double tied
    double* planes
    double* rows  # one after another: a, r and c


cdef void place_planes(Pools* pools, const double* squares) noexcept nogil:
    cdef Py_ssize_t columns = pools.source.columns, plane, j
    pools.tied = 0
    for j in range(columns):
        pools.tied += TIED * fabs(pools.w[j]) * sqrt(squares[j])
        for plane in range(PLANES):
            pools.planes[plane * columns + j] = (
                (scrambled(plane * columns + j) - 0.5) / sqrt(max(squares[j], 1e-200))
            )


cdef void find_pools(const Pools* pools, const Panel* panel, int* out) noexcept nogil:
    cdef double* values = panel.scratch
    cdef Py_ssize_t plane, i
    memset(out, 0, PANEL * sizeof(int))
    for plane in range(PLANES):
        memset(values, 0, panel.length * sizeof(double))
        algebra().add_combination(
            values, 1, pools.planes + plane * panel.columns.count, panel.columns, panel.length
        )
        for i in range(panel.length):
            out[i] += out[i] + (values[i] > 0)
    find_shortfalls(panel, pools.w, values)
    for i in range(panel.length):
        out[i] += (fabs(values[i]) > pools.tied) * (WRONG + (values[i] < 0) - out[i])


cdef void visit_to_pool(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef const Pools* pools = <const Pools*> context
    cdef Py_ssize_t last = panel.columns.count + 1, i, j
    cdef int chosen[PANEL]
    cdef double* pool
    cdef double cost
    find_pools(pools, panel, chosen)
    for i in range(panel.count):
        pool = totals + MAXIMA + chosen[i] * (last + 1)
        cost = panel.cost[i] * (1 - pools.is_kept[panel.first + i])
        for j in range(last):  # the thresholds follow the columns
            pool[j] += cost * panel.columns.values[j * PANEL + i]
        pool[last] += cost


cdef void visit_to_charge(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef double loss = 0
    cdef Py_ssize_t i
    find_shortfalls(panel, <const double*> context, panel.scratch)
    for i in range(panel.count):
        loss += panel.cost[i] * (panel.scratch[i] + fabs(panel.scratch[i]))
    totals[MAXIMA] += loss / 2


cdef void fill_pooled(
    const void* context, const Py_ssize_t* rows, Py_ssize_t count, double* panel
) noexcept nogil:
    cdef const Pools* pools = <const Pools*> context
    cdef Py_ssize_t chosen[PANEL]
    cdef Py_ssize_t width = pools.source.columns + 2, i, j
    for i in range(PANEL):
        chosen[i] = sampled_row(min(rows[i], pools.kept - 1), pools.stretch) if i < count else 0
    pools.source.fill(pools.source.context, chosen, count, panel)
    for i in range(count):
        for j in range(width if rows[i] >= pools.kept else 0):
            panel[j * PANEL + i] = pools.rows[(rows[i] - pools.kept) * width + j]


cdef Py_ssize_t take_means(double* sums, Py_ssize_t width) noexcept nogil:
    """Also closes up the pools that have any cost, and returns their number."""
    cdef Py_ssize_t count = 0, pool, j
    cdef double cost
    for pool in range(POOLS):
        cost = sums[pool * width + width - 1]
        if cost > 0:
            for j in range(width - 1):
                sums[count * width + j] = sums[pool * width + j] / cost
            sums[count * width + width - 1] = cost
            count += 1
    return count


cdef Status solve_bound(
    const Sweeper* outer, Part part, Goal goal, Py_ssize_t kept, Optimum* out, Arena* arena
) noexcept nogil:
    cdef const HingeSum* source = outer.problem
    cdef Py_ssize_t width = source.columns + 2, size = MAXIMA + POOLS * width, place
    cdef Sweeper sweeper = new_sweeper(
        source, max(size, path_totals(source.columns)), arena, outer.control
    )
    cdef double* totals = take_doubles(arena, size)
    cdef Pools pools = Pools(
        source, kept, source.rows // kept, <char*> take_zeroed(arena, source.rows, 1),
        out.w, 0, take_doubles(arena, PLANES * source.columns), totals + MAXIMA,
    )
    if arena.failed:
        return NO_MEMORY
    place_planes(&pools, part.squares)
    for place in range(kept):
        pools.is_kept[sampled_row(place, pools.stretch)] = True
    if not sweep(&sweeper, &part.rows, visit_to_pool, &pools, 12 + 4 * width, totals, size):
        return CANCELLED

    cdef HingeSum bound = HingeSum(
        kept + take_means(pools.rows, width), source.columns, fill_pooled, &pools, NULL, NULL
    )
    cdef Outcome outcome
    sweeper.problem, part.rows = &bound, all_rows(&bound)
    goal.tolerance, goal.rough_rows, goal.warm = goal.tolerance / 10, 0, False
    return follow_path(&sweeper, &part, goal, out, &outcome)


cdef Status check_bound(
    const Sweeper* sweeper, const Part* whole, double tolerance, Optimum* bound
) noexcept nogil:
    cdef double totals[MAXIMA + 1]
    if not sweep(sweeper, &whole.rows, visit_to_charge, bound.w, 4, totals, MAXIMA + 1):
        return CANCELLED
    cdef double least = bound.objective
    cdef Py_ssize_t j
    bound.objective = whole.constant + totals[MAXIMA]
    for j in range(sweeper.problem.columns):
        bound.objective += (0.5 * whole.curvature[j] * bound.w[j] + whole.slope[j]) * bound.w[j]
    return OK if bound.objective - least <= tolerance * fabs(least) else DIVERGED


cdef Status solve_pooled(
    const Sweeper* sweeper, const Part* whole, Goal goal, Py_ssize_t kept, Optimum* out
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Py_ssize_t columns = sweeper.problem.columns
    cdef Optimum bound = Optimum(take_doubles(&arena, columns), NULL, 0, out.iterations)
    if arena.failed:
        return NO_MEMORY
    memcpy(bound.w, out.w, columns * sizeof(double))
    cdef Status status = solve_bound(sweeper, whole[0], goal, kept, &bound, &arena)
    if status == OK:
        status = check_bound(sweeper, whole, goal.tolerance, &bound)
    if status == OK:
        memcpy(out.w, bound.w, columns * sizeof(double))
        out.objective = bound.objective
    out.iterations = bound.iterations
    close_arena(&arena)
    return status if status == OK or status == CANCELLED or status == NO_MEMORY else DIVERGED
