# Gradient descent with a fixed rate: θ ← θ − rate · ∇L(θ), from θ = 0, until the steps run out or
# the gradient is zero.

from libc.stdint cimport int64_t

from ..kernels.polynomial cimport Points
from ..runtime.control cimport Control
from ..runtime.status cimport Status


cdef struct Descent:
    double rate
    int64_t max_steps
    double* history  # NULL, or room for the loss at the start and after each step
    # Results
    int64_t steps
    double first_loss
    double loss


# Each returns DIVERGED if θ leaves float64's range.

# L = Σ max(0, z (f − y)) / total, where z carries a point's weight and every term lies in [0, 1].
cdef Status descend_hinge(
    const Points* points, double total, Descent* descent, double* theta, Control* control
) noexcept nogil

# L = ‖Fᵀ(θ, −1)‖², where the factor F is lower triangular, with terms + 1 rows.
cdef Status descend_squares(
    const double* factor, Py_ssize_t terms, Descent* descent, double* theta, Control* control
) noexcept nogil


cdef inline void scale_losses(Descent* descent, double factor) noexcept nogil:
    cdef int64_t step
    descent.first_loss *= factor
    descent.loss *= factor
    if descent.history != NULL:
        for step in range(descent.steps + 1):
            descent.history[step] *= factor
