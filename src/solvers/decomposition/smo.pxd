from libc.stdint cimport int64_t

from ...runtime.status cimport Status
from .kernel_rows cimport KernelRows
from .level cimport Level


cdef struct Goal:
    bint split
    double tol
    double reduction  # stop too once the violation has fallen to this share of its first value
    int64_t steps_left


# Moves block.beta toward the optimum over these variables alone, and counts steps off the goal.
# The residuals `follow` only if asked.
cdef Status solve_block(
    KernelRows* rows, Level* block, Goal* goal, bint follow
) noexcept nogil
