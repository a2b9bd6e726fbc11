# A polynomial in Newton's form. The term with powers p is
#
#     Π_c Π_{k < p[c]} (x[c] − nodes[c, k]) · scales[c, k]
#
# and the terms go by total degree, then as in x₀², x₀x₁, x₁². With its nodes among the data, this
# form stays accurate where plain powers cancel: far from the origin, or on skewed columns.

from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status


cdef enum:
    MAX_DEGREE = 50
    MAX_TERMS = 2000
    LARGEST_BLOCK = 256


# The arrays are the caller's.
cdef struct Polynomial:
    Py_ssize_t columns
    Py_ssize_t degree
    Py_ssize_t terms
    double* nodes  # columns × degree
    double* scales
    double* coef
    double* remainders  # what rounding took from each coefficient, where that is known


# Each term but the constant is an earlier one, its parent, times one factor.
cdef struct Term:
    Py_ssize_t index  # in the polynomial
    Py_ssize_t parent  # in the basis
    Py_ssize_t column
    double node
    double scale


# All of a polynomial's terms, or some of them along with their parents.
cdef struct Basis:
    Py_ssize_t count
    Term* terms


# -1 past MAX_DEGREE or MAX_TERMS.
cdef Py_ssize_t count_terms(Py_ssize_t columns, Py_ssize_t degree) noexcept nogil

# Room for a polynomial of the same sizes.
cdef Polynomial new_polynomial(const Polynomial* like, Arena* arena) noexcept nogil
cdef void copy_polynomial(const Polynomial* source, Polynomial* target) noexcept nogil
cdef void clear_coefficients(Polynomial* polynomial) noexcept nogil

cdef Basis list_terms(const Polynomial* polynomial, Arena* arena) noexcept nogil

# How many rows to tabulate at once, so that `width` columns of them stay in cache.
cdef inline Py_ssize_t block_rows(Py_ssize_t width) noexcept nogil:
    return LARGEST_BLOCK if width <= 16 else 128 if width <= 512 else 64

# `block` has a column of `count` items, a whole number of GROUPs, for each term. Given the first
# column, fills the others with it times their terms. The columns of x lie `stride` apart. If `rows`
# is not NULL, it lists the rows to read from them, at most LARGEST_BLOCK.
cdef void tabulate(
    const Basis* basis, const double* x, Py_ssize_t stride, const Py_ssize_t* rows,
    Py_ssize_t count, double* block,
) noexcept nogil

# Writes f(x) for each row of a dense table, or y − f(x) if the table has one more column, y.
cdef Status evaluate(
    const Polynomial* polynomial, const Matrix* table, double* out, Control* control
) noexcept nogil

# Writes the coefficients of the plain powers of x − origin. A NULL origin is zero.
cdef Status expand(const Polynomial* polynomial, const double* origin, double* out) noexcept nogil
