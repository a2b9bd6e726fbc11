# Solves a Dual whose kernel is the dot product of explicit features.

from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ..dual cimport Certificate, Dual, Limits
from .feature_map cimport Features


# `w` receives Σ β_i φ_i, found without that sum's cancellation. If it is NULL, decisions will be
# sums of kernel values, and their rounding counts as a violation. NOT_SEPARABLE means that there is
# no hard margin, or that this rounding closes it; dual.beta is non-zero on the rows that show so.
cdef Status solve_primal(
    const Features* features,
    Dual* dual,
    const Limits* limits,
    double* w,
    Certificate* out,
    Control* control,
) noexcept nogil
