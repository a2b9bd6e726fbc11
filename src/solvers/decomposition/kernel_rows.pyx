from libc.math cimport fabs
from libc.string cimport memset

from ...kernels.function cimport RBF
from ...kernels.scans cimport SCAN_UNIT
from ...kernels.tiles cimport (
    STORE,
    Sink,
    get_item,
    is_inverted,
    new_sink,
    round_up,
    set_item,
    tile_kernels,
)
from ...runtime.arena cimport close_arena, new_arena, take, take_doubles, take_indices, take_zeroed
from ...runtime.status cimport NO_MEMORY, OK
from ..gram cimport kernel_block, kernel_sums, spread
from ..points cimport Subset, rounding_of_value
from ..stored cimport RowSums, add_row_sums

cdef double UNBOUNDED = 1e100  # finite, because bounds are subtracted


cdef inline bint has_error_bound(const Points* points) noexcept nogil:
    return points.kernel.kind == RBF and points.ready_norms != NULL


cdef KernelRows new_kernel_rows(
    const Points* points,
    bint single,
    Py_ssize_t block_capacity,
    double memory,
    Arena* arena,
    Control* control,
) noexcept nogil:
    cdef KernelRows rows
    cdef Py_ssize_t lanes = round_up(block_capacity, SCAN_UNIT) + SCAN_UNIT
    memset(&rows, 0, sizeof(rows))
    rows.points, rows.single, rows.control = points, single, control
    rows.item_size = tile_kernels(single).item_size
    cdef double reach = points.kernel.gamma * points.largest_norm
    rows.is_steady = reach <= tile_kernels(single).expansion_limit
    rows.block_values = <char*> take(arena, lanes * lanes, rows.item_size)
    rows.block_rows = <const void**> take(arena, lanes, sizeof(void*))
    rows.cache_bytes = memory - lanes * lanes * rows.item_size
    return rows


cdef void close_kernel_rows(KernelRows* rows) noexcept nogil:
    drop_cache(rows)
    close_arena(&rows.block_arena)


cdef void drop_cache(KernelRows* rows) noexcept nogil:
    close_arena(&rows.cache.arena)
    rows.cache.owner = NULL


cdef Status offer_cache(KernelRows* rows, Level* level) noexcept nogil:
    cdef Cache* cache = &rows.cache
    cdef double spare = rows.cache_bytes
    cdef Py_ssize_t size = 1, i
    if cache.owner != NULL or not worth_keeping(rows.points):
        return OK
    for i in range(1, level.size):  # in regression two neighbours share a row, and so a place
        size += level.row[i] != level.row[i - 1]
    if rows.points.stay_sparse and not is_inverted(rows.points):  # its panels outgrow the input
        spare -= <double> size * rows.points.matrix.columns * rows.item_size
    cache.stride = round_up(size, 16)
    cache.capacity = <Py_ssize_t> min(spare / (cache.stride * rows.item_size), <double> size)
    if cache.capacity < size // 16:
        return OK
    cache.values = <char*> take(&cache.arena, cache.capacity, cache.stride * rows.item_size)
    cache.row_of = <const void**> take_zeroed(&cache.arena, size, sizeof(void*))
    cdef Py_ssize_t* distinct = take_indices(&cache.arena, size)
    if cache.arena.failed:
        return NO_MEMORY
    for i in range(level.size):
        level.place[i] = level.place[i - 1] + (level.row[i] != level.row[i - 1]) if i else 0
        distinct[level.place[i]] = level.row[i]
    if not tile_kernels(rows.single).pack(
        rows.points, distinct, size, &cache.panels, &cache.arena, rows.control
    ):
        return NO_MEMORY
    cache.owner, cache.used, cache.missed = level, 0, 0
    return OK


cdef inline const void* kept_row(const KernelRows* rows, Py_ssize_t place) noexcept nogil:
    if rows.cache.owner == NULL:
        return NULL
    return rows.cache.row_of[place]


