from ...kernels.tiles cimport Points
from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ..dual cimport Certificate, Dual, Limits


# One set of rows in two precisions.
cdef struct Space:
    Points exact
    Points quick  # ready in float32, if `has_quick`
    bint has_quick
    bint shrinking


# Decomposition, finished by a float64 check. Here and below, the violation includes the rounding of
# the kernel sums where that is large, so it can exceed the tolerance although the status is OK.
cdef Status solve_by_decomposition(
    const Space* space, Dual* dual, const Limits* limits, Certificate* out, Control* control
) noexcept nogil

# Certifies multipliers from any source, with every residual computed in float64.
cdef Status certify_afresh(
    const Points* points, const Dual* dual, Certificate* out, Control* control
) noexcept nogil
