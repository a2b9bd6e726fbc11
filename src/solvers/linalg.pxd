# Small dense algebra in float64. Matrices are stored by rows, `stride` items apart.

from ..runtime.control cimport Control


cdef double dot(const double* a, const double* b, Py_ssize_t count) noexcept nogil

# target += scale · source
cdef void add_scaled(
    double* target, double scale, const double* source, Py_ssize_t count
) noexcept nogil

# Overwrites the lower triangle of a symmetric semidefinite A with L, where A = LLᵀ. The upper
# triangle is neither read nor kept. A pivot that is not above `floor` times its diagonal item marks
# a row that depends on earlier ones: its column of L is zero, and solves give its unknown as 0.
# Returns the rank, or -1 if cancelled.
cdef Py_ssize_t cholesky(
    double* A, Py_ssize_t size, Py_ssize_t stride, double floor, Control* control
) noexcept nogil

# Each overwrites x, with L⁻¹x, L⁻ᵀx and (LLᵀ)⁻¹x.
cdef void solve_lower(const double* L, Py_ssize_t size, Py_ssize_t stride, double* x) noexcept nogil
cdef void solve_upper(const double* L, Py_ssize_t size, Py_ssize_t stride, double* x) noexcept nogil
cdef void solve_cholesky(
    const double* L, Py_ssize_t size, Py_ssize_t stride, double* x
) noexcept nogil
