# A kernel function K(x, z) and its parameters.

cdef enum KernelKind:
    LINEAR  # x·z
    POLY  # (gamma x·z + coef0)^degree
    RBF  # exp(−gamma ‖x − z‖²)
    SIGMOID  # tanh(gamma x·z + coef0)
    PRECOMPUTED  # the matrix holds K itself


cdef struct Kernel:
    KernelKind kind
    int degree
    double gamma
    double coef0
