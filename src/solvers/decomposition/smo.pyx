"""Sequential minimal optimisation on one working set of the dual in dual.pxd.

Each step raises the variable with the highest residual and lowers, by the same amount, the partner
that gains most by second-order information. Multipliers are float64; the residuals and the kernel
that guide the search may be float32. A long search is helped along by Newton steps.
"""

from libc.float cimport DBL_EPSILON, FLT_EPSILON
from libc.math cimport INFINITY, fabs, isfinite
from libc.string cimport memset

from ...kernels.scans cimport SCAN_UNIT, Lanes, Pair, ScanKernels, scan_kernels
from ...kernels.tiles cimport get_item, round_up, set_item
from ...runtime.arena cimport (
    Arena,
    close_arena,
    new_arena,
    take,
    take_doubles,
    take_indices,
    take_zeroed,
)
from ...runtime.control cimport should_stop
from ...runtime.status cimport CANCELLED, DEGENERATE, NO_MEMORY, OK, OVERFLOWED
from ..dual cimport can_fall, can_rise
from ..points cimport diagonal_value
from .newton cimport FreeSet, newton_steps
from .kernel_rows cimport compute_block_row, open_block, rounding_of_moves


cdef struct Search:
    KernelRows* rows
    Level* block
    bint single
    Lanes lanes
    Py_ssize_t size  # of the lanes: each group is padded to SCAN_UNIT
    Py_ssize_t* variable  # by lane; −1 for padding
    int groups
    Pair pairs[2]
    double ridge  # makes the free variables' block positive definite despite its rounding


cdef inline void set_masks(Search* search, Py_ssize_t lane) noexcept nogil:
    cdef Py_ssize_t i = search.variable[lane]
    cdef double beta = 0 if i < 0 else search.block.beta[i]
    cdef double bound = 0 if i < 0 else search.block.bound[i]
    set_item(search.lanes.up, lane, 0 if can_rise(beta, bound) else -INFINITY, search.single)
    set_item(search.lanes.down, lane, 0 if can_fall(beta, bound) else INFINITY, search.single)


cdef double middle_residual(const Search* search, const Pair* group) noexcept nogil:
    """A residual near the bias: taking it off leaves float32's digits for the differences."""
    cdef const Level* block = search.block
    cdef double highest = -INFINITY
    cdef Py_ssize_t lane, i
    for lane in range(group.first, group.stop):
        i = search.variable[lane]
        if i >= 0 and can_rise(block.beta[i], block.bound[i]):
            highest = max(highest, block.residual[i])
    return highest if isfinite(highest) else 0


cdef void assign_lanes(Search* search) noexcept nogil:
    cdef Py_ssize_t i
    cdef int group
    search.size = 0
    for group in range(search.groups):
        search.pairs[group].first = search.size
        for i in range(search.block.size):
            if search.groups == 1 or (search.block.bound[i] < 0) == group:
                search.variable[search.size] = i
                search.size += 1
        while search.size % SCAN_UNIT:
            search.variable[search.size] = -1
            search.size += 1
        search.pairs[group].stop = search.size


cdef Status open_search(Search* search, Arena* arena) noexcept nogil:
    cdef Level* block = search.block
    cdef Py_ssize_t most = round_up(block.size, SCAN_UNIT) + SCAN_UNIT, lane, i
    cdef Py_ssize_t span = most * search.rows.item_size
    cdef char* items = <char*> take(arena, 4, span)
    cdef double largest = 0, middle, diagonal
    cdef int group
    search.variable = take_indices(arena, 3 * most)
    if arena.failed:
        return NO_MEMORY
    cdef Py_ssize_t* lane_rows = search.variable + most
    cdef Py_ssize_t* lane_places = search.variable + 2 * most
    search.lanes = Lanes(items, items + span, items + 2 * span, items + 3 * span, 0)
    assign_lanes(search)
    for group in range(search.groups):
        middle = middle_residual(search, &search.pairs[group])
        for lane in range(search.pairs[group].first, search.pairs[group].stop):
            i = max(search.variable[lane], 0)
            lane_rows[lane], lane_places[lane] = block.row[i], block.place[i]
            diagonal = diagonal_value(search.rows.points, block.row[i])
            largest = max(largest, fabs(diagonal))
            set_item(search.lanes.diagonal, lane, diagonal, search.single)
            set_item(search.lanes.residual, lane, block.residual[i] - middle, search.single)
            set_masks(search, lane)
    if not isfinite(largest):
        return OVERFLOWED
    search.lanes.least_curvature = 2 * (FLT_EPSILON if search.single else DBL_EPSILON)
    search.lanes.least_curvature *= largest if largest > 0 else 1
    search.ridge = 10 * search.lanes.least_curvature
    return open_block(search.rows, lane_rows, lane_places, search.size)


