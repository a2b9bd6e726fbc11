# Finds values far from all others, such as a 999999 that stands for "unknown".

from .nodes cimport Mapping
from .sample cimport Sample


# Writes a fence (sample.pxd) around each column's ordinary values. Returns whether the rows beyond
# it, each pulling in proportion to its distance, are enough to bend a fit.
cdef bint fence_off_wild_values(const Sample* sample, double* fence) noexcept nogil

# Wild values of y can squeeze the rest of the standardised u so tightly that the ridge decides.
# Then u is centred on the rest and stretched.
cdef void stretch_for_wild_values(const Sample* sample, Mapping* u) noexcept nogil
