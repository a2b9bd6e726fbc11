# One round of accelerated coordinate ascent on a working set of a linear Dual.

from .ascent cimport Ascent


cdef struct Round:
    # It lasts at least this many sweeps and this much work, unless all slopes fall under `goal`.
    double sweeps
    double work
    double goal
    double reach  # variables held against a bound by more than this drop out


# Needs the working set's residuals, and updates beta, w, excess and travel. False if cancelled.
cdef bint run_round(Ascent* ascent, Round plan) noexcept nogil
