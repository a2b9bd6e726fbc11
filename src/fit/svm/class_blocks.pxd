# The kernel matrix of each class with itself. Every pair that the class is in needs it, so a pair's
# own matrix then costs only the block between its two classes: half of a triangle.

from ...kernels.tiles cimport Points
from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.status cimport Status
from .examples cimport Examples


cdef struct ClassBlocks:
    const Points* points
    const Py_ssize_t* starts  # of each class, in `rows`
    const Py_ssize_t* rows
    double** squares  # NULL until they are computed


cdef double class_block_bytes(const Examples* examples, Py_ssize_t groups) noexcept nogil

cdef Status fill_class_blocks(
    ClassBlocks* blocks, Py_ssize_t groups, Arena* arena, Control* control
) noexcept nogil

# The float64 matrix over the rows of one class, followed by those of another.
cdef Status pair_matrix(
    const ClassBlocks* blocks, Py_ssize_t first, Py_ssize_t second, double* out, Control* control
) noexcept nogil
