# Which variables are worth a look, and which of those are worth a step.

from .ascent cimport Ascent


cdef struct Errors:
    double worst
    double typical  # the root mean square over the variables that have one


cdef void watch_all(Ascent* ascent) noexcept nogil

# Among the watched variables.
cdef Errors measure(const Ascent* ascent) noexcept nogil

# Stops watching the variables that a slope beyond `margin` holds against a bound, and works on
# those that none beyond `reach` does.
cdef void choose_unsettled(Ascent* ascent, double margin, double reach) noexcept nogil

# Narrows the working set to the variables that moved most. They span the slow directions, such as a
# long row that appears under both labels.
cdef void keep_travellers(Ascent* ascent) noexcept nogil
