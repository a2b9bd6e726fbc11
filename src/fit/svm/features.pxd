# Solves a dual through its primal, where the kernel has a short explicit feature map.

from ...kernels.function cimport Kernel
from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from ...solvers.dual cimport Certificate, Dual, Limits


# The length of the feature map, or -1 if there is none or it is too long to use.
cdef Py_ssize_t feature_count(const Kernel* kernel, Py_ssize_t columns) noexcept nogil

# `coef` receives w for the linear kernel, and is NULL for the others. Ends as solve_primal() does.
cdef Status solve_with_features(
    const Kernel* kernel,
    const Matrix* X,
    Dual* dual,
    const Limits* limits,
    double* coef,
    Certificate* out,
    Control* control,
) noexcept nogil
