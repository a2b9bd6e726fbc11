# A hinge sum with few columns:
#
#     minimise  ½ wᵀDw + qᵀw + Σ_k c_k max(0, r_k − a_kᵀw)
#
# D is diagonal and may be zero, which leaves a linear program. An infinite c_k makes a_kᵀw ≥ r_k a
# constraint. Row k's multiplier lies in [0, c_k], and at the optimum Dw + q = Σ_k multiplier_k a_k.
# Where many w are optimal, the one returned lies well inside their set, not at a vertex of it.

from libc.stdint cimport int64_t


cdef enum:
    PANEL = 208  # rows that travel together, by columns; no power of two, to spread over the cache


# Writes `count` ≤ PANEL rows. For the i-th, k = rows[i]: panel[j * PANEL + i] is a_k's item j, and
# the next two columns, j = columns and columns + 1, are r_k and c_k ≥ 0. The panel is aligned, and
# all of it may be written, whatever the count. Many threads call this at once.
ctypedef void (*FillRows)(
    const void* context, const Py_ssize_t* rows, Py_ssize_t count, double* panel
) noexcept nogil


cdef struct HingeSum:
    Py_ssize_t rows
    Py_ssize_t columns
    FillRows fill
    const void* context
    const double* curvature  # the diagonal of D, or NULL for zeros
    const double* slope  # q, or NULL for zeros


cdef struct Effort:
    double tolerance  # on the duality gap, relative to the objective; 1e-9 is a good default
    int64_t max_iter  # negative for none
    bint warm  # w holds a guess, which chooses the rows to look at first


cdef struct Optimum:
    double* w  # the caller's, one per column
    double* multipliers  # the caller's, one per row, or NULL; exactly 0 or c_k where that is plain
    double objective  # the rows of infinite cost count as met
    int64_t iterations  # added to
