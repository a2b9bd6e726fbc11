from libc.math cimport copysign

from ...kernels.polynomial cimport Points, polynomial_kernels
from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles
from ...runtime.status cimport NO_MEMORY, OK, has_result
from ...solvers.descent cimport descend_hinge, scale_losses
from .model cimport Basis, clear_coefficients, list_terms, tabulate
from .nodes cimport Mapping, repeat_nodes, unit_mapping, unmap
from .sample cimport take_pilot
from .search cimport AUTO, Search, find_side, set_up_search


cdef Status compare_sides(
    const Sample* sample, double margin, Polynomial* polynomial, int* above, bint* is_clear,
    Control* control,
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Search search
    search.margin, search.above = margin, AUTO
    cdef Status status = set_up_search(&search, sample, polynomial, &arena, control)
    if status == OK:
        status = find_side(&search, is_clear)
        above[0] = search.best.side > 0
    close_arena(&arena)
    return OK if has_result(status) else status


cdef Status pick_upper_class(
    const Sample* sample, double margin, Polynomial* polynomial, int* above, Control* control
) noexcept nogil:
    """A pilot of rows settles it where it is nowhere near a tie."""
    cdef Arena arena = new_arena()
    cdef Sample pilot
    cdef Status status = OK
    cdef bint is_clear = False
    if take_pilot(sample, &pilot, &arena, control):
        status = compare_sides(&pilot, margin, polynomial, above, &is_clear, control)
    close_arena(&arena)
    if status != OK or is_clear:
        return status
    return compare_sides(sample, margin, polynomial, above, NULL, control)


cdef Points map_points(
    const Sample* sample, const Polynomial* polynomial, Mapping y, double margin, int above,
    Arena* arena,
) noexcept nogil:
    """The rows in [0, 1], with each y moved by the margin so that none is left."""
    cdef Basis basis = list_terms(polynomial, arena)
    cdef Py_ssize_t stride = sample.stride, row
    cdef Points points = Points(sample.rows, polynomial.terms, stride, NULL, NULL, NULL)
    if sample.columns == 1 and basis.count > 1:
        basis.count, points.stride = 2, 0
    points.y = take_doubles(arena, stride)
    points.z = take_doubles(arena, stride * basis.count)
    if arena.failed:
        return points
    for row in range(stride):
        points.z[row] = 1
    points.x = points.z + stride
    tabulate(&basis, sample.x, stride, NULL, stride, points.z)
    polynomial_kernels().multiply(points.z, sample.y, y.node, y.scale, stride, points.y)
    for row in range(stride):
        points.z[row] = (2 * above - 1) * sample.weights[row]
        points.y[row] -= copysign(margin * y.scale, points.z[row])
    return points


cdef Status descend(
    const Sample* sample, double margin, int above, Descent* descent, Polynomial* polynomial,
    Control* control,
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Mapping y = unit_mapping(sample, sample.columns)
    repeat_nodes(sample, polynomial)
    clear_coefficients(polynomial)
    cdef Points points = map_points(sample, polynomial, y, margin, above, &arena)
    cdef Status status = NO_MEMORY
    if not arena.failed:
        status = descend_hinge(&points, sample.total_weight, descent, polynomial.coef, control)
    close_arena(&arena)
    if status == OK:
        unmap(polynomial, y)
        scale_losses(descent, 1 / y.scale)
    return status
