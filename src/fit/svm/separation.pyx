from libc.math cimport sqrt

from ...runtime.status cimport OK
from ...solvers.gram cimport kernel_block
from ...solvers.points cimport Subset
from .examples cimport group_size, row_of
from .svm_types cimport C_SVC


cdef enum:
    EACH = 12  # rows from a class
    BOTH = 2 * EACH


# One class's sample in the kernel's feature space.
cdef struct Cloud:
    double lead  # the mean of φ(x)·(its own centre − the other's)
    double deviation  # of that product
    double variance  # about its own centre


cdef Cloud measure(const double* K, Py_ssize_t own, Py_ssize_t other) noexcept nogil:
    """Each row is left out of its own centre. The two samples start at `own` and `other`."""
    cdef double total = 0, squares = 0, variance = 0, near, far
    cdef Py_ssize_t i, j
    for i in range(own, own + EACH):
        near, far = -K[i * BOTH + i], 0
        for j in range(EACH):
            near, far = near + K[i * BOTH + own + j], far + K[i * BOTH + other + j]
        near, far = near / (EACH - 1), far / EACH
        total, squares = total + (near - far) / EACH, squares + (near - far) ** 2 / EACH
        variance += (K[i * BOTH + i] - near) / EACH
    return Cloud(total, sqrt(max(squares - total * total, 0.0)), variance)


cdef bint far_apart(
    const Training* training, const Points* points, const Py_ssize_t* groups, Control* control
) noexcept nogil:
    cdef Py_ssize_t rows[<int> BOTH]
    cdef double K[<int> (BOTH * BOTH)]
    cdef Py_ssize_t k, group, size
    if training.settings.formulation != C_SVC:
        return False
    for k in range(BOTH):
        group = groups[k // EACH]
        size = group_size(training.examples, group)
        if size < EACH:
            return False
        rows[k] = row_of(
            training.examples, training.examples.group_starts[group] + k % EACH * size // EACH
        )
    cdef Subset sample = Subset(points, &rows[0], BOTH)
    if kernel_block(sample, sample, &K[0], False, control) != OK:
        return False
    cdef Cloud first = measure(&K[0], 0, EACH), second = measure(&K[0], EACH, 0)
    cdef double distance = first.lead + second.lead  # between the centres, squared
    return (
        distance > 4 * (first.deviation + second.deviation)
        and distance > 0.5 * (first.variance + second.variance)
        and distance * training.settings.C > 0.1  # a class needs 2 / (C · distance) vectors
    )
