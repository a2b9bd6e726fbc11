# Solves a hinge sum of finite costs on as few of its rows as will do.

from ...runtime.control cimport Control
from ...runtime.status cimport Status
from ..hinge_sum cimport Effort, HingeSum, Optimum


cdef Status minimise_by_screening(
    const HingeSum* problem, Effort effort, Optimum* out, Control* control
) noexcept nogil
