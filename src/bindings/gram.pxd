from ..kernels.function cimport Kernel


# From (name, degree, gamma, coef0).
cdef Kernel kernel_of(tuple description) except *
