# The interior-point solver for the problem in hinge_sum.pxd.
#
# `screening` chooses the rows to solve on, with `band`, `line` and `pools`. `path` solves on them,
# in the coordinates of `frame`. Every pass over rows is a `sweep`.

from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ..hinge_sum cimport PANEL, Effort, FillRows, HingeSum, Optimum


# Besides the usual statuses: INFEASIBLE when the rows of infinite cost contradict each other (the
# largest multipliers name them), and DIVERGED when the objective has no lower bound.
cdef Status minimise_hinge_sum(
    const HingeSum* problem, Effort effort, Optimum* out, Control* control
) noexcept nogil
