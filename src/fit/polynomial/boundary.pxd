# The curve y = f(x) that best separates two classes. The rows over it are of the upper class, and
# the loss is the weighted mean of max(0, margin + z (f(x) − y)), where z is +1 for that class.
#
# An exact fit goes down through: search (which problems, and which class on top), refine (wild
# curves), programs (one solve) and rows (the problems themselves). A descent is in `descended`.

from libc.stdint cimport int64_t

from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ...solvers.descent cimport Descent
from .model cimport Polynomial
from .sample cimport Data
from .search cimport AUTO


cdef struct BoundarySettings:
    double margin  # in the units of y, or AUTO: learned by the exact solver, and 0 in a descent
    int above  # the upper class, or AUTO
    Descent* descent  # NULL for the exact solver


cdef struct Boundary:
    Polynomial curve  # the caller sets its sizes and arrays
    double* limits  # the caller's: the least of each column, then the greatest
    int above
    double margin
    bint capped  # whether the learned margin would have passed its limit
    double loss
    double clearance  # how near the curve comes to a row
    int64_t iterations


cdef Status fit_boundary(
    const Data* data, BoundarySettings settings, Boundary* out, Control* control
) noexcept nogil
