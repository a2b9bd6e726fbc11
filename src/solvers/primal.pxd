# Solves a Dual whose kernel is the dot product of explicit features.

from ..runtime.control cimport Control
from ..runtime.status cimport Status
from .dual cimport Certificate, Dual, Limits
from .hinge_sum cimport FillRows


cdef struct Features:
    Py_ssize_t count
    FillRows fill  # writes only the features, and is given the rows in `row`
    const void* context
    const Py_ssize_t* row  # one for each of the dual's variables


# `w` receives Σ β_i φ_i, found without that sum's cancellation. If it is NULL, decisions will be
# sums of kernel values, and their rounding counts as a violation. After NOT_SEPARABLE, dual.beta is
# non-zero on just the rows that prove it.
cdef Status solve_primal(
    const Features* features,
    Dual* dual,
    const Limits* limits,
    double* w,
    Certificate* out,
    Control* control,
) noexcept nogil
