# Rows that are held elsewhere. A fit to them is given a weighted sample, which includes the least
# and greatest of each column, and asks the source for whatever depends on every row.
# The loss and clearance that a boundary reports are those of the sample.

from ...runtime.status cimport Status
from ...solvers.hinge_sum cimport HingeSum, Optimum


cdef struct Source:
    void* context
    # The L of factor.pxd, for all of the polynomial's terms and y mapped by this node and scale.
    Status (*factor)(
        void* context, double node, double scale, Py_ssize_t width, double* L
    ) noexcept nogil
    # The problem's context is a Rows, in which the source's rows are to replace the sample's.
    Status (*minimise)(
        void* context, const HingeSum* problem, double tolerance, Optimum* out
    ) noexcept nogil
    # From now on, `factor` and `minimise` are to leave out the rows beyond this fence (sample.pxd).
    Status (*confine)(void* context, const double* fence, Py_ssize_t width) noexcept nogil
    # The best_cut through the rows' heights over the polynomial.
    Status (*cut)(
        void* context, int side, double grain, double overhang, double* cut
    ) noexcept nogil
