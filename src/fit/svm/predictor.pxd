# A fitted support vector machine, packed for prediction.

from ...kernels.function cimport Kernel
from ...kernels.tiles cimport Panels, Points, Sink
from ...runtime.arena cimport Arena
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from .svm_types cimport Expansion
from .terms cimport PairTerms


# The support vectors and their multipliers in one precision.
cdef struct Packed:
    bint single
    Panels panels
    Sink sink
    PairTerms terms  # with many classes; otherwise it has no pairs


# It points into itself, so it must stay where it was opened. Any number of threads may share it.
cdef struct Predictor:
    Arena arena
    Py_ssize_t groups
    Py_ssize_t columns  # that rows must have; for a precomputed kernel, at least
    const double* intercept
    const double* coef  # if not NULL, nothing is packed
    Matrix vectors
    Points points
    Packed exact
    # An RBF classifier's value from `quick` has the exact one's sign if it is further from 0 than
    # its pair's `doubt`, which is NULL where there is no such form.
    Packed quick
    const double* doubt


# `vectors` holds the support vectors, and is ignored for a precomputed kernel. It, the intercepts
# and coef are borrowed. Close out.arena whatever the status.
cdef Status open_predictor(
    const Kernel* kernel, const Matrix* vectors, const Expansion* expansion, Predictor* out
) noexcept nogil
