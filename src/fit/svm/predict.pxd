# A fitted support vector machine's decisions. Values are float64, and labels are their signs.

from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from .predictor cimport Predictor


# Either output may be NULL. `values` has a column for each pair; `winners` gets the class with the
# most votes, the first among equals. OVERFLOWED if a value is not finite.
cdef Status predict_svm(
    const Predictor* predictor,
    const Matrix* X,
    double* values,
    Py_ssize_t* winners,
    Control* control,
) noexcept nogil
