# Coordinates v for the steps of a hinge sum, Δw = TΔv, in which stored rows are rewritten as Tᵀa.
# They start as w's own, and change only when the normal equations there lose a direction.

from ..runtime.arena cimport Arena
from .sweep cimport Rows, Sweeper


cdef struct Frame:
    Py_ssize_t columns
    int changes
    double* T
    double* squares  # the mean square of each column, in these coordinates


cdef Frame new_frame(Py_ssize_t columns, const double* squares, Arena* arena) noexcept nogil

# Moves to the coordinates in which the matrix LLᵀ is the identity. Returns false if cancelled.
cdef bint whiten(
    Frame* frame, const Sweeper* sweeper, const Rows* rows, const double* L
) noexcept nogil

# w += scale · T·step
cdef void add_step(const Frame* frame, double* w, double scale, const double* step) noexcept nogil

# Turns a gradient in w into one in v, and adds a diagonal curvature in w to a matrix in v.
cdef void convert_gradient(const Frame* frame, const double* gradient, double* out) noexcept nogil
cdef void add_curvature(const Frame* frame, const double* curvature, double* matrix) noexcept nogil
