# A shortcut for when a large share of the rows lie exactly on their hinges, as they do where a
# column has few levels or one class is rare. No narrow band holds them all, but a sample finds the
# optimum exactly, and only the proof is missing.
#
# A sample's rows are kept as they are. The others are pooled by their side of the hinge at the
# guess or, if they are on it, by their direction. A pool counts as one row, at its mean. That gives
# a lower bound, which is exact if no pool has rows on both sides of the hinge.

from ...runtime.status cimport Status
from ..hinge_sum cimport Optimum
from .path cimport Goal, Part
from .sweep cimport Sweeper


# The guess is out.w. DIVERGED, with the guess as it was, if the bound falls short. Sets no
# multipliers.
cdef Status solve_pooled(
    const Sweeper* sweeper, const Part* whole, Goal goal, Py_ssize_t kept, Optimum* out
) noexcept nogil
