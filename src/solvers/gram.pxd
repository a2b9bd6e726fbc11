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
