# Minimises a hinge sum roughly along a line, in one pass.

from ...runtime.status cimport Status
from .path cimport Part
from .sweep cimport Sweeper


# Replaces w by a point on the ray from `start` through it, whose objective is lower than the
# start's. DIVERGED, with w spoilt, if it finds none.
cdef Status search_line(
    const Sweeper* sweeper, const Part* whole, const double* start, double* w
) noexcept nogil
