# The boundary's three problems, as rows of a hinge sum. Here u is the standardised y, g is the
# curve in an orthonormal basis, z is +1 for the upper class and −1 otherwise, and h(t) = max(0, t).
#
#     fixed margin m    Σ weight · h(m + z (g − u))
#     learned margin    Σ weight · h(1 + z (g − v u))
#     widest gap γ      Σ h(γ + z (g − u)) − γ,  γ ≤ widest
#
# The learned curve is g / v, with margin 1 / |v|. In the last problem the hinges are an exact
# penalty, because each class's multipliers add up to ½.
#
# The unknowns are g and then v or γ. Another exact penalty holds γ to its limit, and is shared
# among rows that follow the sample's, so that a subset of all the rows has its part of it.

from .model cimport Basis
from .nodes cimport Mapping
from .sample cimport Sample


cdef enum Form:
    FIXED
    LEARNED
    GAP


cdef struct Rows:
    const Sample* sample
    const Basis* basis
    const double* orthonormal  # row j holds the coefficients of the j-th orthonormal function
    Mapping u
    Form form
    int side  # +1 if class 1 is the upper one, and otherwise −1
    double margin  # the fixed one, 1 if it is learned, or the widest gap allowed
    Py_ssize_t limits  # how many rows the penalty has


# A FillRows whose context is a Rows.
cdef void fill_rows(
    const void* context, const Py_ssize_t* rows, Py_ssize_t count, double* panel
) noexcept nogil
