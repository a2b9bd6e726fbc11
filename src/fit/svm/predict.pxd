# A fitted support vector machine's decisions. Values are float64, and labels are their signs.

from ...kernels.function cimport Kernel
from ...kernels.tiles cimport Panels, Points, Sink
from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from .svm_types cimport Expansion
from .terms cimport PairTerms


# It points into itself, so it must stay where it was opened. Any number of threads may share it.
cdef struct Predictor:
    Arena arena
    Py_ssize_t groups
    Py_ssize_t columns  # that rows must have; for a precomputed kernel, at least
    const double* intercept
    const double* coef
    Matrix vectors
    Points points
    Panels panels
    Sink sink
    PairTerms terms  # with many classes; otherwise it has no pairs
    # For two RBF classes, float32 values that are further than `doubt` from 0 have float64's sign.
    double doubt  # 0 if there is no float32 form
    Panels quick_panels
    const void* quick_weights


# `vectors` holds the support vectors, and is ignored for a precomputed kernel. It, the intercepts
# and coef are borrowed. Close out.arena whatever the status.
cdef Status open_predictor(
    const Kernel* kernel, const Matrix* vectors, const Expansion* expansion, Predictor* out
) noexcept nogil

# Either output may be NULL. `values` has a column for each pair; `winners` gets the class with the
# most votes, the first among equals. OVERFLOWED if a value is not finite.
cdef Status predict_svm(
    const Predictor* predictor,
    const Matrix* X,
    double* values,
    Py_ssize_t* winners,
    Control* control,
) noexcept nogil
