from ...runtime.status cimport Status
from .ascent cimport Ascent


# Brings each group's sum back to its total, disturbing the residuals as little as it can.
cdef Status restore_sums(Ascent* ascent) noexcept nogil
