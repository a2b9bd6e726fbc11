# The non-zero multipliers of each pair of classes. With many classes most are zero, and a lone row
# is done sooner by these lists than by streaming the whole table of multipliers past it.

from ...runtime.arena cimport Arena
from .svm_types cimport Expansion


cdef struct PairTerms:
    Py_ssize_t pairs
    Py_ssize_t* starts
    Py_ssize_t* lane
    double* weight


# Each class's vectors end its segment of lanes or are followed by padding. Check arena.failed.
cdef PairTerms list_pair_terms(
    const Expansion* expansion, const Py_ssize_t* segment_ends, Arena* arena
) noexcept nogil

# `kernel_values` are by lane, and `out` by pair.
cdef void sum_pair_terms(
    const PairTerms* terms, const void* kernel_values, bint single, double* out
) noexcept nogil
