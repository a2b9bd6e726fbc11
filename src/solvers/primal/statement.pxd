# The primal of a Dual over features φ, which is a hinge sum:
#
#     minimise  ½‖w‖² + Σ_g sum_g·b_g + Σ_i |bound_i| max(0, s_i (target_i − w·φ_i − b_g(i)))
#
# where s_i is the sign of bound_i, and each group g has a bias. Row i's multiplier is |β_i|. The
# features and the targets are centred, which moves only the biases, and the features are scaled to
# about 1, which scales the costs. The hinge sum's columns are the features and then the biases.

from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ..dual cimport Dual
from ..hinge_sum cimport HingeSum, Optimum
from ..interior.sweep cimport Sweeper
from .feature_map cimport Features


cdef struct Primal:
    const Features* features
    Dual* dual
    double tol
    int groups
    double* centre  # of the features
    double level  # the targets' centre
    double scale  # of the features; a power of two, so that multipliers convert exactly
    double* cost  # signed as the bounds are
    HingeSum problem
    double* uncentred_slope  # the problem's q, were the features not centred
    double* squares  # the mean square of each column
    Sweeper sweeper
    Optimum point
    double* shortfall  # of each row, with a spare item for each column
    double* other_w


# Fills in all but the last three, and makes room for those. `out` must not move afterwards.
cdef Status state_primal(
    const Features* features, Dual* dual, double tol, Primal* out, Arena* arena, Control* control
) noexcept nogil


cdef inline double total_square(const Primal* primal, Py_ssize_t columns) noexcept nogil:
    """The mean squared length of a row's first columns."""
    cdef double total = 0
    cdef Py_ssize_t j
    for j in range(columns):
        total += primal.squares[j]
    return total
