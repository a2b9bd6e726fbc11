# Sorts the rows of a hinge sum by their distance from the hinge at a guess. The nearest form the
# band. Outside it, right rows are dropped and wrong ones are linear, so they add up into q.

from ...runtime.arena cimport Arena
from ...runtime.status cimport Status
from .path cimport Part
from .sweep cimport Sweeper


cdef struct Band:
    const Sweeper* sweeper
    const Part* whole
    Part part  # the problem over the band, once it is chosen
    double* guess
    double* metric  # makes the columns' scales alike
    float* distance  # signed and squared; positive for a wrong row
    Py_ssize_t* census  # of the distances' bins: the wrong rows, then the right ones
    double* wrong  # totals over all wrong rows
    double* slope
    double* multipliers
    float wrong_edge  # the band lies strictly between the edges
    float right_edge
    Py_ssize_t pulled  # rows that were pulled in, whatever their distance


cdef struct Crossings:
    double rows
    double cost  # what the band's objective leaves out


# Gives each row the multiplier of its side, unless `multipliers` is NULL.
cdef Status survey_rows(
    Band* band,
    const Sweeper* sweeper,
    const Part* whole,
    const double* guess,
    double* multipliers,
    Arena* arena,
) noexcept nogil

# Sets the edges to take in `wanted` rows on each side, and their ties. Returns a bound on its size.
cdef Py_ssize_t set_width(Band* band, double wanted) noexcept nogil

# Builds band.part, whose rows live in the arena. DIVERGED says that the band must be wider.
cdef Status gather_band(Band* band, Py_ssize_t size, Arena* arena) noexcept nogil

# Finds the outside rows that are on their other side at w, and pulls them in unless they are more
# than the band holds. With a stride above 1 it only estimates them, from one row in that many.
cdef Status check_outside(
    Band* band, const double* w, Py_ssize_t stride, Crossings* out
) noexcept nogil
