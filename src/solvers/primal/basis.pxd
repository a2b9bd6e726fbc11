# Linearly independent rows A, kept factored as A = LQ with L triangular and Q's rows orthonormal.
# Unlike a factor of AAᵀ, this does not square the condition of badly scaled columns.

from ...runtime.arena cimport Arena


cdef struct Basis:
    Py_ssize_t count
    Py_ssize_t capacity  # also the stride of L
    Py_ssize_t columns
    double* scales  # each column's largest item so far, against which remainders are judged
    double* L
    double* Q
    double* coordinates  # in Q, of the row last offered
    double* spare


cdef Basis new_basis(Py_ssize_t capacity, Py_ssize_t columns, Arena* arena) noexcept nogil

# Appends the row and returns true, unless it depends on the rows there are.
cdef bint offer_row(Basis* basis, const double* row) noexcept nogil

cdef void remove_row(Basis* basis, Py_ssize_t place) noexcept nogil

# out += scale · Qx, and out += scale · Qᵀx.
cdef void add_projection(
    const Basis* basis, double* out, double scale, const double* x
) noexcept nogil
cdef void add_expansion(
    const Basis* basis, double* out, double scale, const double* x
) noexcept nogil
