# Takes a hinge sum of the form in face.pxd from near its optimum to exactly there.

from libc.math cimport fabs

from ...runtime.status cimport Status
from ..hinge_sum cimport Optimum
from ..interior.sweep cimport Rows, Sweeper


cdef struct Polish:
    const Sweeper* sweeper
    int groups
    const double* squares  # the mean square of each column
    const double* bound  # each row's cost, or its negative
    double tolerance  # on a shortfall of the wrong sign
    # Does find_balance()'s job on the current multipliers, as precisely as the tolerance needs.
    Status (*balance)(void* context, const Rows* rows, double* out) noexcept nogil
    void* context


cdef inline bint is_free(double multiplier, double bound) noexcept nogil:
    return min(multiplier, fabs(bound) - multiplier) > 0


# The multipliers must start feasible. They end with at most one free for each column, and with
# `shortfall`, which needs a spare item for each column, holding every row's. INFEASIBLE leaves in
# them a ray that proves it.
cdef Status polish(const Polish* job, Optimum* point, double* shortfall) noexcept nogil
