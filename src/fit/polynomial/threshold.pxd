# The cut through weighted values that puts the least weight on the wrong side of it.

from ...runtime.control cimport Control
from ...runtime.status cimport Status


# A value belongs above the cut if its weight times `side` is positive. Values within about `grain`
# count as tied, and of equally good cuts the one nearest to zero wins. The cut lies midway between
# its neighbours, or, outside all values, at least `overhang` from the last. The values
# stand for that many `rows`.
cdef Status best_cut(
    const double* values, const double* weights, Py_ssize_t count, double rows, int side,
    double grain, double overhang, double* cut, Control* control,
) noexcept nogil
