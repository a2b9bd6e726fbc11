# Coordinates v for the steps of a hinge sum, Δw = TΔv, in which stored rows are rewritten as Tᵀa.
# They start as w's own, and change only when the normal equations there lose a direction.

from ...runtime.arena cimport Arena
from .sweep cimport Rows, Sweeper


cdef struct Frame:
    Py_ssize_t columns
    int changes
    double* T
    const double* original  # the mean square of each column, in w's coordinates
    double* squares  # and in these
    double* noise  # in each column: what is within it may be rounding, and counts as zero


cdef Frame new_frame(Py_ssize_t columns, const double* squares, Arena* arena) noexcept nogil

# Moves to the coordinates in which the matrix LLᵀ is the identity. Returns false if cancelled.
cdef bint whiten(
    Frame* frame, const Sweeper* sweeper, const Rows* rows, const double* L
) noexcept nogil

# How much of a row's aᵀw these coordinates count as noise.
cdef double noise_in_shortfall(const Frame* frame, const double* w) noexcept nogil

# w += scale · T·step
cdef void add_step(const Frame* frame, double* w, double scale, const double* step) noexcept nogil

# Turns a gradient in w into one in v.
cdef void convert_gradient(const Frame* frame, const double* gradient, double* out) noexcept nogil

# Adds a diagonal curvature in w to a matrix in v. After a change it adds a little more, lest w run
# off along a column of pure rounding; `stiffness` is the multipliers' total per unit of shortfall.
cdef void add_curvature(
    const Frame* frame, const double* curvature, double stiffness, double* matrix
) noexcept nogil
