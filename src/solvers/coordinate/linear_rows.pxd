# The rows of a Dual under the linear kernel, in the form that coordinate ascent reads fastest.
# Sparse rows keep only the columns that they use. Dense rows are copied with their mean taken off,
# which a fixed sum of multipliers allows and which takes any offset out of the curvature.

from libc.stdint cimport int32_t

from ...kernels.coordinate cimport Row
from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from ..dual cimport Dual


cdef struct LinearRows:
    Row* row  # of each variable
    double* norm_squared
    Py_ssize_t count
    Py_ssize_t width
    double cost  # of a pass over all rows, as row_cost() counts it
    const int32_t* column  # sparse: the column of X behind each of ours
    const double* centre  # dense: about the mean row


cdef struct Subset:
    Py_ssize_t* index  # of variables, in rising order
    Py_ssize_t count
    double cost  # of a pass over their rows


cdef Status gather_rows(
    const Matrix* X, const Dual* dual, LinearRows* rows, Arena* arena, Control* control
) noexcept nogil

# w = Σ β_i x_i, in our columns, for multipliers that add up to `total`. False if cancelled.
cdef bint combine_rows(
    const LinearRows* rows, const double* beta, double total, double* w, Control* control
) noexcept nogil

# residual_i = target_i − (x_i − centre)·w for these variables. False if cancelled.
cdef bint find_residuals(
    const LinearRows* rows, Subset variables, const double* target, const double* w,
    double* residual, Control* control,
) noexcept nogil

# Writes w in the columns of X, and returns centre·w.
cdef double export_weights(
    const LinearRows* rows, const double* w, double* coef, Py_ssize_t columns
) noexcept nogil
