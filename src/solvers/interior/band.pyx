from libc.math cimport copysign, fabs
from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from ...kernels.interior cimport interior
from ...runtime.arena cimport close_arena, new_arena, take, take_doubles, take_indices, take_zeroed
from ...runtime.status cimport CANCELLED, DIVERGED, NO_MEMORY, OK
from ..hinge_sum cimport PANEL
from ..linalg cimport dot
from .sweep cimport (
    BINS,
    MAXIMA,
    Panel,
    Rows,
    add_weighted_rows,
    bin_of,
    find_shortfalls,
    start_of_bin,
    store_rows,
    sweep,
)


# Totals over wrong rows: Σ c, Σ c·r, and from WRONG_ROWS on, Σ c·a.
cdef enum:
    WRONG_COST = MAXIMA
    WRONG_CONSTANT
    WRONG_ROWS

cdef float NEAREST = 1e-30
cdef float FARTHEST = 1e30


cdef struct Check:
    const Band* band
    const double* w
    const Py_ssize_t* suspects
    char* crossed


cdef void total_wrong_rows(
    const Band* band, const Panel* panel, float* distances, double* charged, double* totals
) noexcept nogil:
    find_shortfalls(panel, band.guess, panel.scratch)
    totals[WRONG_COST] += interior().survey(
        panel.columns, band.metric, panel.scratch, panel.cost, distances, charged, panel.length
    )
    totals[WRONG_CONSTANT] += dot(charged, panel.threshold, panel.length)
    add_weighted_rows(totals + WRONG_ROWS, panel, charged, 1)


