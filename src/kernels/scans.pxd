# The passes of the decomposition solver over its variables. `void*` arrays hold float32 or float64,
# as the table they are passed to does.

from .dispatch cimport SCANS, SCANS32, table_of


cdef enum:
    SCAN_UNIT = 32  # ranges start and stop on multiples of this


# A working set. `up` is 0 where a variable can rise and −inf elsewhere; `down` is 0 or +inf.
cdef struct Lanes:
    void* residual
    void* up
    void* down
    void* diagonal
    double least_curvature


cdef struct Pair:
    Py_ssize_t first  # the range that the pair is chosen from
    Py_ssize_t stop
    Py_ssize_t riser
    Py_ssize_t faller
    double highest  # the riser's residual, or −inf
    double violation
    double gain


# The most violating variable on one side in each residue class of the index.
cdef struct Buckets:
    Py_ssize_t count
    void* best  # residuals, negated on the falling side
    void* where


cdef struct ScanKernels:
    # residual −= step · (rising − falling), and the next riser.
    void (*step)(
        const Lanes* lanes, const void* rising, const void* falling, double step, Pair* pair
    ) noexcept nogil
    # The faller that gains most with the riser, whose kernel row this is.
    void (*choose_faller)(const Lanes* lanes, const void* row, Pair* pair) noexcept nogil
    # out += Σ weights[k] · rows[k] over a range, through `place` if it is not NULL.
    void (*add_rows)(
        const void** rows,
        const double* weights,
        Py_ssize_t count,
        const Py_ssize_t* place,
        Py_ssize_t first,
        Py_ssize_t stop,
        double* out,
    ) noexcept nogil
    # Fills two Buckets, rising and falling, from the variables whose bound has the sign of `side`
    # (0 for all). The arrays are padded to SCAN_UNIT with zeros.
    void (*fill_buckets)(
        const void* residual,
        const void* beta,
        const void* bound,
        Py_ssize_t size,
        double side,
        const Buckets* out,
    ) noexcept nogil


cdef inline const ScanKernels* scan_kernels(bint single) noexcept nogil:
    return <const ScanKernels*> table_of(SCANS32 if single else SCANS)
