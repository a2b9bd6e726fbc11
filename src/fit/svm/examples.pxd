# The rows that a fit uses, grouped by class.
#
# When merged, equal rows are one example with their weights added, and examples are ordered by a
# hash of their values. A fit then cannot tell a weight from repeated rows, or one row order from
# another; and sorted files reach the solver shuffled.

from libc.stdint cimport uint64_t

from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from .svm_types cimport SvmData


cdef struct Examples:
    Py_ssize_t count
    Py_ssize_t* group_starts
    Py_ssize_t* member_starts
    Py_ssize_t* members  # the caller's rows
    double* weight
    uint64_t* key  # NULL unless merged; ascending within a group


cdef inline Py_ssize_t row_of(const Examples* examples, Py_ssize_t example) noexcept nogil:
    return examples.members[examples.member_starts[example]]


cdef inline Py_ssize_t group_size(const Examples* examples, Py_ssize_t group) noexcept nogil:
    return examples.group_starts[group + 1] - examples.group_starts[group]


cdef inline Py_ssize_t group_of(const SvmData* data, Py_ssize_t row) noexcept nogil:
    return <Py_ssize_t> data.y[row] if data.groups > 1 else 0


cdef inline double weight_of(const SvmData* data, Py_ssize_t row) noexcept nogil:
    return 1 if data.weight == NULL else data.weight[row]


cdef bint same_rows(const Matrix* X, Py_ssize_t first, Py_ssize_t second) noexcept nogil

cdef Status list_examples(
    const SvmData* data, bint merge, Examples* out, Arena* arena, Control* control
) noexcept nogil
