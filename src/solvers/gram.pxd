# Blocks of a kernel matrix and products with them, spread over threads.

from ..kernels.tiles cimport Panels, Sink
from ..runtime.arena cimport Arena
from ..runtime.control cimport Control
from ..runtime.status cimport Status
from .points cimport Subset


# False if memory ran out. `control` may be NULL.
cdef bint pack_subset(
    Subset z, bint single, Panels* panels, Arena* arena, Control* control
) noexcept nogil

# Streams some points past packed panels, into a sink.
cdef Status spread(
    const Panels* panels, Subset x, const Sink* sink, bint single, Control* control
) noexcept nogil

# out[i * z.count + j] = K(x_i, z_j), in float32 or float64. Passing one subset twice halves the
# work where that pays.
cdef Status kernel_block(
    Subset x, Subset z, void* out, bint single, Control* control
) noexcept nogil

# out[i] += Σ_j weights[j] K(x_i, z_j). Both are of the same points and have an index, and a
# precomputed matrix is symmetric.
cdef Status kernel_sums(
    Subset x, Subset z, const double* weights, double* out, bint single, Control* control
) noexcept nogil

# The same with x = z, in float64, at half the work.
cdef Status kernel_self_sums(
    Subset x, const double* weights, double* out, Control* control
) noexcept nogil


ctypedef fused item:
    float
    double


cdef inline void mirror_rows(
    item* out, Py_ssize_t stride, Py_ssize_t first, Py_ssize_t stop
) noexcept nogil:
    """Copies what some rows hold before column `first` across the diagonal."""
    cdef Py_ssize_t whole = first - first % 8, band, i, j
    for band in range(0, whole, 8):
        for i in range(first, stop):
            for j in range(band, band + 8):
                out[j * stride + i] = out[i * stride + j]
    for j in range(whole, first):
        for i in range(first, stop):
            out[j * stride + i] = out[i * stride + j]
