# The balance of a primal's multipliers, Σ multiplier·a − q. At the optimum it is w on the features,
# and zero on the biases.

from ...runtime.status cimport Status
from ..interior.sweep cimport Rows
from .statement cimport Primal


# Whether rounding in a plain sum could come anywhere near the tolerance.
cdef bint may_cancel(const Primal* primal) noexcept nogil

# Over these rows, with about seven more digits if may_cancel(). `out` needs MAXIMA spare items.
cdef Status balance_rows(const Primal* primal, const Rows* rows, double* out) noexcept nogil

# Turns a balance into that of features which are not centred, or back if `sign` is -1. The two
# differ by the centre times the rounding in Σ β_i.
cdef void uncentre(const Primal* primal, double* balance, double sign) noexcept nogil
