# Which solver suits a dual with this many variables, on rows of X.

from libc.stdint cimport int64_t

from ...kernels.tiles cimport Points
from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from .reduction cimport Reduction, Training
from .svm_types cimport SolverKind, SvmSettings


cdef enum:
    TINY = 64  # examples: so few that the exact optimum costs only microseconds more


cdef SolverKind first_solver(
    const SvmSettings* settings, const Matrix* X, Py_ssize_t variables
) noexcept nogil

# The steps that SMO may take ahead of the interior point; often none.
cdef int64_t smo_trial(
    const Training* training, const Points* points, const Reduction* pair, Control* control
) noexcept nogil

# The one to take over from coordinate ascent or an external solver.
cdef SolverKind second_solver(
    const SvmSettings* settings, const Matrix* X, Py_ssize_t variables
) noexcept nogil

# The passes over the rows after which coordinate ascent should hand over, however well it is doing.
cdef double coordinate_patience(
    const SvmSettings* settings, const Matrix* X, Py_ssize_t variables
) noexcept nogil
