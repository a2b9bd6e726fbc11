# Each family of kernels is a .pxi, compiled once per instruction set, and a .pxd that declares its
# table of functions. Importing a compiled family registers its table here.

cdef enum Family:
    POLYNOMIAL
    ALGEBRA
    INTERIOR
    COORDINATE
    PROBABILITY
    TILES
    TILES32
    SCANS
    SCANS32
    FAMILY_COUNT


cdef void register_table(Family family, const void* table) noexcept nogil
cdef const void* table_of(Family family) noexcept nogil
