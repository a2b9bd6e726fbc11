# Decides which of the programs to solve for a boundary, and with which class on top.

from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.status cimport Status
from .model cimport Polynomial
from .programs cimport Curve, Programs
from .sample cimport Sample


cdef enum:
    AUTO = -1


cdef struct Search:
    Programs programs
    double margin  # in the units of y, or AUTO
    int above  # the upper class, or AUTO
    Curve best
    Curve spare
    bint capped  # whether a learned margin would have grown past its limit


# The caller sets `margin` and `above`. The polynomial receives the nodes.
cdef Status set_up_search(
    Search* search, const Sample* sample, Polynomial* polynomial, Arena* arena, Control* control
) noexcept nogil

# The curve of least loss; of those that have none, the one with the widest gap.
cdef Status find_curve(Search* search) noexcept nogil

# For a fixed margin, and only as far as the upper class.
# If asked, says whether the other is far worse.
cdef Status find_side(Search* search, bint* is_clear) noexcept nogil
