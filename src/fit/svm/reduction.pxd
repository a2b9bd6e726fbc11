# Each formulation as the dual of solvers/dual.pxd, and the way back.

from ...runtime.arena cimport Arena
from ...runtime.status cimport Status
from ...solvers.dual cimport Certificate, Dual
from .examples cimport Examples
from .svm_types cimport SvmData, SvmSettings


cdef struct Training:
    const SvmData* data
    const SvmSettings* settings
    const Examples* examples
    bint by_example  # the solvers' kernel is a matrix over the examples, not the caller's rows
    const Py_ssize_t* start_column  # each row's column in data.start, or −1


cdef struct Reduction:
    Py_ssize_t groups[2]  # the positive one first; both 0 unless it is a classifier
    Py_ssize_t* example  # of each variable
    Dual dual


# The multipliers that are not zero, by the caller's rows.
cdef struct Terms:
    Py_ssize_t count
    Py_ssize_t* row
    double* beta


cdef Status reduce_pair(
    const Training* training, Py_ssize_t first, Py_ssize_t second, Reduction* out, Arena* arena
) noexcept nogil

# Leaves one example of each class as the only multipliers, if the two are the same point.
cdef bint find_contradiction(const Training* training, Reduction* reduction) noexcept nogil

# Half the distance between the two margins of a ν-SVC dual. Dividing by it gives the usual scale.
cdef inline double nu_margin(const Certificate* certificate) noexcept nogil:
    return 0.5 * (certificate.bias[1] - certificate.bias[0])


cdef Terms list_terms(
    const Training* training, const Reduction* reduction, double scale, Arena* arena
) noexcept nogil
