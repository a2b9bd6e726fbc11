"""Maximises rᵀd − ½ dᵀKd over moves d of the free variables that keep their sums and bounds.

With K = LLᵀ and y = L⁻¹r, the Newton step under constraints aᵀd = 0 is L⁻ᵀ times the part of y that
is orthogonal to every L⁻¹a. A variable that reaches a bound adds one more constraint, so one
factorisation serves the whole path. Pairwise steps crawl along the flat directions of a kernel at
large C; this crosses them at once.
"""

from libc.math cimport sqrt
from libc.string cimport memcpy, memset

from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles, take_zeroed
from ...runtime.control cimport should_stop
from ...runtime.status cimport CANCELLED, DEGENERATE, NO_MEMORY, OK
from ..linalg cimport add_scaled, cholesky, dot, solve_lower, solve_upper


cdef struct Path:
    FreeSet* free
    double* normals  # orthonormal, one for each constraint
    Py_ssize_t constraints
    double* direction
    char* held


cdef void constrain(Path* path, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    """Holds the sum of these variables from now on."""
    cdef Py_ssize_t size = path.free.size, k
    cdef double* normal = path.normals + path.constraints * size
    cdef const double* earlier
    memset(normal, 0, size * sizeof(double))
    for k in range(first, stop):
        normal[k] = 1
    solve_lower(path.free.curvature + first * (size + 1), size - first, size, normal + first)
    for k in range(path.constraints):
        earlier = path.normals + k * size
        add_scaled(normal, -dot(normal, earlier, size), earlier, size)
    cdef double length = sqrt(dot(normal, normal, size))
    if length > 0:
        for k in range(size):
            normal[k] *= 1 / length
        add_scaled(path.free.residual, -dot(path.free.residual, normal, size), normal, size)
        path.constraints += 1


cdef void keep_sum(Path* path, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    """Takes out what rounding has let into the direction."""
    cdef double total = 0, moving = 0
    cdef Py_ssize_t k
    for k in range(first, stop):
        total += 0 if path.held[k] else path.direction[k]
        moving += not path.held[k]
    for k in range(first, stop):
        path.direction[k] = 0 if path.held[k] else path.direction[k] - total / moving


cdef Py_ssize_t step_to_bound(Path* path) noexcept nogil:
    """Returns the variable that stopped the step, or −1 after a whole one."""
    cdef FreeSet* free = path.free
    cdef double* direction = path.direction
    cdef Py_ssize_t blocking = -1, k
    cdef double length = 1, end, last = 0
    memcpy(direction, free.residual, free.size * sizeof(double))
    solve_upper(free.curvature, free.size, free.size, direction)
    keep_sum(path, 0, free.first_group)
    keep_sum(path, free.first_group, free.size)
    for k in range(free.size):
        end = free.bound[k] if direction[k] * free.bound[k] > 0 else 0
        if direction[k] != 0 and (end - free.beta[k]) / direction[k] < length:
            length, blocking, last = max((end - free.beta[k]) / direction[k], 0.0), k, end
    for k in range(free.size):
        free.beta[k] = min(free.beta[k] + length * direction[k], max(free.bound[k], 0.0))
        free.beta[k] = max(free.beta[k], min(free.bound[k], 0.0))
        free.residual[k] *= 1 - length
    if blocking >= 0:
        free.beta[blocking], path.held[blocking] = last, True
    return blocking


cdef Status follow(Path* path, Control* control) noexcept nogil:
    cdef FreeSet* free = path.free
    cdef Py_ssize_t rank = cholesky(free.curvature, free.size, free.size, 0, control), blocking
    if rank < free.size:
        return CANCELLED if rank < 0 else DEGENERATE
    solve_lower(free.curvature, free.size, free.size, free.residual)
    constrain(path, 0, free.first_group)
    constrain(path, free.first_group, free.size)
    while path.constraints < free.size:
        blocking = step_to_bound(path)
        if blocking < 0:
            break
        if should_stop(control):
            return CANCELLED
        constrain(path, blocking, blocking + 1)
    return OK


cdef Status newton_steps(FreeSet* free, Control* control) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Path path = Path(
        free,
        take_doubles(&arena, (free.size + 1) * free.size),
        0,
        take_doubles(&arena, free.size),
        <char*> take_zeroed(&arena, free.size, 1),
    )
    cdef Status status = NO_MEMORY if arena.failed else follow(&path, control)
    close_arena(&arena)
    return status
