# Blocks of a kernel matrix and products with them, spread over threads. A NULL index stands for
# 0, 1, 2, and so on.

from ..kernels.tiles cimport Panels, Points, Sink
from ..runtime.arena cimport Arena
from ..runtime.control cimport Control
from ..runtime.status cimport Status


# Packs `count` points from `first` on. False if memory ran out; `control` may be NULL.
cdef bint pack_range(
    const Points* points,
    const Py_ssize_t* index,
    Py_ssize_t first,
    Py_ssize_t count,
    bint single,
    Panels* panels,
    Arena* arena,
    Control* control,
) noexcept nogil

# Streams some points past packed panels, into a sink.
cdef Status spread(
    const Panels* panels,
    const Points* points,
    const Py_ssize_t* index,
    Py_ssize_t count,
    const Sink* sink,
    bint single,
    Control* control,
) noexcept nogil

# out[i * stride + j] = K(x_i, z_j), in float32 or float64. Passing the same points and index
# twice halves the work where that pays.
cdef Status kernel_block(
    const Points* x,
    const Py_ssize_t* x_index,
    Py_ssize_t x_count,
    const Points* z,
    const Py_ssize_t* z_index,
    Py_ssize_t z_count,
    void* out,
    Py_ssize_t stride,
    bint single,
    Control* control,
) noexcept nogil

# out[i] += Σ_j weights[j] K(x_i, z_j), where x and z are rows of the same points. Neither index
# may be NULL, and a precomputed matrix must be symmetric.
cdef Status kernel_sums(
    const Points* points,
    const Py_ssize_t* x_index,
    Py_ssize_t x_count,
    const Py_ssize_t* z_index,
    const double* weights,
    Py_ssize_t z_count,
    double* out,
    bint single,
    Control* control,
) noexcept nogil

# The same with x = z, in float64, at half the work.
cdef Status kernel_self_sums(
    const Points* points,
    const Py_ssize_t* index,
    const double* weights,
    Py_ssize_t count,
    double* out,
    Control* control,
) noexcept nogil
