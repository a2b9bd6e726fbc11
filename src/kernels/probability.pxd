# What becomes of the decision values of class pairs: votes, or Platt's sigmoid
# P = 1 / (1 + exp(slope · value + offset)) and the coupling of many of them.

from .dispatch cimport PROBABILITY, table_of


cdef struct Sigmoid:
    double slope
    double offset


# The decision values of one class's rows, and the probability that they should be given.
cdef struct Side:
    const double* values
    const double* weights
    Py_ssize_t count
    double target


# Of the cross entropy, by slope and then offset.
cdef struct Derivatives:
    double gradient[2]
    double curvature[3]  # slope twice, both, offset twice


cdef struct Coupling:
    Py_ssize_t classes
    const double* slopes
    const double* offsets
    const double* values  # rows × pairs
    double* out  # rows × classes


cdef struct ProbabilityKernels:
    int lanes
    # To each row of values. False if a sum is not finite.
    bint (*add_intercepts)(
        double* values, Py_ssize_t rows, const double* intercept, Py_ssize_t pairs
    ) noexcept nogil
    # The class that wins most pairs, the first among equals. `votes` has a number for each class.
    Py_ssize_t (*most_voted)(const double* values, Py_ssize_t classes, double* votes) noexcept nogil
    # The sigmoid is applied to value − centre.
    void (*add_derivatives)(
        const Side* side, double centre, Sigmoid sigmoid, Derivatives* total
    ) noexcept nogil
    # `spare` holds lanes × classes × (classes + 1) numbers.
    void (*couple)(
        const Coupling* job, Py_ssize_t first, Py_ssize_t end, double* spare
    ) noexcept nogil


cdef inline const ProbabilityKernels* probability_kernels() noexcept nogil:
    return <const ProbabilityKernels*> table_of(PROBABILITY)
