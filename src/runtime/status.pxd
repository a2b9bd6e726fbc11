# How a computation ended. The first three leave a usable result.

cdef enum Status:
    OK = 0
    ITERATION_LIMIT
    STALLED  # rounding, or the problem's conditioning, stops further progress
    NOT_SEPARABLE  # a hard margin does not exist
    INFEASIBLE  # no point meets the constraints
    DIVERGED
    OVERFLOWED  # the data or the parameters take a value out of float64's range
    DEGENERATE  # the data cannot determine a model
    UNSUPPORTED  # the chosen solver does not handle this problem
    CANCELLED
    NO_MEMORY


cdef inline bint has_result(Status status) noexcept nogil:
    return status <= STALLED
