# One round of accelerated coordinate ascent on a working set of a linear Dual.

from libc.stdint cimport uint64_t

from ...kernels.coordinate cimport Variable
from ...runtime.control cimport Control
from ..dual cimport Dual
from .linear_rows cimport LinearRows


cdef struct Ascent:
    Dual* dual
    Control* control
    LinearRows rows
    double* w
    double* residual
    double* curvature  # ‖x_i‖²
    # By group: what the multipliers must add up to, how far above that they are, and the bias.
    double total[2]
    double excess[2]
    double bias[2]
    double penalty
    double work  # so far, as row_cost() counts it
    double most_work
    # The working set
    Py_ssize_t size
    Py_ssize_t* member
    double* travel  # how far each member moved w in the last round, squared
    Variable* variables
    Py_ssize_t* order
    double* shift
    uint64_t random


cdef struct Round:
    # It lasts at least this many sweeps and this much work, unless all slopes fall under `goal`.
    double sweeps
    double work
    double goal
    double reach  # members held against a bound by more than this drop out


cdef inline int group_of(const Dual* dual, Py_ssize_t i) noexcept nogil:
    return dual.split & (dual.bound[i] < 0)


# Needs the members' residuals, and updates beta, w, excess and travel. False if cancelled.
cdef bint run_round(Ascent* ascent, Round plan) noexcept nogil
