# Solves a dual on any semidefinite kernel of modest rank, whatever its conditioning.

from ...kernels.function cimport Kernel
from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from ...solvers.dual cimport Certificate, Dual, Limits


# UNSUPPORTED, with dual.beta untouched, if the kernel is indefinite or its factor does not fit in
# limits.memory. Otherwise it ends as solve_with_features() does.
cdef Status solve_with_factor(
    const Kernel* kernel,
    const Matrix* X,
    Dual* dual,
    const Limits* limits,
    Certificate* out,
    Control* control,
) noexcept nogil
