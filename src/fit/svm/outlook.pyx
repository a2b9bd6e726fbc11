from libc.math cimport sqrt

from ...runtime.arena cimport Arena, close_arena, new_arena
from ...runtime.status cimport OK
from ...solvers.decomposition.checked cimport Space, solve_by_decomposition
from ...solvers.dual cimport Certificate, Limits
from ...solvers.gram cimport kernel_block
from ...solvers.points cimport Subset
from .examples cimport Examples, group_size, row_of
from .reduction cimport Reduction, reduce_pair
from .space cimport open_space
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
    const Examples* examples, Py_ssize_t group, Py_ssize_t k
) noexcept nogil:
    return row_of(examples, examples.group_starts[group] + k * group_size(examples, group) // EACH)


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
        rows[k] = sampled_row(training.examples, groups[k // EACH], k % EACH)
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


cdef bint few_leave_the_tube(Training training, Points points, Control* control) noexcept nogil:
    """Fits the first examples. With more rows, the share of support vectors seldom rises."""
    cdef Examples sample = training.examples[0]
    sample.count = min(sample.count, max(48, min(sample.count // 16, 128)))
    cdef Py_ssize_t[2] starts = [0, sample.count]
    sample.group_starts, training.examples = &starts[0], &sample
    cdef Limits limits = training.settings.limits
    limits.max_iter = sample.count
    cdef Arena arena = new_arena()
    cdef Space space
    cdef Reduction reduction
    cdef Certificate certificate
    cdef Py_ssize_t support = 0, i
    certificate.iterations = 0
    cdef bint is_solved = (
        open_space(points, False, False, &space, &arena, control) == OK
        and reduce_pair(&training, 0, 0, &reduction, &arena) == OK
        and solve_by_decomposition(&space, &reduction.dual, &limits, &certificate, control) == OK
    )
    for i in range(reduction.dual.size if is_solved else 0):
        support += reduction.dual.beta[i] != 0
    close_arena(&arena)
    return is_solved and support <= 0.4 * sample.count


cdef bint looks_easy(
    const Training* training, const Points* points, const Py_ssize_t* groups, Control* control
) noexcept nogil:
    cdef const Examples* examples = training.examples
    if training.settings.formulation == SVR:
        return few_leave_the_tube(training[0], points[0], control)
    if training.settings.formulation != C_SVC:
        return training.settings.nu < (0.08 if training.data.groups > 1 else 0.25)
    if min(group_size(examples, groups[0]), group_size(examples, groups[1])) < EACH:
        return True
    return far_apart(training, points, groups, control)
