# Polynomials over many points. Coefficients go lowest power first.

from libc.stdint cimport uint16_t

from .dispatch cimport POLYNOMIAL, table_of


cdef enum:
    GROUP = 16  # a whole number of vectors at any width


# Points (x, y) with signs z, under a function f that is a sum of `terms` terms.
cdef struct Points:
    Py_ssize_t count
    Py_ssize_t terms
    # With stride 0 the terms are the powers of x. Otherwise they are 1, and then the values in
    # terms − 1 arrays that start at x and lie `stride` apart.
    Py_ssize_t stride
    double* x
    double* y
    double* z


cdef struct PolynomialKernels:
    Py_ssize_t lanes

    # `out` may be x itself.
    void (*horner)(
        const double* coef, Py_ssize_t terms, const double* x, Py_ssize_t count, double* out
    ) noexcept nogil

    # Over the points where v = margin + z (f − y) > 0: Σ z · term for each term, and last Σ v.
    void (*hinge_sums)(
        const Points* points, const double* coef, double margin, double* sums
    ) noexcept nogil

    # The same with no margin, but the points where |f − y| ≤ radius are listed in `near` instead.
    # Returns how many they are. `near` has room for the points' count, rounded up to a GROUP.
    Py_ssize_t (*sift)(
        const Points* points, const double* coef, double radius, double* sums, uint16_t* near
    ) noexcept nogil

    # Whether every x and y is finite and every z is ±1.
    bint (*well_formed)(const Points* points) noexcept nogil

    # In the rest, `count` is a multiple of GROUP, and `out` may be one of the inputs.

    # out = coef[0] + (x − nodes[0]) · scales[0] · (coef[1] + (x − nodes[1]) · scales[1] · (...))
    void (*newton)(
        const double* coef, const double* nodes, const double* scales, Py_ssize_t degree,
        const double* x, Py_ssize_t count, double* out,
    ) noexcept nogil

    # out = factor · (x − node) · scale
    void (*multiply)(
        const double* factor, const double* x, double node, double scale, Py_ssize_t count,
        double* out,
    ) noexcept nogil

    # out = Σ_j coef[j] · column j, where the columns follow one another.
    void (*combine)(
        const double* coef, Py_ssize_t terms, const double* columns, Py_ssize_t count, double* out
    ) noexcept nogil

    # Widens [low, high] to hold the values.
    void (*widen)(const double* values, Py_ssize_t count, double* low, double* high) noexcept nogil


cdef inline const PolynomialKernels* polynomial_kernels() noexcept nogil:
    return <const PolynomialKernels*> table_of(POLYNOMIAL)


cdef inline Py_ssize_t whole_groups(Py_ssize_t count) noexcept nogil:
    return (count + GROUP - 1) // GROUP * GROUP


cdef inline Points some_points(
    const Points* points, Py_ssize_t first, Py_ssize_t most
) noexcept nogil:
    return Points(
        min(most, points.count - first), points.terms, points.stride,
        points.x + first, points.y + first, points.z + first,
    )
