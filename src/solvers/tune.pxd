cdef double T[32]
