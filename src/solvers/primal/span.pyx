"""w lies in the span of the rows, so their coordinates in an orthonormal basis of it are features
too, of the same kernel, and there are no more of them than rows."""

from libc.math cimport isfinite
from libc.string cimport memcpy, memset

from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles, take_indices, take_zeroed
from ...runtime.control cimport should_stop
from ...runtime.matrix cimport Matrix, dense_matrix
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK, OVERFLOWED, has_result
from ..hinge_sum cimport PANEL
from ..linalg cimport dot
from .basis cimport Basis, add_expansion, new_basis, offer_row
from .feature_map cimport fill_columns
from .primal cimport solve_primal


cdef Status find_coordinates(
    const Features* features, Basis* basis, double* out, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef double* panel = take_doubles(&arena, features.count * PANEL)
    cdef double* row = take_doubles(&arena, features.count)
    cdef Status status = NO_MEMORY if arena.failed else OK
    cdef Py_ssize_t j, i = 0
    while status == OK and i < basis.capacity:
        features.fill(features.context, features.row + i, 1, panel)
        for j in range(features.count):
            row[j] = panel[j * PANEL]
        offer_row(basis, row)
        memcpy(out + i * basis.capacity, basis.coordinates, basis.count * sizeof(double))
        if not isfinite(dot(row, row, features.count)):
            status = OVERFLOWED
        if should_stop(control):
            status = CANCELLED
        i += 1
    close_arena(&arena)
    return status


cdef Status solve_in_span(
    const Features* features,
    Dual* dual,
    const Limits* limits,
    double* w,
    Certificate* out,
    Control* control,
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Py_ssize_t i, size = dual.size
    cdef Basis basis = new_basis(size, features.count, &arena)
    cdef double* coordinates = <double*> take_zeroed(&arena, size * size, sizeof(double))
    cdef double* short_w = take_doubles(&arena, size)
    cdef Py_ssize_t* rows = take_indices(&arena, size)
    cdef Matrix table = dense_matrix(coordinates, size, size)
    cdef Features fewer = Features(0, fill_columns, &table, rows)
    cdef Status status = NO_MEMORY
    if not arena.failed:
        status = find_coordinates(features, &basis, coordinates, control)
    if status == OK:
        for i in range(size):
            rows[i] = i
        fewer.count = table.columns = basis.count
        status = solve_primal(&fewer, dual, limits, short_w if w else NULL, out, control)
    if has_result(status) and w != NULL:
        memset(w, 0, features.count * sizeof(double))
        add_expansion(&basis, w, 1, short_w)
    close_arena(&arena)
    return status
