from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ..dual cimport Certificate, Dual, Limits
from .feature_map cimport Features


# As solve_primal(), for features that outnumber the variables.
cdef Status solve_in_span(
    const Features* features,
    Dual* dual,
    const Limits* limits,
    double* w,
    Certificate* out,
    Control* control,
) noexcept nogil
