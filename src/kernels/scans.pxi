from libc.math cimport INFINITY

from ..dispatch cimport SCANS, SCANS32, register_table
from ..lanes cimport (
    LANES,
    REAL_BYTES,
    bits_greater,
    lane,
    lane_max,
    load,
    lowest_bit,
    pick_greater,
    real,
    splat,
    store,
    vec,
    vmax,
    vmin,
)
from ..scans cimport Buckets, Lanes, Pair, ScanKernels


# A running maximum over pairs of vectors, which halves the work of remembering where it was.
cdef struct Leader:
    vec best
    vec where
    vec here


cdef inline Leader new_leader() noexcept nogil:
    return Leader(splat(-INFINITY), splat(0), splat(0))


cdef inline void compete(Leader* leader, vec first, vec second) noexcept nogil:
    cdef vec larger = vmax(first, second)
    leader.where = pick_greater(larger, leader.best, leader.here, leader.where)
    leader.best = vmax(larger, leader.best)
    leader.here += splat(2 * LANES)


cdef inline Py_ssize_t winner(const Leader* leader) noexcept nogil:
    """The offset of the maximum, or of the item LANES before it."""
    cdef int at = lowest_bit(~bits_greater(splat(lane_max(leader.best)), leader.best))
    return <Py_ssize_t> lane(leader.where, at) + at


cdef inline vec stepped(
    real* residual, const real* rising, const real* falling, vec size
) noexcept nogil:
    cdef vec moved = load(residual) - size * (load(rising) - load(falling))
    store(residual, moved)
    return moved


cdef void step(
    const Lanes* lanes, const void* rising_row, const void* falling_row, double size, Pair* pair
) noexcept nogil:
    cdef real* residual = <real*> lanes.residual
    cdef const real* up = <const real*> lanes.up
    cdef const real* rising = <const real*> rising_row
    cdef const real* falling = <const real*> falling_row
    cdef vec sizes = splat(<real> size)
    cdef Leader leader = new_leader()
    cdef Py_ssize_t i, j
    for i from pair.first <= i < pair.stop by 2 * LANES:
        j = i + LANES
        compete(
            &leader,
            stepped(residual + i, rising + i, falling + i, sizes) + load(up + i),
            stepped(residual + j, rising + j, falling + j, sizes) + load(up + j),
        )
    i = pair.first + winner(&leader)
    i += LANES * (residual[i + LANES] + up[i + LANES] > residual[i] + up[i])
    pair.riser, pair.highest = i, residual[i] + up[i]


cdef struct Riser:
    vec residual
    vec diagonal
    vec least_curvature
    vec violation
    const real* row


cdef inline vec gains(const Lanes* lanes, Riser* riser, Py_ssize_t i) noexcept nogil:
    """Twice the rise in the objective from an unbounded step with each of these fallers."""
    cdef vec lowest = load(<real*> lanes.residual + i) + load(<real*> lanes.down + i)
    cdef vec slope = vmax(riser.residual - lowest, splat(0))
    cdef vec curvature = riser.diagonal + load(<real*> lanes.diagonal + i)
    riser.violation = vmax(riser.violation, slope)
    return slope * slope / vmax(curvature - splat(2) * load(riser.row + i), riser.least_curvature)


cdef void choose_faller(const Lanes* shared, const void* row, Pair* pair) noexcept nogil:
    cdef Lanes lanes = shared[0]
    cdef Riser riser = Riser(
        splat(<real> pair.highest),
        splat((<real*> lanes.diagonal)[pair.riser]),
        splat(<real> lanes.least_curvature),
        splat(0),
        <const real*> row,
    )
    cdef Leader leader = new_leader()
    cdef Py_ssize_t i
    for i from pair.first <= i < pair.stop by 2 * LANES:
        compete(&leader, gains(&lanes, &riser, i), gains(&lanes, &riser, i + LANES))
    pair.violation, pair.gain = lane_max(riser.violation), lane_max(leader.best)
    i = pair.first + winner(&leader)
    cdef int at = i % LANES
    cdef real other = lane(gains(&lanes, &riser, i - at + LANES), at)
    pair.faller = i + LANES * (other > lane(gains(&lanes, &riser, i - at), at))


cdef void add_rows(
    const void** rows,
    const double* weights,
    Py_ssize_t count,
    const Py_ssize_t* place,
    Py_ssize_t first,
    Py_ssize_t stop,
    double* out,
) noexcept nogil:
    cdef const real* row[4]
    cdef double w[4]
    cdef Py_ssize_t k, i, at
    for k in range(0, count, 4):
        for i in range(4):
            row[i] = <const real*> rows[min(k + i, count - 1)]
            w[i] = weights[k + i] if k + i < count else 0
        if place == NULL:  # the compiler vectorises this loop, widening included
            for i in range(first, stop):
                out[i] += w[0] * row[0][i] + w[1] * row[1][i] + w[2] * row[2][i] + w[3] * row[3][i]
            continue
        for i in range(first, stop):
            at = place[i]
            out[i] += w[0] * row[0][at] + w[1] * row[1][at] + w[2] * row[2][at] + w[3] * row[3][at]


cdef inline void enter(const Buckets* buckets, Py_ssize_t at, vec score, vec here) noexcept nogil:
    cdef real* best = <real*> buckets.best + at
    cdef real* where = <real*> buckets.where + at
    store(where, pick_greater(score, load(best), here, load(where)))
    store(best, vmax(score, load(best)))


cdef void fill_buckets(
    const void* residuals,
    const void* betas,
    const void* bounds,
    Py_ssize_t size,
    double side,
    const Buckets* out,
) noexcept nogil:
    cdef Buckets rising = out[0], falling = out[1]
    cdef vec zero = splat(0), never = splat(-INFINITY), residual, beta, bound, rise, fall
    cdef Py_ssize_t first = 0, i
    for i from 0 <= i < rising.count by LANES:
        store(<real*> rising.best + i, never)
        store(<real*> falling.best + i, never)
        store(<real*> rising.where + i, zero)
        store(<real*> falling.where + i, zero)
    while first < size:
        for i from 0 <= i < min(rising.count, size - first) by LANES:
            residual = load(<const real*> residuals + first + i)
            beta = load(<const real*> betas + first + i)
            bound = load(<const real*> bounds + first + i)
            rise = pick_greater(vmax(bound, zero), beta, residual, never)
            fall = pick_greater(beta, vmin(bound, zero), -residual, never)
            if side != 0:
                rise = pick_greater(bound * splat(<real> side), zero, rise, never)
                fall = pick_greater(bound * splat(<real> side), zero, fall, never)
            enter(&rising, i, rise, splat(<real> first))
            enter(&falling, i, fall, splat(<real> first))
        first += rising.count


cdef ScanKernels table = ScanKernels(step, choose_faller, add_rows, fill_buckets)
register_table(SCANS32 if REAL_BYTES == 4 else SCANS, &table)