cdef inline const void* row_of(Search* search, Py_ssize_t lane) noexcept nogil:
    cdef const void* row = search.rows.block_rows[lane]
    return row if row != NULL else compute_block_row(search.rows, lane)


cdef inline double move_pair(
    Search* search, const Pair* pair, const void* rising, const void* falling
) noexcept nogil:
    cdef bint single = search.single
    cdef Py_ssize_t i = search.variable[pair.riser], j = search.variable[pair.faller]
    cdef double* beta = search.block.beta
    cdef double top = max(search.block.bound[i], 0.0), bottom = min(search.block.bound[j], 0.0)
    # From the rows that update the residuals, or the step would not level them.
    cdef double curvature = get_item(rising, pair.riser, single)
    curvature -= get_item(rising, pair.faller, single) + get_item(falling, pair.riser, single)
    curvature += get_item(falling, pair.faller, single)
    cdef double slope = pair.highest - get_item(search.lanes.residual, pair.faller, single)
    cdef double step = slope / max(curvature, search.lanes.least_curvature)
    cdef double headroom = top - beta[i], legroom = beta[j] - bottom
    step = min(step, min(headroom, legroom))
    beta[i] = top if step == headroom else beta[i] + step
    beta[j] = bottom if step == legroom else beta[j] - step
    set_masks(search, pair.riser)
    set_masks(search, pair.faller)
    return step


cdef inline void update_residuals(
    Search* search, const void* rising, const void* falling, double step
) noexcept nogil:
    cdef int group
    for group in range(search.groups):
        if search.pairs[group].first < search.pairs[group].stop:
            scan_kernels(search.single).step(
                &search.lanes, rising, falling, step, &search.pairs[group]
            )


cdef inline bint is_free(const Search* search, Py_ssize_t lane) noexcept nogil:
    cdef bint single = search.single
    return get_item(search.lanes.up, lane, single) == get_item(search.lanes.down, lane, single)


cdef Status move_free(Search* search, Py_ssize_t count, Arena* arena) noexcept nogil:
    cdef bint single = search.single
    cdef Level* block = search.block
    cdef Py_ssize_t* lanes = take_indices(arena, count)
    cdef const void** rows = <const void**> take(arena, count, sizeof(void*))
    cdef double* room = take_doubles(arena, count * (count + 3))
    cdef double* change = <double*> take_zeroed(arena, search.size, sizeof(double))
    if arena.failed:
        return NO_MEMORY
    cdef double* bound = room + count
    cdef FreeSet free = FreeSet(0, 0, room + 3 * count, room, bound, room + 2 * count)
    cdef Py_ssize_t lane, k, j
    for lane in range(search.size):
        if is_free(search, lane):
            k, j = free.size, search.variable[lane]
            lanes[k], rows[k] = lane, row_of(search, lane)
            bound[k], free.beta[k] = block.bound[j], block.beta[j]
            free.residual[k] = get_item(search.lanes.residual, lane, single)
            for j in range(k + 1):
                free.curvature[k * count + j] = get_item(rows[k], lanes[j], single)
            free.curvature[k * count + k] += search.ridge
            free.size += 1
            free.first_group += lane < search.pairs[0].stop
    cdef Status status = newton_steps(&free, search.rows.control)
    if status == DEGENERATE:
        search.ridge *= 30
    if status != OK:
        return OK if status == DEGENERATE else status

    cdef double* weights = free.residual
    cdef double gain = 0
    for k in range(count):
        weights[k] = block.beta[search.variable[lanes[k]]] - free.beta[k]
    scan_kernels(single).add_rows(rows, weights, count, NULL, 0, search.size, change)
    for k in range(count):
        lane = lanes[k]
        gain -= weights[k] * (2 * get_item(search.lanes.residual, lane, single) + change[lane])
    if not gain > 0:  # rounding has spoilt the step
        return OK
    for k in range(count):
        block.beta[search.variable[lanes[k]]] = free.beta[k]
        set_masks(search, lanes[k])
    for lane in range(search.size):
        change[lane] += get_item(search.lanes.residual, lane, single)
        set_item(search.lanes.residual, lane, change[lane], single)
    return OK


