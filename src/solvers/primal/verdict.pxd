# Judges a primal's point as a solution of the dual.

from ...runtime.status cimport Status
from ..dual cimport Certificate
from .statement cimport Primal


# `claimed` is how the search ended. Needs dual.beta, and unless the search was cut short the
# shortfalls at the point. Writes `w` and returns as solve_primal() does.
cdef Status judge_primal(Primal* primal, Status claimed, double* w, Certificate* out) noexcept nogil
