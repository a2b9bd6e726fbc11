# A subset of a dual's variables, copied out so that passes over it are contiguous.

from ...runtime.arena cimport Arena


cdef struct Level:
    Py_ssize_t size
    Py_ssize_t* row
    Py_ssize_t* place  # each variable's position in the cached kernel rows
    double* bound
    double* beta
    double* residual
    # A residual is within slack + drift of its exact value.
    double* slack
    double drift
    # For a subset: the positions in its parent, and beta as the parent knows it.
    Py_ssize_t* origin
    double* before


cdef Level new_level(Py_ssize_t capacity, Arena* arena) noexcept nogil

# Copies in the variables that child.origin names.
cdef void copy_down(const Level* parent, Level* child) noexcept nogil

cdef void copy_up(const Level* child, Level* parent) noexcept nogil
