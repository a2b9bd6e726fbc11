from libc.math cimport fabs, sqrt

from ...runtime.status cimport OK
from ...solvers.gram cimport kernel_block
from ...solvers.points cimport Subset
from .examples cimport Examples, group_size, row_of
from .svm_types cimport C_SVC, SVR


cdef enum:
    EACH = 12  # rows from a class
    BOTH = 2 * EACH


# One class's sample in the kernel's feature space.
cdef struct Cloud:
    double lead  # the mean of φ(x)·(its own centre − the other's)
    double deviation  # of that product
    double variance  # about its own centre


cdef inline Py_ssize_t sampled_row(
    const Examples* examples, Py_ssize_t group, Py_ssize_t k, Py_ssize_t count
) noexcept nogil:
    return row_of(examples, examples.group_starts[group] + k * group_size(examples, group) // count)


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
    cdef Py_ssize_t k
    for k in range(BOTH):
        rows[k] = sampled_row(training.examples, groups[k // EACH], k % EACH, EACH)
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


cdef bint flat_tube_fits(const Training* training) noexcept nogil:
    """Whether nearly all targets are within ε of their mean."""
    cdef double mean = 0
    cdef Py_ssize_t outside = 0, k
    cdef double y[<int> BOTH]
    for k in range(BOTH):
        y[k] = training.data.y[sampled_row(training.examples, 0, k, BOTH)]
        mean += y[k] / BOTH
    for k in range(BOTH):
        outside += fabs(y[k] - mean) > training.settings.epsilon
    return outside <= 2


cdef bint looks_easy(
    const Training* training, const Points* points, const Py_ssize_t* groups, Control* control
) noexcept nogil:
    cdef const Examples* examples = training.examples
    if training.settings.formulation == SVR:
        return flat_tube_fits(training)
    if training.settings.formulation != C_SVC:
        return training.settings.nu < (0.08 if training.data.groups > 1 else 0.25)
    if min(group_size(examples, groups[0]), group_size(examples, groups[1])) < EACH:
        return True
    return far_apart(training, points, groups, control)
