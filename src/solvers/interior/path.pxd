# Follows the central path of a hinge sum, over some of its rows.

from libc.stdint cimport int64_t

from ...runtime.status cimport Status
from ..hinge_sum cimport Optimum
from .sweep cimport Rows, Sweeper


cdef struct Part:
    Rows rows
    const double* curvature
    const double* slope
    double constant  # added to the objective
    double floor  # an objective under this counts as DIVERGED
    const double* squares  # the mean square of each column


cdef struct Goal:
    double tolerance
    double rough_rows  # a rough answer will do too, if it leaves fewer rows than this undecided
    int64_t last_iteration  # of out.iterations, or negative for none
    bint warm


cdef struct Outcome:
    double undecided  # rows whose multiplier is strictly inside its range
    bint rough


cdef inline Py_ssize_t path_totals(Py_ssize_t columns) noexcept nogil:
    """What the sweeper must have room for."""
    return (columns + 2) * columns + 16


# Starts from out.w. It sets only these rows' multipliers, and none if the answer is rough.
# Stored rows may be rewritten. A warm start that makes no headway ends as DIVERGED.
cdef Status follow_path(
    const Sweeper* sweeper, const Part* part, Goal goal, Optimum* out, Outcome* outcome
) noexcept nogil
