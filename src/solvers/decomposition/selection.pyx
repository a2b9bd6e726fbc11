from libc.math cimport INFINITY
from libc.string cimport memset

from ...kernels.scans cimport SCAN_UNIT, scan_kernels
from ...kernels.tiles cimport round_up
from ...runtime.arena cimport take_doubles, take_zeroed
from ..dual cimport can_fall, can_rise
from .level cimport copy_down, new_level


cdef enum:
    SAMPLE = 256

# Each of these was measured, and its optimum is broad.
cdef double KEPT_SHARE = 0.6  # of a working set, for the last one's free variables
cdef double BAND = 0.2  # of the violation, around the bias, in which variables are unsettled
cdef double SHRINK_BELOW = 0.65  # the share of unsettled variables


cdef Selection new_selection(
    Level* level, bint split, Py_ssize_t wanted, Py_ssize_t most, Arena* arena
) noexcept nogil:
    cdef Py_ssize_t span = round_up(most // 2, SCAN_UNIT), k
    cdef double* room = take_doubles(arena, 8 * span)
    cdef Selection out
    memset(&out, 0, sizeof(out))
    out.level, out.split, out.wanted = level, split, wanted
    out.working = new_level(most, arena)
    out.working.size = 0
    out.chosen = <char*> take_zeroed(arena, level.size, 1)
    for k in range(0 if arena.failed else 4):
        out.buckets[k // 2][k % 2] = Buckets(0, room + 2 * k * span, room + (2 * k + 1) * span)
    return out


cdef double largest(const Buckets* buckets) noexcept nogil:
    cdef double most = -INFINITY
    cdef Py_ssize_t k
    for k in range(buckets.count):
        most = max(most, (<double*> buckets.best)[k])
    return most


cdef void keep_free(Selection* selection) noexcept nogil:
    """Keeps the newest free variables of the last working set, which damps zigzags between sets."""
    cdef const Level* level = selection.level
    cdef Level* working = &selection.working
    cdef Py_ssize_t count = 0, k, i
    for k in range(working.size):
        i = working.origin[count] = working.origin[k]
        count += level.beta[i] != 0 and level.beta[i] != level.bound[i]
    working.size = min(count, <Py_ssize_t> (selection.wanted * KEPT_SHARE))
    for k in range(working.size):
        working.origin[k] = working.origin[count - working.size + k]


cdef void survey(Selection* selection) noexcept nogil:
    cdef const Level* level = selection.level
    cdef int groups = 1 + selection.split, group
    cdef Buckets* sides
    keep_free(selection)
    cdef Py_ssize_t places = (selection.wanted - selection.working.size) // (2 * groups)
    selection.violation = 0
    for group in range(groups):
        sides = &selection.buckets[group][0]
        sides[0].count = sides[1].count = max(places // 8 * 8, 8)
        scan_kernels(False).fill_buckets(
            level.residual,
            level.beta,
            level.bound,
            level.size,
            1 - 2 * group if selection.split else 0,
            sides,
        )
        selection.highest[group], selection.lowest[group] = largest(sides), -largest(sides + 1)
        selection.violation = max(
            selection.violation, selection.highest[group] - selection.lowest[group]
        )


cdef void fill_working_set(Selection* selection) noexcept nogil:
    cdef Level* working = &selection.working
    cdef char* chosen = selection.chosen
    cdef const Buckets* buckets
    cdef Py_ssize_t k, i
    cdef double least
    cdef int group, side
    for k in range(working.size):
        chosen[working.origin[k]] = True
    for k in range(selection.buckets[0][0].count):
        for group in range(1 + selection.split):
            for side in range(2):
                buckets = &selection.buckets[group][side]
                least = -selection.highest[group] if side else selection.lowest[group]
                i = <Py_ssize_t> (<double*> buckets.where)[k] + k
                if (<double*> buckets.best)[k] > least and not chosen[i]:
                    chosen[i], working.origin[working.size] = True, i
                    working.size += 1
    for k in range(working.size):
        chosen[working.origin[k]] = False
    copy_down(selection.level, working)


cdef struct Band:
    bint split
    double rise_above[2]
    double fall_below[2]


cdef inline bint is_unsettled(const Level* level, const Band* band, Py_ssize_t i) noexcept nogil:
    cdef int group = band.split and level.bound[i] < 0
    return (
        can_rise(level.beta[i], level.bound[i]) & (level.residual[i] > band.rise_above[group])
    ) | (can_fall(level.beta[i], level.bound[i]) & (level.residual[i] < band.fall_below[group]))


cdef Band find_band(const Selection* selection) noexcept nogil:
    """A variable at a bound is settled if it is well clear of the bias, on its own side."""
    cdef const Level* level = selection.level
    cdef double total, count
    cdef Band band
    cdef Py_ssize_t k, i
    cdef int group
    memset(&band, 0, sizeof(band))
    band.split = selection.split
    for group in range(1 + selection.split):
        total, count = 0.5 * (selection.highest[group] + selection.lowest[group]), 1
        for k in range(selection.working.size):
            i = selection.working.origin[k]
            if not selection.split or (level.bound[i] < 0) == group:
                total, count = total + level.residual[i], count + 1
        band.rise_above[group] = total / count - BAND * selection.violation
        band.fall_below[group] = total / count + BAND * selection.violation
    return band


cdef bint split_settled(
    Selection* selection, Level* active, Level* settled, Arena* arena
) noexcept nogil:
    cdef const Level* level = selection.level
    cdef Band band = find_band(selection)
    cdef Py_ssize_t count = 0, i
    cdef Level* side
    for i in range(SAMPLE):
        count += is_unsettled(level, &band, i * level.size // SAMPLE)
    if count > SHRINK_BELOW * SAMPLE:
        return False
    count = 0
    for i in range(level.size):
        selection.chosen[i] = is_unsettled(level, &band, i)
        count += selection.chosen[i]
    active[0], settled[0] = new_level(count, arena), new_level(level.size - count, arena)
    active.size = settled.size = 0
    for i in range(0 if arena.failed else level.size):
        side = active if selection.chosen[i] else settled
        side.origin[side.size] = i
        side.size += 1
    memset(selection.chosen, 0, level.size)
    return not arena.failed and 2 <= count <= 0.9 * level.size  # the sample may have misled
