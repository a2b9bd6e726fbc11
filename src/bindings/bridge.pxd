# What every binding needs to call nogil code from Python.

from ..runtime.control cimport Control
from ..runtime.matrix cimport Matrix
from ..runtime.status cimport Status


cdef class Call:
    cdef Control control
    cdef object on_progress
    cdef object error

    # Raises what interrupted the call, or MemoryError. Returns any other status by name.
    cdef str finish(self, Status status)


cdef class Borrowed:
    cdef Matrix matrix
    cdef object owners


# The start of a contiguous one-dimensional array of `count` items, or NULL for None.
cdef double* doubles_of(array, Py_ssize_t count, bint writable=*) except? NULL
cdef Py_ssize_t* indices_of(array, Py_ssize_t count, bint writable=*) except? NULL
