from ...kernels.function cimport LINEAR, POLY, RBF
from ...runtime.status cimport OK
from ...solvers.points cimport centre_points, diagonal_value, make_ready, new_points
from .svm_types cimport ONE_CLASS


cdef enum:
    SAMPLE = 64


cdef bint float32_keeps_the_data(const Points* points) noexcept nogil:
    """Judged on a sample: if it misjudges, the float64 check sends the search back."""
    cdef Py_ssize_t rows = points.matrix.rows, count = min(rows, <Py_ssize_t> SAMPLE), k
    cdef double largest = 0
    if points.kernel.kind != RBF:
        for k in range(count):
            largest = max(largest, abs(diagonal_value(points, k * rows // count)))
        return 1e-6 < largest < 1e6 and (points.kernel.kind != POLY or points.kernel.gamma > 1e-20)
    for k in range(count):
        largest = max(largest, (<float*> points.ready_norms)[k * rows // count])
    return 1e-20 < largest < 1e20 and 1e-4 < points.kernel.gamma * largest < 1e8


cdef Points training_points(
    const SvmSettings* settings, const Matrix* X, Arena* arena
) noexcept nogil:
    cdef Points points = new_points(&settings.kernel, X, arena)
    # Multipliers that add up to 0 cannot tell a shift, and an offset would swamp the products.
    if settings.kernel.kind == LINEAR and settings.formulation != ONE_CLASS:
        centre_points(&points, arena)
    return points


cdef Status open_space(
    Points points, bint shrinking, bint wants_quick, Space* out, Arena* arena, Control* control
) noexcept nogil:
    cdef Status status = OK
    out.exact, out.quick, out.shrinking, out.has_quick = points, points, shrinking, wants_quick
    if out.has_quick:
        status = make_ready(&out.quick, True, arena, control)
        out.has_quick = status == OK and float32_keeps_the_data(&out.quick)
    return status
