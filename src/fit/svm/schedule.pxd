# Fits every pair of classes: which kernel values they share, and how they divide threads and cache.

from ...runtime.arena cimport Arena
from ...runtime.status cimport Status
from .pair cimport Fit


# Leaves a status in each pair. If one fails, some later ones may not be fitted.
cdef Status fit_pairs(Fit* fit, Arena* arena) noexcept nogil
