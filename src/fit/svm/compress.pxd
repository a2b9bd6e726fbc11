from ...runtime.arena cimport Arena
from ...runtime.matrix cimport Matrix


# A CSR copy of a wide dense matrix that is mostly zeros, such as one-hot data; any other matrix as
# it is. Check arena.failed.
cdef Matrix compressed(const Matrix* matrix, Arena* arena) noexcept nogil
