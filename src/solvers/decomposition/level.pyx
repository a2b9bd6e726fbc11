from libc.string cimport memset

from ...kernels.scans cimport SCAN_UNIT
from ...kernels.tiles cimport round_up
from ...runtime.arena cimport take_doubles, take_indices


cdef Level new_level(Py_ssize_t capacity, Arena* arena) noexcept nogil:
    cdef Py_ssize_t padded = round_up(capacity, SCAN_UNIT)
    cdef Py_ssize_t* indices = take_indices(arena, 3 * padded)
    cdef double* doubles = take_doubles(arena, 5 * padded)
    cdef Level level
    memset(&level, 0, sizeof(level))
    if arena.failed:
        return level
    level.size = capacity
    level.row, level.place, level.origin = indices, indices + padded, indices + 2 * padded
    level.bound, level.beta, level.residual = doubles, doubles + padded, doubles + 2 * padded
    level.slack, level.before = doubles + 3 * padded, doubles + 4 * padded
    for capacity in range(level.size, padded):
        level.bound[capacity] = level.beta[capacity] = level.residual[capacity] = 0
    return level


cdef void copy_down(const Level* parent, Level* child) noexcept nogil:
    cdef Py_ssize_t i, at
    child.drift = parent.drift
    for i in range(child.size):
        at = child.origin[i]
        child.row[i], child.place[i] = parent.row[at], parent.place[at]
        child.bound[i], child.slack[i] = parent.bound[at], parent.slack[at]
        child.beta[i] = child.before[i] = parent.beta[at]
        child.residual[i] = parent.residual[at]


cdef void copy_up(const Level* child, Level* parent) noexcept nogil:
    cdef Py_ssize_t i, at
    for i in range(child.size):
        at = child.origin[i]
        parent.beta[at], parent.residual[at] = child.beta[i], child.residual[i]
        parent.slack[at] = child.slack[i] + (child.drift - parent.drift)