cdef void visit_to_survey(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef const Band* band = <const Band*> context
    cdef double* charged = panel.scratch + PANEL
    total_wrong_rows(band, panel, band.distance + panel.first, charged, totals)
    if band.multipliers != NULL:
        memcpy(band.multipliers + panel.first, charged, panel.count * sizeof(double))


cdef void visit_to_total(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef float unused[PANEL]
    total_wrong_rows(<const Band*> context, panel, unused, panel.scratch + PANEL, totals)


cdef Status survey_rows(
    Band* band,
    const Sweeper* sweeper,
    const Part* whole,
    const double* guess,
    double* multipliers,
    Arena* arena,
) noexcept nogil:
    cdef Py_ssize_t j, columns = sweeper.problem.columns
    band.sweeper, band.whole, band.multipliers, band.pulled = sweeper, whole, multipliers, 0
    band.guess = take_doubles(arena, columns)
    band.metric = take_doubles(arena, columns)
    band.slope = take_doubles(arena, WRONG_ROWS + columns)
    band.wrong = take_doubles(arena, WRONG_ROWS + columns)
    band.distance = <float*> take(arena, whole.rows.count + PANEL, sizeof(float))
    band.census = <Py_ssize_t*> take_zeroed(arena, 2 * BINS, sizeof(Py_ssize_t))
    if arena.failed:
        return NO_MEMORY
    for j in range(columns):
        band.guess[j] = guess[j]
        band.metric[j] = 1 / whole.squares[j] if whole.squares[j] > 1e-200 else 1e200
    if not sweep(
        sweeper, &whole.rows, visit_to_survey, band, 4 + columns, band.wrong, WRONG_ROWS + columns
    ):
        return CANCELLED
    for j in range(whole.rows.count):
        band.census[bin_of(band.distance[j])] += 1
    return OK


cdef float find_edge(const Py_ssize_t* census, double wanted, Py_ssize_t* size) noexcept nogil:
    cdef Py_ssize_t found = 0
    cdef uint32_t index = bin_of(NEAREST)
    while index < bin_of(FARTHEST):
        found += census[index]
        index += 1
        if found >= wanted:
            break
    size[0] += found
    return start_of_bin(index)


cdef Py_ssize_t set_width(Band* band, double wanted) noexcept nogil:
    cdef Py_ssize_t size = band.pulled
    band.wrong_edge = find_edge(band.census, wanted, &size)
    band.right_edge = -find_edge(band.census + BINS, wanted, &size)
    return size


cdef Status gather_band(Band* band, Py_ssize_t size, Arena* arena) noexcept nogil:
    cdef Py_ssize_t* index = take_indices(arena, size + 1)
    cdef Py_ssize_t j, count = 0, columns = band.sweeper.problem.columns
    cdef float low = band.right_edge, high = band.wrong_edge
    cdef const float* distance = band.distance
    cdef double* inside = band.slope
    if arena.failed:
        return NO_MEMORY
    for j in range(band.whole.rows.count):
        index[count] = j
        count += (distance[j] > low) & (distance[j] < high)
    band.part = band.whole[0]
    band.part.rows = Rows(index, count, NULL)
    if not store_rows(band.sweeper, &band.part.rows, arena):
        return CANCELLED
    if not sweep(
        band.sweeper, &band.part.rows, visit_to_total, band, columns, inside, WRONG_ROWS + columns
    ):
        return CANCELLED
    # Were the outside rows lost in the band's rounding, their sum would be noise.
    cdef bint none_outside = True
    for j in range(bin_of(high), BINS):
        none_outside &= band.census[j] == 0
    if none_outside:
        return OK
    if band.wrong[WRONG_COST] - inside[WRONG_COST] < 1e-5 * inside[WRONG_COST]:
        return DIVERGED
    band.part.constant += band.wrong[WRONG_CONSTANT] - inside[WRONG_CONSTANT]
    for j in range(columns):
        band.slope[j] = band.whole.slope[j] - (band.wrong[WRONG_ROWS + j] - inside[WRONG_ROWS + j])
    band.part.slope = band.slope
    return OK


cdef void visit_to_check(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef const Check* check = <const Check*> context
    cdef Py_ssize_t i
    find_shortfalls(panel, check.w, panel.scratch)
    for i in range(panel.count):
        if check.band.distance[check.suspects[panel.first + i]] * panel.scratch[i] < 0:
            check.crossed[panel.first + i] = True
            totals[MAXIMA] += 1
            totals[MAXIMA + 1] += panel.cost[i] * fabs(panel.scratch[i])


cdef Py_ssize_t list_suspects(
    const Band* band, const double* w, Py_ssize_t stride, Py_ssize_t* out
) noexcept nogil:
    """A row cannot cross its hinge if w has moved less than its distance from it."""
    cdef const float* distance = band.distance
    cdef float low = band.right_edge, high = band.wrong_edge, reach
    cdef Py_ssize_t j, k, count = 0
    cdef double moved = 0
    for j in range(band.sweeper.problem.columns):
        moved += (w[j] - band.guess[j]) * (w[j] - band.guess[j]) / band.metric[j]
    reach = <float> min(1.001 * moved, 2.0 * FARTHEST)
    if reach < min(high, -low):
        return 0
    for k in range((band.whole.rows.count + stride - 1) // stride):
        out[count] = j = k * stride
        count += ((distance[j] <= low) | (distance[j] >= high)) & (fabs(distance[j]) <= reach)
    return count


cdef Status check_outside(
    Band* band, const double* w, Py_ssize_t stride, Crossings* out
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Py_ssize_t* suspects = take_indices(&arena, band.whole.rows.count + 1)
    cdef Py_ssize_t i, count = 0 if arena.failed else list_suspects(band, w, stride, suspects)
    cdef Check check = Check(band, w, suspects, <char*> take_zeroed(&arena, count, 1))
    cdef Rows rows = Rows(suspects, count, NULL)
    cdef double totals[MAXIMA + 2]
    cdef Status status = OK
    if arena.failed:
        status = NO_MEMORY
    elif not sweep(band.sweeper, &rows, visit_to_check, &check, 4, totals, MAXIMA + 2):
        status = CANCELLED
    else:
        out[0] = Crossings(stride * totals[MAXIMA], stride * totals[MAXIMA + 1])
        for i in range(count if stride == 1 and 0 < out.rows <= band.part.rows.count else 0):
            if check.crossed[i]:
                band.distance[suspects[i]] = <float> copysign(NEAREST, band.distance[suspects[i]])
                band.pulled += 1
    close_arena(&arena)
    return status
