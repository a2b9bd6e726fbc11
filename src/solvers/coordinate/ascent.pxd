# The state of coordinate ascent on a linear Dual.

from libc.stdint cimport uint64_t

from ...kernels.coordinate cimport Variable
from ...runtime.control cimport Control
from ..dual cimport Dual
from .linear_rows cimport LinearRows, Subset


cdef struct Ascent:
    Dual* dual
    Control* control
    LinearRows rows
    double* w
    double* residual  # up to date for the watched variables
    # By group: what the multipliers must add up to, how far above that they are, and the bias.
    double total[2]
    double excess[2]
    double bias[2]
    double penalty
    double work  # so far, as row_cost() counts it
    double most_work
    Subset watched  # the variables that could still come off their bounds
    Subset working  # those of them that a round sweeps
    double* travel  # how far each working variable moved w in the last round, squared
    # For the sweeps alone
    Variable* variables
    Py_ssize_t* order
    double* shift
    uint64_t random
