# The two ways to choose a polynomial's nodes and scales for a sample.

from ...runtime.control cimport Control
from ...runtime.status cimport Status
from .model cimport Polynomial
from .sample cimport Sample


# A column's values, moved and stretched: (value − node) · scale.
cdef struct Mapping:
    double node
    double scale


# For an exact fit. Each node is the value at which the product of the earlier factors is largest
# (Leja's order), which keeps the terms far from dependent however the values are spread. The scales
# are powers of two. `emphasis` is NULL, or one more factor for each row.
cdef Status spread_nodes(
    const Sample* sample, const double* emphasis, Polynomial* polynomial, Control* control
) noexcept nogil

# Into [-1, 1], by a power of two, moving no further than to the nearest value.
cdef Mapping exact_mapping(const Sample* sample, Py_ssize_t column) noexcept nogil

# For a descent: plain powers of the columns under unit_mapping.
cdef void repeat_nodes(const Sample* sample, Polynomial* polynomial) noexcept nogil

# Leaves a column inside [0, 1] as it is, and maps any other onto [0, 1].
cdef Mapping unit_mapping(const Sample* sample, Py_ssize_t column) noexcept nogil

# Takes a polynomial that gives the mapped y to one that gives y.
cdef void unmap(Polynomial* polynomial, Mapping mapping) noexcept nogil
