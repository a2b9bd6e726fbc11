# Which of a level's variables to work on next, and which look settled.

from ...kernels.scans cimport Buckets
from ...runtime.arena cimport Arena
from .level cimport Level


cdef struct Selection:
    Level* level
    bint split
    Level working
    Py_ssize_t wanted  # variables in the next working set
    char* chosen  # by variable; all false between uses
    Buckets buckets[2][2]  # by group, then rising and falling
    double highest[2]  # of the residuals that can rise
    double lowest[2]  # of those that can fall
    double violation


# Check arena.failed.
cdef Selection new_selection(
    Level* level, bint split, Py_ssize_t wanted, Py_ssize_t most, Arena* arena
) noexcept nogil

# Finds the violation, and candidates for the working set's places that its free variables leave.
cdef void survey(Selection* selection) noexcept nogil

# Completes the working set from the candidates.
cdef void fill_working_set(Selection* selection) noexcept nogil

# Lists the origins of the unsettled and the settled variables, if enough are settled to be worth
# it. Check arena.failed.
cdef bint split_settled(
    Selection* selection, Level* active, Level* settled, Arena* arena
) noexcept nogil
