# A sample's summary for least squares: the lower triangular L for which LLᵀ is the weighted mean of
# aaᵀ, where a holds a row's terms, then its mapped y, and then, if asked for, its class as ±1.
# L comes from reflections and not from that mean, whose condition number is the square of its own.
# L⁻¹ takes the terms to an orthonormal basis.

from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.status cimport Status
from .model cimport Basis
from .nodes cimport Mapping
from .sample cimport Sample


cdef struct Factor:
    Py_ssize_t width
    double* L  # by rows, with zeros above the diagonal


cdef Status factor_sample(
    const Sample* sample, const Basis* basis, Mapping y, bint with_classes, Factor* factor,
    Arena* arena, Control* control,
) noexcept nogil

# Takes out of both the terms that, on this sample, are combinations of earlier ones.
cdef Status drop_dependent(Factor* factor, Basis* basis, Control* control) noexcept nogil
