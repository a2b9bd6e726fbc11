from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ..hinge_sum cimport HingeSum
from ..interior.sweep cimport Rows


# As find_balance(), but with about seven more digits, for sums that cancel nearly all of theirs.
cdef Status find_precise_balance(
    const HingeSum* problem,
    const Rows* rows,
    const double* multipliers,
    double* out,
    Control* control,
) noexcept nogil
