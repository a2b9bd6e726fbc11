# A matrix's rows as a kernel's arguments.

from ..kernels.function cimport Kernel
from ..kernels.tiles cimport Points
from ..runtime.arena cimport Arena
from ..runtime.control cimport Control
from ..runtime.matrix cimport Matrix
from ..runtime.status cimport Status


# Some of the points. A NULL index stands for 0, 1, 2, and so on.
cdef struct Subset:
    const Points* points
    const Py_ssize_t* index
    Py_ssize_t count


# Nothing is copied; check arena.failed.
cdef Points new_points(const Kernel* kernel, const Matrix* matrix, Arena* arena) noexcept nogil

# Takes a typical row off all of them, unless they stay sparse. RBF points are centred already.
cdef void centre_points(Points* points, Arena* arena) noexcept nogil

# Converts every row ahead of time, for points that are used again and again in one precision.
cdef Status make_ready(Points* points, bint single, Arena* arena, Control* control) noexcept nogil

# About how many cycles one kernel value takes.
cdef double cycles_per_value(const Points* points, bint single) noexcept nogil

# out = Σ weights[k] · (row k − centre), for rows with an index
cdef Status weigh_points(
    Subset rows, const double* weights, double* out, Control* control
) noexcept nogil

# K(x, x) in float64.
cdef double diagonal_value(const Points* points, Py_ssize_t row) noexcept nogil

# Bounds the error that one row, of this squared norm as packed, adds to a sum of RBF values.
cdef double rounding_of_value(
    const Points* points, Py_ssize_t row, double norm, bint single
) noexcept nogil