cdef Status try_newton(Search* search, double* credit) noexcept nogil:
    """Moves all free variables at once, if the pair steps since last time have cost as much."""
    cdef Py_ssize_t count = 0, lane
    for lane in range(search.size):
        count += is_free(search, lane)
    cdef double square = <double> count * count, cycles = square * (0.04 * count + 20)
    if count < 3 or credit[0] < cycles or 16 * square > search.rows.cache_bytes:
        return OK
    cdef Arena arena = new_arena()
    cdef Status status = move_free(search, count, &arena)
    close_arena(&arena)
    credit[0] = 0
    return status


cdef Status take_steps(Search* search, Goal* goal) noexcept nogil:
    cdef const ScanKernels* scans = scan_kernels(search.single)
    cdef const void* rising = search.lanes.diagonal  # any finite row serves for a step of zero
    cdef const void* falling = rising
    cdef int64_t most = min(goal.steps_left, 40 * <int64_t> search.size), taken
    cdef int64_t pause = 63 if search.size <= 128 else 255  # a mask: how often to try Newton
    cdef double step = 0, tol = goal.tol, violation, credit = 0
    cdef Status status
    cdef Pair* pair
    cdef Pair* best
    cdef int group
    for taken in range(most):
        update_residuals(search, rising, falling, step)
        best, violation = NULL, 0
        for group in range(search.groups):
            pair = &search.pairs[group]
            if pair.first < pair.stop and isfinite(pair.highest):
                scans.choose_faller(&search.lanes, row_of(search, pair.riser), pair)
                violation = max(violation, pair.violation)
                if pair.gain > 0 and (best == NULL or pair.gain > best.gain):
                    best = pair
        if taken == 0:
            tol = max(tol, goal.reduction * violation)
        if best == NULL or violation <= tol:
            break
        rising, falling = row_of(search, best.riser), row_of(search, best.faller)
        step = move_pair(search, best, rising, falling)
        goal.steps_left -= 1
        credit += search.size + 350
        if taken & pause == pause:
            update_residuals(search, rising, falling, step)
            step = 0
            status = CANCELLED if should_stop(search.rows.control) else try_newton(search, &credit)
            if status != OK:
                return status
    return OK


cdef Status follow_moves(Search* search, Arena* arena) noexcept nogil:
    """Updates the float64 residuals from the block's rows, which every moved variable has."""
    cdef Level* block = search.block
    cdef const void** rows = <const void**> take(arena, search.size, sizeof(void*))
    cdef double* weights = take_doubles(arena, 2 * search.size)
    cdef Py_ssize_t count = 0, lane, i
    if arena.failed:
        return NO_MEMORY
    cdef double* sums = weights + search.size
    for lane in range(search.size):
        i = search.variable[lane]
        if i >= 0 and block.beta[i] != block.before[i]:
            rows[count], weights[count] = row_of(search, lane), block.before[i] - block.beta[i]
            count += 1
    memset(sums, 0, search.size * sizeof(double))
    scan_kernels(search.single).add_rows(rows, weights, count, NULL, 0, search.size, sums)
    for lane in range(search.size):
        if search.variable[lane] >= 0:
            block.residual[search.variable[lane]] += sums[lane]
    block.drift += rounding_of_moves(search.rows, block, False)
    return OK


cdef Status solve_block(
    KernelRows* rows, Level* block, Goal* goal, bint follow
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Search search
    search.rows, search.block, search.single = rows, block, rows.single
    search.groups = 1 + goal.split
    cdef Status status = open_search(&search, &arena)
    if status == OK:
        status = take_steps(&search, goal)
    if status == OK and follow:
        status = follow_moves(&search, &arena)
    close_arena(&arena)
    return status