cdef inline void* claim_block_row(KernelRows* rows, Py_ssize_t lane) noexcept nogil:
    cdef char* row = rows.block_values + rows.block_used * rows.lanes * rows.item_size
    rows.block_used += 1
    rows.block_rows[lane] = row
    return row


cdef Status open_block(
    KernelRows* rows, const Py_ssize_t* lane_rows, const Py_ssize_t* lane_places, Py_ssize_t lanes
) noexcept nogil:
    cdef Arena* arena = &rows.block_arena
    cdef Py_ssize_t lane
    close_arena(arena)
    rows.lane_rows, rows.lane_places, rows.lanes, rows.block_used = lane_rows, lane_places, lanes, 0
    memset(rows.block_rows, 0, lanes * sizeof(void*))
    if not worth_batching(rows.points):
        if tile_kernels(rows.single).pack(
            rows.points, lane_rows, lanes, &rows.block_panels, arena, NULL
        ):
            rows.block_scratch = take(
                arena, 1, tile_kernels(rows.single).scratch_bytes(&rows.block_panels, rows.points)
            )
        return NO_MEMORY if arena.failed else OK

    cdef Py_ssize_t* missing = take_indices(arena, lanes)
    if arena.failed:
        return NO_MEMORY
    for lane in range(lanes):
        if kept_row(rows, lane_places[lane]) == NULL:
            missing[rows.block_used] = lane_rows[lane]
            claim_block_row(rows, lane)
    if rows.block_used == 0:
        return OK
    cdef Subset every = Subset(rows.points, lane_rows, lanes), wanted = every
    if rows.block_used < lanes:
        wanted = Subset(rows.points, missing, rows.block_used)
    return kernel_block(wanted, every, rows.block_values, rows.single, rows.control)


cdef const void* compute_block_row(KernelRows* rows, Py_ssize_t lane) noexcept nogil:
    cdef void* row = claim_block_row(rows, lane)
    cdef const void* kept = kept_row(rows, rows.lane_places[lane])
    cdef const Py_ssize_t* places = rows.lane_places
    cdef Sink sink = new_sink(STORE, row, 0, rows.lanes)
    cdef bint single = rows.single
    cdef Py_ssize_t j
    if kept == NULL:
        tile_kernels(single).evaluate(
            &rows.block_panels, rows.points, rows.lane_rows + lane, 1, &sink, rows.block_scratch
        )
    else:
        for j in range(rows.lanes):
            set_item(row, j, get_item(kept, places[j], single), single)
    return row


cdef struct Moves:
    Py_ssize_t count
    Py_ssize_t* row
    Py_ssize_t* place
    double* weight


cdef Moves list_moves(const Level* moved, Arena* arena) noexcept nogil:
    cdef Moves moves = Moves(
        0,
        take_indices(arena, moved.size),
        take_indices(arena, moved.size),
        take_doubles(arena, moved.size),
    )
    cdef double weight = 0
    cdef Py_ssize_t i
    for i in range(0 if arena.failed else moved.size):
        weight += moved.before[i] - moved.beta[i]
        if i + 1 == moved.size or moved.row[i + 1] != moved.row[i]:
            moves.row[moves.count], moves.place[moves.count] = moved.row[i], moved.place[i]
            moves.weight[moves.count] = weight
            moves.count += weight != 0
            weight = 0
    return moves


cdef Status fill_cache(KernelRows* rows, const Moves* moves, Arena* arena) noexcept nogil:
    cdef Cache* cache = &rows.cache
    cdef Py_ssize_t row_bytes = cache.stride * rows.item_size, count = 0, k
    cdef char* first = cache.values + cache.used * row_bytes
    cdef Sink sink = new_sink(STORE, first, cache.stride, cache.panels.count)
    cdef Py_ssize_t* fresh = take_indices(arena, moves.count)
    if arena.failed:
        return NO_MEMORY
    for k in range(moves.count):
        if cache.row_of[moves.place[k]] == NULL and cache.used + count < cache.capacity:
            cache.row_of[moves.place[k]], fresh[count] = first + count * row_bytes, moves.row[k]
            count += 1
    cache.used += count
    cdef Subset moved = Subset(rows.points, fresh, count)
    return spread(&cache.panels, moved, &sink, rows.single, rows.control)


