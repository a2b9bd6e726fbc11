# Solves a dual on any semidefinite kernel of modest rank, whatever its conditioning.

from ...kernels.tiles cimport Points
from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ...solvers.dual cimport Certificate, Dual, Limits


# UNSUPPORTED, with dual.beta untouched, if the kernel is indefinite or its factor does not fit in
# limits.memory. Otherwise it ends as solve_primal() does, with a certificate on the factor alone.
cdef Status solve_with_factor(
    const Points* points, Dual* dual, const Limits* limits, Certificate* out, Control* control
) noexcept nogil
