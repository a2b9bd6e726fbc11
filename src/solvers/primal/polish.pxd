# Takes a primal's point from near its optimum to exactly there.

from libc.math cimport fabs

from ...runtime.status cimport Status
from .statement cimport Primal


cdef inline bint is_free(double multiplier, double cost) noexcept nogil:
    return min(multiplier, fabs(cost) - multiplier) > 0


# The multipliers must start feasible. They end with at most one free for each column, and with
# every row's shortfall in primal.shortfall. INFEASIBLE leaves in them a ray that proves it.
cdef Status polish(Primal* primal) noexcept nogil