cdef Status apply_kept(KernelRows* rows, Moves* moves, Level* targets, Arena* arena) noexcept nogil:
    """Applies the moves whose rows are kept or can be, and leaves the others in the list."""
    cdef const void** kept = <const void**> take(arena, moves.count, sizeof(void*))
    cdef double* weights = take_doubles(arena, moves.count)
    cdef RowSums sums = RowSums(
        rows.single, kept, weights, 0, targets.place, targets.size, targets.residual
    )
    cdef Status status = fill_cache(rows, moves, arena)
    cdef Py_ssize_t left = 0, k
    if status != OK:
        return status
    for k in range(moves.count):
        if rows.cache.row_of[moves.place[k]] == NULL:
            moves.row[left], moves.weight[left] = moves.row[k], moves.weight[k]
            left += 1
        else:
            kept[sums.count] = rows.cache.row_of[moves.place[k]]
            weights[sums.count] = moves.weight[k]
            sums.count += 1
    moves.count = left
    rows.cache.missed += <double> left * targets.size
    return add_row_sums(&sums, rows.control)


cdef Status apply_fresh(
    KernelRows* rows, const Moves* moves, Level* targets, Arena* arena
) noexcept nogil:
    cdef Subset x = Subset(rows.points, targets.row, targets.size)
    cdef Subset z = Subset(rows.points, moves.row, moves.count)
    cdef Py_ssize_t twins = 0, i, at = 0
    for i in range(1, min(targets.size, 64)):
        twins += targets.row[i] == targets.row[i - 1]
    if twins < 4:
        return kernel_sums(x, z, moves.weight, targets.residual, rows.single, rows.control)
    # In regression two neighbours share a row, and so one sum.
    cdef Py_ssize_t* distinct = take_indices(arena, targets.size)
    cdef double* sums = <double*> take_zeroed(arena, targets.size, sizeof(double))
    if arena.failed:
        return NO_MEMORY
    for i in range(targets.size):
        at += i > 0 and targets.row[i] != targets.row[i - 1]
        distinct[at] = targets.row[i]
    x.index, x.count = distinct, at + 1
    cdef Status status = kernel_sums(x, z, moves.weight, sums, rows.single, rows.control)
    at = 0
    for i in range(targets.size):
        at += i > 0 and targets.row[i] != targets.row[i - 1]
        targets.residual[i] += sums[at]
    return status


cdef Status apply_moves(KernelRows* rows, const Level* moved, Level* targets) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Moves moves = list_moves(moved, &arena)
    cdef Status status = NO_MEMORY if arena.failed else OK
    if status == OK and rows.cache.owner != NULL:
        status = apply_kept(rows, &moves, targets, &arena)
    if status == OK and moves.count > 0:
        status = apply_fresh(rows, &moves, targets, &arena)
    close_arena(&arena)
    targets.drift += rounding_of_moves(rows, moved, False)
    return status


cdef double rounding_of_moves(const KernelRows* rows, const Level* moved, bint net) noexcept nogil:
    cdef const Points* points = rows.points
    cdef double total = 0, each = tile_kernels(rows.single).sum_rounding, norm
    cdef Py_ssize_t i
    if not has_error_bound(points):
        return UNBOUNDED
    if net and not rows.is_steady:
        return 0
    for i in range(moved.size):
        if moved.beta[i] != moved.before[i]:
            if net or not rows.is_steady:
                norm = get_item(points.ready_norms, moved.row[i], rows.single)
                each = rounding_of_value(points, moved.row[i], norm, rows.single)
            total += fabs(moved.beta[i] - moved.before[i]) * each
    return total
