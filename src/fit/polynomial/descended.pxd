# The boundary that gradient descent reaches, on columns that are mapped into [0, 1].

from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ...solvers.descent cimport Descent
from .model cimport Polynomial
from .sample cimport Sample


# The class that, on top, has the lower optimal loss. The polynomial serves as scratch.
cdef Status pick_upper_class(
    const Sample* sample, double margin, Polynomial* polynomial, int* above, Control* control
) noexcept nogil

cdef Status descend(
    const Sample* sample, double margin, int above, Descent* descent, Polynomial* polynomial,
    Control* control,
) noexcept nogil
