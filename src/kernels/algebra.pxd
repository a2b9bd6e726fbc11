# Dense float64 algebra. A Strip is `count` vectors that start `stride` items apart.

from .dispatch cimport ALGEBRA, table_of


cdef struct Strip:
    const double* values
    Py_ssize_t count
    Py_ssize_t stride


cdef struct Algebra:
    double (*dot)(const double* a, const double* b, Py_ssize_t length) noexcept nogil

    # target += scale · source
    void (*add_scaled)(
        double* target, double scale, const double* source, Py_ssize_t length
    ) noexcept nogil

    # target += scale · Σ_j weights[j] · vectors_j
    void (*add_combination)(
        double* target, double scale, const double* weights, Strip vectors, Py_ssize_t length
    ) noexcept nogil

    # target[i * stride + j] += scale · left_i·right_j
    void (*add_products)(
        double* target, Py_ssize_t stride, double scale, Strip left, Strip right, Py_ssize_t length
    ) noexcept nogil

    # Copies `count` rows of `length` items, so that item j of row i is target[j * stride + i].
    void (*transpose)(
        double* target, Py_ssize_t stride, const double** rows, Py_ssize_t count, Py_ssize_t length
    ) noexcept nogil

    # values = (values − centre) · factors
    void (*shift_and_scale)(
        double* values, double centre, const double* factors, Py_ssize_t length
    ) noexcept nogil

    # (a, b) becomes (cosine·a + sine·b, cosine·b − sine·a).
    void (*rotate)(
        double* a, double* b, double cosine, double sine, Py_ssize_t length
    ) noexcept nogil


cdef inline const Algebra* algebra() noexcept nogil:
    return <const Algebra*> table_of(ALGEBRA)
