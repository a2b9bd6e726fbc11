from libc.math cimport fabs, sqrt
from libc.string cimport memcpy, memset

from ...kernels.algebra cimport Strip, algebra
from ...runtime.arena cimport take_doubles, take_zeroed
from ..linalg cimport dot

cdef double NEGLIGIBLE = 1e-11  # of a column's scale


cdef Basis new_basis(Py_ssize_t capacity, Py_ssize_t columns, Arena* arena) noexcept nogil:
    return Basis(
        0,
        capacity,
        columns,
        <double*> take_zeroed(arena, columns, sizeof(double)),
        take_doubles(arena, capacity * capacity),
        take_doubles(arena, capacity * columns),
        take_doubles(arena, capacity),
        take_doubles(arena, capacity),
    )


cdef void add_projection(
    const Basis* basis, double* out, double scale, const double* x
) noexcept nogil:
    cdef Strip rows = Strip(basis.Q, basis.count, basis.columns)
    algebra().add_products(out, 1, scale, rows, Strip(x, 1, 0), basis.columns)


cdef void add_expansion(
    const Basis* basis, double* out, double scale, const double* x
) noexcept nogil:
    cdef Strip rows = Strip(basis.Q, basis.count, basis.columns)
    algebra().add_combination(out, scale, x, rows, basis.columns)


cdef bint is_negligible(const Basis* basis, const double* rest) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(basis.columns):
        if fabs(rest[j]) > NEGLIGIBLE * basis.scales[j]:
            return False
    return True


cdef bint offer_row(Basis* basis, const double* row) noexcept nogil:
    cdef Py_ssize_t j, count = basis.count, columns = basis.columns
    cdef double* rest = basis.Q + count * columns
    cdef double length
    memset(basis.coordinates, 0, count * sizeof(double))
    add_projection(basis, basis.coordinates, 1, row)
    if count == basis.capacity:
        return False
    for j in range(columns):
        rest[j], basis.scales[j] = row[j], max(basis.scales[j], fabs(row[j]))
    add_expansion(basis, rest, -1, basis.coordinates)
    # A second pass removes what rounding left of the first.
    memset(basis.spare, 0, count * sizeof(double))
    add_projection(basis, basis.spare, 1, rest)
    add_expansion(basis, rest, -1, basis.spare)
    algebra().add_scaled(basis.coordinates, 1, basis.spare, count)
    length = sqrt(dot(rest, rest, columns))
    if length == 0 or is_negligible(basis, rest):
        return False
    for j in range(columns):
        rest[j] /= length
    basis.coordinates[count] = length
    memcpy(basis.L + count * basis.capacity, basis.coordinates, (count + 1) * sizeof(double))
    basis.count += 1
    return True


cdef void remove_row(Basis* basis, Py_ssize_t place) noexcept nogil:
    """Later rows move up, and rotations clear the items that then lie above the diagonal."""
    cdef Py_ssize_t i, k, stride = basis.capacity, columns = basis.columns
    cdef double length, cosine, sine
    cdef double* pair
    cdef double* upper
    basis.count -= 1
    for k in range(place, basis.count):
        memcpy(basis.L + k * stride, basis.L + (k + 1) * stride, (k + 2) * sizeof(double))
    for k in range(place, basis.count):
        pair = basis.L + k * stride + k
        length = sqrt(pair[0] * pair[0] + pair[1] * pair[1])
        cosine, sine = pair[0] / length, pair[1] / length
        for i in range(k, basis.count):
            pair = basis.L + i * stride + k
            pair[0], pair[1] = cosine * pair[0] + sine * pair[1], cosine * pair[1] - sine * pair[0]
        upper = basis.Q + k * columns
        algebra().rotate(upper, upper + columns, cosine, sine, columns)
